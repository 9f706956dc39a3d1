package deploy_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/test/lab"
)

const examplePolicy = "config/examples/rolloutpolicy.yaml"

func TestThePolicysCRDRefusesMistakes(t *testing.T) { checkPolicyCRD(t, newWorld(t)) }

func checkPolicyCRD(t *testing.T, w *world) {
	example, err := fs.ReadFile(checkout(), examplePolicy)
	require.NoError(t, err)
	try := func(old, instead string) error {
		require.Contains(t, string(example), old)
		file := writeFile(t, strings.Replace(string(example), old, instead, 1))
		_, err := w.Hub.Kubectl(w.ctx, "create", "--dry-run=server", "-f", file)
		return err
	}
	lab.Eventually(t, func(t *assert.CollectT) { assert.NoError(t, try("10%", "3")) })
	assert.NoError(t, try("spec:", "spec:\n  maxSurge: never"))
	for _, c := range []struct{ old, mistake, want string }{
		{"name: default", "name: mine", "named default"},
		{"name: production", "name: canary", "a name of its own"},
		{"10%", "0", "must be at least 1"},
		{"soak: 1h", "soak: 1d", "spec.stages[0].soak"},
		{"Manual", "manual", "spec.stages[1].approval"},
		{"approval", "approvel", "unknown field"},
		{"spec:", "spec:\n  maxSurge: -1", "must not be negative"},
	} {
		assert.ErrorContains(t, try(c.old, c.mistake), c.want)
	}
}

func TestArgoCDHealthFollowsAChangeAndSeesNoDrift(t *testing.T) {
	w, ofPool, ofPolicy := newWorld(t), installedHealthCheck(t, poolKind), installedHealthCheck(t, policyKind)
	c := w.addWorkers(w.Spoke)
	var policy policyv1.RolloutPolicy
	await := func(wantOfPolicy, wantOfPool string) {
		t.Helper()
		lab.Eventually(t, func(t *assert.CollectT) {
			var pool hivev1.MachinePool
			require.NoError(t, w.Hub.Client.Get(w.ctx, client.ObjectKey{Name: "default"}, &policy))
			require.NoError(t, w.Hub.Client.Get(w.ctx, client.ObjectKeyFromObject(c.pool), &pool))
			assert.Regexp(t, "^"+wantOfPolicy, ofPolicy.of(t, &policy))
			assert.Regexp(t, "^"+wantOfPool, ofPool.of(t, &pool))
		})
	}
	w.kubectl("apply", "-f", examplePolicy)
	await("Progressing: Waiting for poolkeeper", "Progressing")
	w.launch(w.deployment)
	await("Degraded: InvalidPolicy: .*canary selects no", "Healthy")

	inGit := func(approval string) string {
		return writeFile(t, `{"apiVersion": "poolkeeper.io/v1alpha1", "kind": "RolloutPolicy",
			"metadata": {"name": "default"},
			"spec": {"settle": "0s", "stages": [{"name": "all", "soak": "1h", "approval": "`+approval+`"}]}}`)
	}
	w.kubectl("apply", "-f", inGit("Manual"))
	await("Healthy: Steady", "Healthy")
	w.patch(c.pool, `{"spec":{"labels":{"tier":"web"}}}`)
	await("Suspended: AwaitingApproval", "Suspended: AwaitingApproval")
	w.kubectl("apply", "-f", inGit("Automatic"))
	await("Progressing: RollingOut", "Progressing: Soaking")

	// Argo CD compares as kubectl does.
	w.patch(&policy, `{"spec":{"paused":true}}`)
	await("Suspended: RolloutPaused", "")
	require.Contains(t, policy.Annotations, "status.poolkeeper.io/ledger")
	require.NotEmpty(t, policy.Finalizers)
	assert.Contains(t, w.kubectl("apply", "-f", inGit("Automatic")), "unchanged")

	w.patch(&policy, `{"spec":{"paused":null}}`)
	require.NoError(t, c.Spoke.Stop())
	await("Degraded: PoolFailing", "Degraded: ClusterUnreachable")
}
