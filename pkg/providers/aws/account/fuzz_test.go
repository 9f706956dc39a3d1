package account_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// checkAnySecret holds for every Secret: it reads the same twice, and one that is refused is not quoted.
func checkAnySecret(t *testing.T, s secret) (accepted bool) {
	found, err := accountOf(t, s, false)
	again, errAgain := accountOf(t, s, false)
	require.Equal(t, found.Key, again.Key)
	require.Equal(t, fmt.Sprint(err), fmt.Sprint(errAgain))
	require.NotContains(t, fmt.Sprint(err), "hush")
	if err == nil {
		require.Contains(t, strings.ToLower(strings.ReplaceAll(fmt.Sprint(s), "\x00", "")), "aws_secret_access_key",
			"without keys it would be the hub")
	}
	return err == nil
}

func FuzzConfigSecret(f *testing.F) {
	f.Add("[default]\n" + keys)
	f.Add("[default]\nrole_arn = hush\nsource_profile = a\n[profile a]\n" + keys)
	f.Add("[default]\nweb_identity_token_file = `hush`\nrole_arn: \"\"\"hush\n\"\"\"\n")
	f.Add("hush\n[hush")
	f.Fuzz(func(t *testing.T, text string) { checkAnySecret(t, config(text)) })
}

func FuzzFlatSecret(f *testing.F) {
	f.Add("aws_session_token", "hush\n", "role_arn", roleARN+"hush")
	f.Add("source_profile", "default", "AWS_ACCESS_KEY_ID", "")
	f.Add("Endpoint_URL", "hush", "external_id", "hush hush")
	f.Add("region", "eu-west-1", "Credential_Process", "hush")
	f.Fuzz(func(t *testing.T, key1, value1, key2, value2 string) {
		if checkAnySecret(t, flat(key1, value1, key2, value2)) && key1 != "aws_config" && key2 != "aws_config" {
			for _, key := range []string{key1, key2} {
				require.NotContains(t, []string{"credential_process", "endpoint_url"}, strings.ToLower(key))
			}
		}
	})
}
