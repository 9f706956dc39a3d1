package account_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/account"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

// Every value that is secret starts with "hush", and no error may hold that.
const (
	tenantKey, hubKey = "hushTENANT", fakeaws.OperatorAccessKey
	keys              = "aws_access_key_id = " + tenantKey + "\naws_secret_access_key = hush/secret+1=\n"
	roleARN           = "arn:aws:iam::123456789012:role/"
)

type secret map[string]string

func flat(more ...string) secret {
	s := secret{"aws_access_key_id": tenantKey, "aws_secret_access_key": "hush/secret+1="}
	for i := 0; i < len(more); i += 2 {
		s[more[i]] = more[i+1]
	}
	return s
}

func config(text string) secret { return secret{"aws_config": text} }

// accountsOn serves Secrets by "namespace/name".
func accountsOn(policy account.Policy, secrets map[string]secret) *account.Accounts {
	return account.New(policy, func(_ context.Context, name types.NamespacedName) (map[string]string, error) {
		found, exists := secrets[name.String()]
		if !exists {
			return nil, fmt.Errorf("there is no Secret %s", name)
		}
		data := map[string]string{}
		for key, value := range found {
			data[key] = value
		}
		return data, nil
	})
}

func cluster(secretName string) *hivev1.ClusterDeployment {
	return &hivev1.ClusterDeployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "tenant"}, Spec: hivev1.ClusterDeploymentSpec{
			Platform: hivev1.ClusterPlatform{AWS: &hivev1.AWSCluster{
				Region: fakeaws.Region, CredentialsSecretRef: hivev1.OptionalReference{Name: secretName},
			}},
		},
	}
}

func accountOf(t *testing.T, s secret, allowHub bool) (subnet.Account, error) {
	return accountsOn(account.Policy{AllowHubIdentity: allowHub}, map[string]secret{"tenant/aws": s}).
		Of(t.Context(), cluster("aws"))
}

// startAWS points the process at a stand-in, from a region that is not the cluster's.
func startAWS(t *testing.T) *fakeaws.Server {
	server := fakeaws.Start()
	t.Cleanup(server.Close)
	server.Setenv(t)
	t.Setenv("AWS_REGION", "eu-north-1")
	server.AddRole(fakeaws.Role{ARN: roleARN + "first", WebIdentityToken: "hush-token"})
	server.AddRole(fakeaws.Role{ARN: roleARN + "second", ExternalID: "hush#id"})
	return server
}

// callers makes one EC2 call, and returns who made each request for it: an access key, or a role's name.
func callers(t *testing.T, server *fakeaws.Server, found subnet.Account) []string {
	t.Helper()
	earlier := server.Count()
	client, err := found.Connect(t.Context())
	require.NoError(t, err)
	_, err = client.DescribeAvailabilityZones(t.Context(), &ec2.DescribeAvailabilityZonesInput{})
	require.NoError(t, err)
	calls := server.Calls()[earlier:]
	assert.Equal(t, fakeaws.Region, calls[len(calls)-1].Region)
	var names []string
	for _, call := range calls {
		if call.RoleARN != "" {
			call.AccessKey = strings.TrimPrefix(call.RoleARN, roleARN)
		}
		names = append(names, call.AccessKey)
	}
	return names
}

func TestSecretsAsPeopleSaveThem(t *testing.T) {
	plain, err := accountOf(t, flat(), false)
	require.NoError(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("[default]\r\n" + keys)
	require.NoError(t, err)
	for name, s := range map[string]secret{
		"line ends in values": flat("aws_access_key_id", tenantKey+"\n", "aws_secret_access_key",
			"\uFEFFhush/secret+1=\r\n"),
		"upper-case keys": {"AWS_ACCESS_KEY_ID": tenantKey, "AWS_SECRET_ACCESS_KEY": "hush/secret+1="},
		"other keys": flat("region", "eu-west-1", "credentials", "[default]\ncredential_process = x",
			"ca_bundle", "/etc/ca"),
		"a config file":    config("[default]\n" + keys),
		"no last line end": config(strings.TrimSpace("[default]\n" + keys)),
		"from Windows":     config("\uFEFF" + strings.ReplaceAll("[default]\n"+keys, "\n", "\r\n")),
		"from PowerShell":  config(utf16),
		"profile default":  config("[profile default]\n" + keys),
		"comments and spacing": config("# ours\n\n[ default ] ; note\n  aws_access_key_id=" +
			tenantKey + " # old\n\taws_secret_access_key  =  \"hush/secret+1=\"\n"),
		"other profiles": config(
			"[profile old]\naws_access_key_id = x\n[default]\nregion = eu-west-1\ns3 =\n  max_queue_size = 5\n" + keys),
		"aws_config wins": flat("aws_access_key_id", "other", "aws_config", "[default]\n"+keys),
	} {
		t.Run(name, func(t *testing.T) {
			found, err := accountOf(t, s, false)
			require.NoError(t, err)
			assert.Equal(t, plain.Key, found.Key, "it is the same credential")
		})
	}
}

func TestWhoCallsEC2(t *testing.T) {
	token := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(token, []byte("hush-token"), 0o600))
	const first, second = "role_arn = " + roleARN + "first\n", "role_arn = " +
		roleARN + "second\nexternal_id = hush#id\n"
	for name, tc := range map[string]struct {
		secret   secret
		needsHub bool
		want     []string
	}{
		"keys": {secret: flat(), want: []string{tenantKey}},
		"a flat role": {
			secret: flat("role_arn", roleARN+"second", "external_id", "hush#id"), want: []string{tenantKey, "second"},
		},
		"its own source": {
			secret: config("[default]\nsource_profile = default\n" + first + keys), want: []string{tenantKey, "first"},
		},
		"no credentials":  {secret: config("[default]\nregion = us-east-1"), needsHub: true, want: []string{hubKey}},
		"an empty Secret": {secret: secret{}, needsHub: true, want: []string{hubKey}},
		"a chain of roles": {
			secret: config("[default]\nsource_profile = mid\n" +
				second + "[profile mid]\nsource_profile = base\n" + first + "[profile base]\n" + keys),
			want: []string{tenantKey, "first", "second"},
		},
		"credential_source": {secret: config("[default]\ncredential_source = Environment\n" + first), needsHub: true,
			want: []string{hubKey, "first"}},
		"a source profile without keys": {
			secret: config("[default]\nsource_profile = base\n" + first + keys + "[profile base]\n"), needsHub: true,
			want: []string{hubKey, "first"},
		},
		"a token file, and a role after it": {
			secret: config("[default]\nsource_profile = web\n" +
				second + "[profile web]\nweb_identity_token_file = " + token + "\n" + first),
			needsHub: true, want: []string{"", "first", "second"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := startAWS(t)
			if tc.needsHub {
				_, err := accountOf(t, tc.secret, false)
				require.ErrorContains(t, err, "--allow-hub-identity")
			}
			found, err := accountOf(t, tc.secret, tc.needsHub)
			require.NoError(t, err)
			require.Zero(t, server.Count(), "finding the account calls nobody")

			assert.Equal(t, tc.want, callers(t, server, found))
			assert.Equal(t, tc.want[len(tc.want)-1:], callers(t, server, found), "roles are assumed once")
		})
	}
}

func TestClusterThatAssumesARole(t *testing.T) {
	server := startAWS(t)
	env := map[string]string{"HIVE_AWS_SERVICE_PROVIDER_CREDENTIALS_SECRET": "provider"}
	secrets := map[string]secret{"hive/provider": flat("aws_access_key_id", "PROVIDER"), "tenant/aws": flat()}
	find := func(secretName string, allowHub bool) (subnet.Account, error) {
		assuming := cluster(secretName)
		assuming.Spec.Platform.AWS.CredentialsAssumeRole = &hivev1.AWSAssumeRole{
			RoleARN: roleARN + "second", ExternalID: "hush#id",
		}
		return accountsOn(account.PolicyFromEnv(func(name string) string { return env[name] }, allowHub), secrets).
			Of(t.Context(), assuming)
	}
	mustFind := func(secretName string, allowHub bool) subnet.Account {
		found, err := find(secretName, allowHub)
		require.NoError(t, err)
		return found
	}

	assert.Equal(t, []string{"PROVIDER", "second"}, callers(t, server, mustFind("", false)))
	assert.Equal(t, []string{tenantKey}, callers(t, server, mustFind("aws", false)), "the cluster's own Secret wins")
	assert.Equal(t, fakeaws.Region+" "+fakeaws.Account, mustFind("", false).Budget)

	env["HIVE_NS"] = "elsewhere"
	_, err := find("", true)
	require.ErrorContains(t, err, "elsewhere/provider", "there is no falling back")

	clear(env)
	_, err = find("", false)
	require.ErrorContains(t, err, "--allow-hub-identity")
	assert.Equal(t, []string{hubKey, "second"}, callers(t, server, mustFind("", true)))
}

func TestClusterWithoutCredentialsDoesNotGetTheServiceProviders(t *testing.T) {
	policy := account.Policy{ServiceProvider: types.NamespacedName{Namespace: "hive", Name: "provider"}}
	_, err := accountsOn(policy, map[string]secret{"hive/provider": flat()}).Of(t.Context(), cluster(""))
	assert.ErrorContains(t, err, "--allow-hub-identity")
}

func TestRefusals(t *testing.T) {
	longChain := "[default]\nsource_profile = p0\n"
	for i := range 20 {
		longChain += fmt.Sprintf("[profile p%d]\nrole_arn = hush\nsource_profile = p%d\n", i, i+1)
	}
	for _, tc := range []struct {
		secret secret
		want   string
	}{
		{flat("credential_process", "hush"), "credential_process"},
		{flat("endpoint_url", "hush"), "endpoint_url"},
		{config("[default]\n" + keys + "[profile unused]\nCredential_Process = hush"), "credential_process"},
		{config("[default]\n" + keys + "[services s]\nec2 =\n  endpoint_url = hush"), "endpoint_url"},
		{flat("aws_session_token", "hush\ncredential_process = hush"), "aws_session_token"},
		{secret{"aws_access_key_id": tenantKey}, "must come together"},
		{secret{"aws_secret_access_key": "hush"}, "must come together"},
		{config("[profile hush]\n" + keys), "no default profile"},
		{config(keys), "no default profile"},
		{config("[default]\nhush"), "not a valid"},
		{config("[default]\n" + keys + "\xff\xfe\x00"), "not a text file"},
		{config("[default]\n" + keys + strings.Repeat("#", 64<<10)), "64 KiB"},
		{config("[default]\nsource_profile = hush"), "not there"},
		{config("[default]\nsource_profile = hush\n[profile hush]\nsource_profile = default"), "circle"},
		{config(longChain), "longer than"},
		{config("[default]\nweb_identity_token_file = hush"), "needs a role_arn"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			_, err := accountOf(t, tc.secret, true)
			require.ErrorContains(t, err, tc.want)
			assert.Contains(t, err.Error(), "tenant/aws")
			assert.NotContains(t, err.Error(), "hush")
		})
	}
}

func TestRegionThatIsNoNameIsRefused(t *testing.T) {
	for _, region := range []string{"", "us-east-1.example.com/", "US East"} {
		odd := cluster("aws")
		odd.Spec.Platform.AWS.Region = region
		_, err := accountsOn(account.Policy{}, map[string]secret{"tenant/aws": flat()}).Of(t.Context(), odd)
		assert.ErrorContains(t, err, "not the name of a region")
	}
}

func TestKeyCoversTheWholeCredentialAndTheRegion(t *testing.T) {
	secrets, seen := map[string]secret{}, map[string]bool{}
	accounts := accountsOn(account.Policy{}, secrets)
	for _, secrets["tenant/aws"] = range []secret{
		flat(), flat("aws_access_key_id", "other"), flat("aws_secret_access_key", "guess"),
		flat("aws_session_token", "t"),
		flat("role_arn", "r"), flat("role_arn", "s"), flat("role_arn", "r", "external_id", "e"),
		flat("role_arn", "r", "role_session_name", "e"),
	} {
		for _, region := range []string{"us-east-1", "cn-north-1"} {
			moved := cluster("aws")
			moved.Spec.Platform.AWS.Region = region
			found, err := accounts.Of(t.Context(), moved)
			require.NoError(t, err)
			assert.False(t, seen[found.Key], "%v in %s", secrets["tenant/aws"], region)
			assert.NotContains(t, found.Key, "hush")
			seen[found.Key] = true
		}
	}
}

func TestKeyInTwoSpellingsIsAlwaysReadTheSameWay(t *testing.T) {
	seen := map[string]bool{}
	for range 50 {
		found, err := accountOf(t, flat("AWS_ACCESS_KEY_ID", "other"), false)
		require.NoError(t, err)
		seen[found.Key] = true
	}
	assert.Len(t, seen, 1)
}
