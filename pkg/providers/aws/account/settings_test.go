package account_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/providers/aws/account"
)

func unsetenv(t *testing.T, names ...string) {
	for _, name := range names {
		t.Setenv(name, "") // This has the value restored at the end.
		require.NoError(t, os.Unsetenv(name))
	}
}

func TestTheOperatorsWebIdentityTakesTheClustersRegion(t *testing.T) {
	server := startAWS(t)
	token := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(token, []byte("hush-token"), 0o600))
	unsetenv(t, "AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", token)
	t.Setenv("AWS_ROLE_ARN", roleARN+"first")

	found, err := accountsOn(account.Policy{AllowHubIdentity: true}, nil).Of(t.Context(), cluster(""))

	require.NoError(t, err)
	assert.Equal(t, []string{"", "first"}, callers(t, server, found))
}

// hostRecorder sends nothing.
type hostRecorder struct{ host string }

func (r *hostRecorder) Do(request *http.Request) (*http.Response, error) {
	r.host = request.URL.Host
	return nil, errors.New("not sent")
}

func TestFIPSEndpoints(t *testing.T) {
	const fips, ordinary = "ec2-fips.us-west-2.amazonaws.com", "ec2.us-west-2.amazonaws.com"
	server := startAWS(t)
	found, err := accountOf(t, flat("use_fips_endpoint", "true"), false)
	require.NoError(t, err)
	assert.Equal(t, []string{tenantKey}, callers(t, server, found), "the operator's own endpoint wins")

	unsetenv(t, "AWS_ENDPOINT_URL")
	for name, tc := range map[string]struct {
		secret  secret
		host    string
		ignored int
	}{
		"in a config file": {config("[default]\nuse_fips_endpoint = True\n" + keys), fips, 0},
		"as a key":         {flat("use_fips_endpoint", "true"), fips, 0},
		"false":            {flat("use_fips_endpoint", "false"), ordinary, 0},
		"misspelled":       {flat("use_fips_endpoint", "yes"), ordinary, 1},
	} {
		found, err := accountOf(t, tc.secret, false)
		require.NoError(t, err)
		client, err := found.Connect(t.Context())
		require.NoError(t, err)
		var recorder hostRecorder

		_, err = client.DescribeSubnets(t.Context(), &ec2.DescribeSubnetsInput{},
			func(o *ec2.Options) { o.HTTPClient, o.Retryer = &recorder, aws.NopRetryer{} })

		require.ErrorContains(t, err, "not sent")
		assert.Equal(t, tc.host, recorder.host, name)
		assert.Len(t, found.Ignored, tc.ignored, name)
	}
}

func TestCABundleIsSaidToBeIgnored(t *testing.T) {
	found, err := accountOf(t, config("[default]\nca_bundle = /hush/ca.pem\n"+keys), false)
	require.NoError(t, err)
	require.Len(t, found.Ignored, 1)
	assert.Contains(t, found.Ignored[0], "ca_bundle")
	assert.NotContains(t, found.Ignored[0], "hush")
}
