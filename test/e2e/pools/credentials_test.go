package pools_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

const (
	lookupFailed = "MachineSetsGenerated=False CloudLookupFailed"
	roleARN      = "arn:aws:iam::" + fakeaws.Account + ":role/pools"
)

// callers lists who has made calls of an action, in order and without repeats: each a role, or else an access key.
func (w *world) callers(action string) []string {
	var all []string
	for _, call := range w.lab.AWS.Calls() {
		caller := call.AccessKey
		if call.RoleARN != "" {
			caller = call.RoleARN
		}
		if call.Action == action && !slices.Contains(all, caller) {
			all = append(all, caller)
		}
	}
	return all
}

func TestRefusedKeysCostOnlyTheirOwnClusterUntilTheyAreRotated(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	refused := w.neighbour(c)
	w.lab.AWS.SetFault(refused.AccessKey, fakeaws.AuthFailure)

	// The second pool asks the very same questions, and must not be given the first one's answers.
	healthy := w.add(c.Pool("infra", 1))
	healthy.reports(synced)
	p := w.add(refused.Pool("batch", 1))
	p.reports(lookupFailed, "AuthFailure")
	p.announces("Warning CloudLookupFailed", "AuthFailure")
	p.hasSets()
	healthy.edit(replicas(2))
	healthy.hasSets(2)
	healthy.reports(synced)

	// Values that were read from files tend to end in a line break.
	w.putSecret(refused.Name, lab.AWSSecret,
		map[string]string{"aws_access_key_id": "KEY-NEW\n", "aws_secret_access_key": secretPrefix + "KEY-NEW\n"})
	p.hasSets(1)
	p.reports(synced)
	assert.Equal(t, []string{c.AccessKey, "KEY-NEW"}, w.callers("DescribeSubnets"))
}

func TestAConfigFileInTheSecretCanChainToARole(t *testing.T) {
	w := newWorld(t)
	c := w.installAWS(inOneZone())
	w.lab.AWS.AddRole(fakeaws.Role{ARN: roleARN, ExternalID: secretPrefix + "the-role"})
	w.putSecret(c.Name, lab.AWSSecret, map[string]string{"aws_access_key_id": "KEY-IGNORED", "aws_config": fmt.Sprintf(`
[default]
region = eu-north-1
role_arn = %s
external_id = %sthe-role
source_profile = base

[profile base]
aws_access_key_id = KEY-BASE
aws_secret_access_key = %[2]sKEY-BASE
`, roleARN, secretPrefix)})
	w.start()

	w.add(c.Pool("infra", 1)).hasSets(1)
	assert.Equal(t, []string{"KEY-BASE"}, w.callers("AssumeRole"))
	assert.Equal(t, []string{roleARN}, w.callers("DescribeSubnets"))
}

func TestARoleIsAssumedWithTheServiceProvidersSecret(t *testing.T) {
	w := newWorld(t)
	c := w.installAWS(inOneZone())
	w.lab.AWS.AddRole(fakeaws.Role{ARN: roleARN, ExternalID: secretPrefix + "the-tenant"})
	assume := func(externalID string) {
		w.editCluster(c.Cluster, func(c *hivev1.ClusterDeployment) {
			c.Spec.Platform.AWS.CredentialsSecretRef.Name = ""
			c.Spec.Platform.AWS.CredentialsAssumeRole = &hivev1.AWSAssumeRole{RoleARN: roleARN, ExternalID: externalID}
		})
	}
	assume(secretPrefix + "another-tenant")
	w.start()
	p := w.add(c.Pool("infra", 1))
	p.reports(lookupFailed, "hive/"+providerSecret)

	w.lab.AWS.SetFault("KEY-REVOKED", fakeaws.AuthFailure)
	w.putSecret("hive", providerSecret, accessKeys("KEY-REVOKED"))
	p.reports(lookupFailed, "AssumeRole", "InvalidClientTokenId")

	w.putSecret("hive", providerSecret, accessKeys("KEY-PROVIDER"))
	p.reports(lookupFailed, "AssumeRole", "AccessDenied")

	assume(secretPrefix + "the-tenant")
	p.hasSets(1)
	assert.Equal(t, []string{"KEY-REVOKED", "KEY-PROVIDER"}, w.callers("AssumeRole"))
	assert.Equal(t, []string{roleARN}, w.callers("DescribeSubnets"))
}

func TestATenantsSecretCannotBorrowFromTheOperatorUnlessAllowed(t *testing.T) {
	w := newWorld(t)
	c := w.installAWS(inOneZone())
	dir := t.TempDir()
	ran, token := filepath.Join(dir, "ran"), filepath.Join(dir, "token")
	require.NoError(t, os.WriteFile(token, []byte(secretPrefix+"the-pod"), 0o600))
	w.lab.AWS.AddRole(fakeaws.Role{ARN: roleARN, WebIdentityToken: secretPrefix + "the-pod"})
	w.putSecret(c.Name, lab.AWSSecret, nil)
	w.start()
	p := w.add(c.Pool("infra", 1))
	p.reports(lookupFailed, "--allow-hub-identity")

	redirected := accessKeys(c.AccessKey)
	redirected["endpoint_url"] = w.lab.AWS.URL
	for _, step := range []struct {
		secret  map[string]string
		mention string
	}{
		{map[string]string{"aws_config": "[default]\ncredential_process = touch " + ran}, "credential_process"},
		{redirected, "endpoint_url"},
		{map[string]string{"role_arn": roleARN, "web_identity_token_file": token}, "--allow-hub-identity"},
	} {
		w.putSecret(c.Name, lab.AWSSecret, step.secret)
		p.reports(lookupFailed, step.mention)
	}
	assert.NoFileExists(t, ran)
	assert.Zero(t, w.lab.AWS.Count())

	w.restart("--allow-hub-identity")
	p.hasSets(1)
	assert.Equal(t, []string{roleARN}, w.callers("DescribeSubnets"))
}
