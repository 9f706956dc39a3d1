package account

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"poolkeeper.io/poolkeeper/pkg/util/textfile"
)

// identity is a way to get credentials: a source, and then roles to assume in order.
// It is all that is ever taken from a tenant's Secret. No error here quotes a value.
type identity struct {
	// Without keys or a token file, the source is the operator's own credentials.
	AccessKeyID, SecretAccessKey, SessionToken string
	// TokenFile is exchanged for the first role.
	TokenFile string
	Roles     []role
	// FIPS asks for the FIPS endpoints of EC2 and STS.
	FIPS bool
	// Ignored says which settings have no effect, and why.
	Ignored []string
}

type role struct{ ARN, ExternalID, SessionName string }

func (i identity) borrowsFromHub() bool { return i.AccessKeyID == "" }

// profile is one section of an AWS config file, or a whole Secret in the flat format.
type profile map[string]string

const (
	configKey      = "aws_config"
	maxConfigBytes = 64 << 10
	maxRoles       = 8
)

// readIdentity reads either of Hive's Secret formats.
func readIdentity(secret map[string]string) (identity, error) {
	profiles := map[string]profile{"default": {}}
	if config, ok := secret[configKey]; ok {
		var err error
		if profiles, err = readConfig([]byte(config)); err != nil {
			return identity{}, err
		}
	} else {
		for _, key := range slices.Sorted(maps.Keys(secret)) { // Of two spellings, always the same one wins.
			profiles["default"][strings.ToLower(key)] = strings.TrimSpace(strings.TrimPrefix(secret[key], "\uFEFF"))
		}
	}
	for _, forbidden := range []string{"credential_process", "endpoint_url"} {
		for _, p := range profiles {
			if _, present := p[forbidden]; present {
				return identity{}, fmt.Errorf("%s is never allowed", forbidden)
			}
		}
	}
	id, err := follow(profiles, "default", nil)
	if err != nil {
		return identity{}, err
	}
	switch strings.ToLower(profiles["default"]["use_fips_endpoint"]) {
	case "true":
		id.FIPS = true
	case "", "false":
	default:
		id.Ignored = append(id.Ignored, "use_fips_endpoint, which must be true or false")
	}
	if profiles["default"]["ca_bundle"] != "" {
		id.Ignored = append(id.Ignored,
			"ca_bundle, which would name a file on the hub: only poolkeeper's own AWS_CA_BUNDLE counts")
	}
	return id, nil
}

func readConfig(raw []byte) (map[string]profile, error) {
	text, err := textfile.Decode(raw)
	if err != nil || len(raw) > maxConfigBytes {
		return nil, fmt.Errorf("%s is not a text file of at most %d KiB, in UTF-8, or in UTF-16 with a byte order mark",
			configKey, maxConfigBytes>>10)
	}
	file, err := ini.LoadSources(ini.LoadOptions{
		InsensitiveKeys: true, SpaceBeforeInlineComment: true, IgnoreContinuation: true, KeyValueDelimiters: "=:",
	}, text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid AWS config file", configKey)
	}
	profiles := map[string]profile{}
	for _, section := range file.Sections() {
		name := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(section.Name()), "profile "))
		if profiles[name] == nil {
			profiles[name] = profile{}
		}
		maps.Copy(profiles[name], section.KeysHash())
	}
	return profiles, nil
}

var printable = regexp.MustCompile(`^[!-~]*$`)

// follow resolves a profile as the SDK would, through the profiles already visited.
func follow(profiles map[string]profile, name string, visited []string) (identity, error) {
	p, exists := profiles[name]
	switch {
	case !exists && len(visited) == 0:
		return identity{}, fmt.Errorf("%s has no default profile", configKey)
	case !exists:
		return identity{}, errors.New("a source_profile names a profile that is not there")
	case len(visited) > maxRoles:
		return identity{}, fmt.Errorf("the chain of source_profile is longer than %d", maxRoles)
	}
	for _, key := range []string{"aws_access_key_id", "aws_secret_access_key", "aws_session_token", "role_arn",
		"external_id", "role_session_name"} {
		if !printable.MatchString(p[key]) {
			return identity{}, fmt.Errorf("%s holds a space, a line break or another character that it cannot have",
				key)
		}
	}

	id := identity{AccessKeyID: p["aws_access_key_id"], SecretAccessKey: p["aws_secret_access_key"],
		SessionToken: p["aws_session_token"]}
	source := p["source_profile"]
	switch hasKeys := id.AccessKeyID != ""; {
	case hasKeys != (id.SecretAccessKey != ""):
		return identity{}, errors.New("aws_access_key_id and aws_secret_access_key must come together")
	case hasKeys && len(visited) > 0:
		return id, nil // A source profile's keys end the chain.
	case slices.Contains(visited, name):
		return identity{}, errors.New("the chain of source_profile goes round in a circle")
	case source != "":
		var err error
		if id, err = follow(profiles, source, append(visited, name)); err != nil {
			return identity{}, err
		}
	case !hasKeys:
		id = identity{TokenFile: p["web_identity_token_file"]}
	}

	if p["role_arn"] != "" {
		id.Roles = append(id.Roles,
			role{ARN: p["role_arn"], ExternalID: p["external_id"], SessionName: p["role_session_name"]})
	} else if id.TokenFile != "" && len(id.Roles) == 0 {
		return identity{}, errors.New("web_identity_token_file needs a role_arn")
	}
	return id, nil
}
