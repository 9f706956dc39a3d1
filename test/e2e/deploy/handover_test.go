package deploy_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

const (
	pause    = "hive.openshift.io/syncset-pause"
	override = "hive.openshift.io/override-machinepool-platform"
	takeOver = "poolkeeper.io/take-over"
	stopHive = `{"controllersConfig":{"controllers":[{"name":"machinepool","config":{"replicas":0}}]},` +
		`"disabledControllers":["machinepool"]}`
	restartHive = `{"controllersConfig":null,"disabledControllers":null}`
)

// TestTheGuideNeverLetsBothControllersWrite follows docs/moving-from-hive.md.
func TestTheGuideNeverLetsBothControllersWrite(t *testing.T) {
	w := newWorld(t)
	canary, rest := w.addWorkers(w.Spoke), w.addWorkersOnSecondSpoke()
	h := w.installHive(canary, rest)

	// The verdict.
	rest.scale(1)
	page := w.command(1, "handover")
	assert.Contains(t, page, canary.pool.Name)
	assert.NotContains(t, page, rest.pool.Name)
	canary.scale(1)
	assert.Contains(t, w.command(0, "handover"), "--alongside-hive")

	// Installed too early, and with a copy of Hive's variable, it waits through all that Hive's operator does.
	deployment := w.apply(withHive)[0]
	container := &deployment.Spec.Template.Spec.Containers[0]
	container.Env = append(container.Env, corev1.EnvVar{Name: "HIVE_NS", Value: deployment.Namespace})
	r := w.launch(deployment, quickPoll)
	r.awaitWaitingFor("hive/hive-machinepool")
	h.upgrade()
	h.maintain(r)
	r.terminate()

	// One cluster.
	r = w.launch(deployment, quickPoll, "--alongside-hive")
	r.awaitReady()
	canary.annotateCluster(pause + "=true")
	rest.annotateCluster(takeOver + "=true")
	h.leave(canary)
	canary.annotateCluster(takeOver + "=true")
	canary.scale(2)
	canary.await(2)
	h.upgrade()
	h.maintain(r)
	rest.annotateCluster(takeOver + "-")

	// All clusters.
	h.configure(stopHive)
	h.assertAlone("before Hive's operator has acted")
	h.wantPods(0)
	h.leave(rest)
	h.runPods(0)
	rest.scale(2)
	rest.await(2)
	canary.annotateCluster(pause + "-")
	canary.annotateCluster(takeOver + "-")
	require.NoError(t, w.Hub.Client.Delete(w.ctx, h.set))
	w.awaitPolls()
	rest.scale(3)
	rest.await(3)
	assert.Contains(t, w.command(0, "handover"), "already stopped")

	// The way back. Hive would spread a pool that lists no zones over the whole region.
	assert.Contains(t, w.command(1, "handover", "--to", "hive"), "lists no zones")
	for _, c := range []*workers{canary, rest} {
		w.patch(c.pool, `{"metadata":{"annotations":{"`+
			override+`":"true"}},"spec":{"platform":{"aws":{"zones":["`+lab.ZoneA+`"]}}}}`)
		w.patch(c.pool, `{"metadata":{"annotations":{"`+override+`":null}}}`)
	}
	assert.Contains(t, w.command(0, "handover", "--to", "hive"), "stop poolkeeper")
	r.terminate()
	h.take(canary, rest)
	h.configure(restartHive)
	w.launch(deployment, quickPoll).awaitWaitingFor("replicas: 0") // As if someone had brought it back.
	h.set = w.addHive()
	h.runPods(1)
	h.assertAlone("after the way back")
	assert.Empty(t, w.requests(w.Hub, func(r lab.Request) bool { return r.Code == http.StatusForbidden }))
}

// upgrade makes the StatefulSet anew, as Hive's operator does.
func (h *hive) upgrade() {
	h.t.Helper()
	require.NoError(h.t, h.Hub.Client.Delete(h.ctx, h.set))
	h.assertAlone("while Hive is being upgraded")
	h.set = h.addHive()
	h.runPods(1)
}

// maintain takes Hive through maintenanceMode, which empties the StatefulSet.
func (h *hive) maintain(r *replica) {
	h.t.Helper()
	h.configure(`{"maintenanceMode":true}`)
	h.wantPods(0)
	h.runPods(0)
	r.awaitWaitingFor("maintenanceMode")
	h.configure(`{"maintenanceMode":null}`)
	h.assertAlone("in and just after maintenance")
	h.wantPods(1)
	h.runPods(1)
}

func TestAlongsideHiveGivesClustersBackWhenHiveReturns(t *testing.T) {
	w := newWorld(t)
	canary, rest := w.addWorkers(w.Spoke), w.addWorkersOnSecondSpoke()
	canary.annotateCluster(pause + "=true")
	canary.annotateCluster(takeOver + "=true")
	h := w.installHive()
	h.configure(stopHive)
	h.wantPods(0)
	h.runPods(0)
	r := w.launch(w.deployment, quickPoll, "--alongside-hive")
	rest.await(2)

	h.configure(restartHive)
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, r.Log(), "Managing only the clusters that are taken over")
	})
	w.awaitHandedBack(t, rest.pool) // This is the last write about it.
	h.take(rest)
	require.NoError(t, w.Hub.Client.Delete(w.ctx, rest.pool))
	canary.scale(3)
	canary.await(3)
	h.assertAlone("once Hive may run again")
	assert.NotContains(t, r.Log(), "Stopping work")
}

func TestTheWayBackLeavesNoConditionOfOurs(t *testing.T) {
	w := newWorld(t)
	workers := w.addWorkers(w.Spoke)
	h := w.installHive()
	h.configure(stopHive)
	h.wantPods(0)
	h.runPods(0)
	r := w.launch(w.deployment, quickPoll)
	workers.await(2)
	r.Kill()

	h.configure(restartHive)
	w.launch(w.deployment, quickPoll, "--alongside-hive")
	w.awaitHandedBack(t, workers.pool)
}

func (w *world) awaitHandedBack(t *testing.T, pool client.Object) {
	lab.Eventually(t, func(t *assert.CollectT) {
		var stored hivev1.MachinePool
		require.NoError(t, w.Hub.Client.Get(w.ctx, client.ObjectKeyFromObject(pool), &stored))
		assert.Empty(t, hivev1.FindCondition(stored.Status.Conditions, "Ready").Type, "Hive would keep it for ever")
		assert.NotEmpty(t, hivev1.FindCondition(stored.Status.Conditions, "Synced").Type, "that is Hive's own")
	})
}

func TestAlongsideHiveWaitsWhileHiveHasASecondClusterDeploymentOfTheSpoke(t *testing.T) {
	w := newWorld(t)
	c := w.addWorkers(w.Spoke)
	c.annotateCluster(pause + "=true")
	c.annotateCluster(takeOver + "=true")
	var original hivev1.ClusterDeployment
	require.NoError(t, w.Hub.Client.Get(w.ctx, client.ObjectKey{Namespace: c.Name, Name: c.Name}, &original))
	twin := &hivev1.ClusterDeployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "twin"}, Spec: original.Spec,
	}
	require.NoError(t, w.Hub.Client.Create(w.ctx, twin))
	w.installHive()
	w.launch(w.deployment, quickPoll, "--alongside-hive")
	c.awaitSynced("ManagedElsewhere", "default/twin")
	assert.Empty(t, w.writes(c.Spoke.Server))

	w.kubectl("-n", twin.Namespace, "annotate", "clusterdeployment", twin.Name, pause+"=true")
	c.await(2)
	w.kubectl("-n", twin.Namespace, "annotate", "clusterdeployment", twin.Name, pause+"-")
	c.awaitSynced("ManagedElsewhere", "default/twin")
}

func TestWithoutPermissionForHiveConfigHiveDoesNotCountAsStopped(t *testing.T) {
	w := newWorld(t)
	h := w.installHive()
	h.configure(stopHive)
	h.wantPods(0)
	h.runPods(0)
	r := w.launch(w.deployment, quickPoll)
	r.awaitReady()

	w.revoke("hiveconfigs")
	r.awaitWaitingFor("permission to get hiveconfigs.hive.openshift.io")
	w.apply(standalone)
	r.awaitReady()
}

func TestServiceProvidersSecretComesFromHiveConfig(t *testing.T) {
	w := newWorld(t)
	c := w.addWorkers(w.Spoke)
	h := w.installHive()
	h.configure(stopHive)
	h.wantPods(0)
	h.runPods(0)
	const role = "arn:aws:iam::123456789012:role/installer"
	w.AWS.AddRole(fakeaws.Role{ARN: role})
	w.kubectl("-n", "hive", "create", "secret", "generic", "provider", "--from-literal=aws_access_key_id=PROVIDER",
		"--from-literal=aws_secret_access_key=x")
	w.kubectl("-n", c.Name, "patch", "clusterdeployment", c.Name, "--type=merge",
		`--patch={"spec":{"platform":{"aws":{"credentialsSecretRef":null,"credentialsAssumeRole":{"roleARN":"`+
			role+`"}}}}}`)
	assert.Contains(t, w.command(2, "handover"), "spec.serviceProviderCredentialsConfig")
	w.launch(w.deployment, quickPoll).awaitReady()

	h.configure(`{"serviceProviderCredentialsConfig":{"aws":{"credentialsSecretRef":{"name":"provider"}}}}`)
	c.await(2)
	w.command(0, "handover")
}

func TestGuardKeepsOurCRDsOffHives(t *testing.T) {
	const guard = "config/crd/guard"
	w := newWorld(t)
	w.kubectl("apply", "--warnings-as-errors", "-k", guard)
	applyOurs := func(ctx context.Context, args ...string) error {
		_, err := w.Hub.Kubectl(ctx, append([]string{"apply", "-k", lab.HiveCRDs}, args...)...)
		return err
	}
	t.Cleanup(func() {
		ctx := context.WithoutCancel(w.ctx)
		_, err := w.Hub.Kubectl(ctx, "delete", "-k", guard)
		assert.NoError(t, err)
		assert.NoError(t, lab.Await(ctx, func(ctx context.Context) error { return applyOurs(ctx) }))
	})
	// Ours become like Hive's, which is allowed.
	w.kubectl("patch", "crd", "machinepools.hive.openshift.io", "--type=json",
		`--patch=[{"op":"remove","path":"/spec/versions/0/additionalPrinterColumns"}]`)
	w.kubectl("patch", "crd", "clusterdeployments.hive.openshift.io", "--type=json",
		`--patch=[{"op":"add",`+
			`"path":"/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/baseDomain",`+
			`"value":{"type":"string"}}]`)

	lab.Eventually(t, func(t *assert.CollectT) {
		err := applyOurs(w.ctx, "--dry-run=server")
		assert.ErrorContains(t, err, `"machinepools.hive.openshift.io" is forbidden`)
		assert.ErrorContains(t, err, `"clusterdeployments.hive.openshift.io" is forbidden`)
	})
	w.kubectl("label", "crd", "machinepools.hive.openshift.io", "clusterdeployments.hive.openshift.io",
		"upgraded=true", "--dry-run=server")
}
