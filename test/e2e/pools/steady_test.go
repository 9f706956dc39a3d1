package pools_test

import (
	"crypto/rand"
	"slices"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

func (w *world) metric(t require.TestingT, family string, labels ...string) float64 {
	sum, err := w.controller().Metric(w.ctx, family, labels...)
	require.NoError(t, err)
	return sum
}

func (w *world) awaitConnection() {
	w.t.Helper()
	lab.Eventually(w.t, func(t *assert.CollectT) {
		assert.Positive(t, w.metric(t, "poolkeeper_spokes", "state=Connected"))
	})
}

// provokePasses has the cluster's one pool looked at again and again. Unlike settle, it gives no cause for a write.
func (w *world) provokePasses(c *lab.Cluster) {
	w.t.Helper()
	const passes = "controller_runtime_reconcile_total"
	w.awaitConnection()
	for range 5 {
		before := w.metric(w.t, passes)
		w.editCluster(c, func(c *hivev1.ClusterDeployment) { c.Labels = map[string]string{"touched": rand.Text()} })
		lab.Eventually(w.t, func(t *assert.CollectT) { assert.Greater(t, w.metric(t, passes), before) })
	}
}

func TestASteadyPoolCausesNoWriteAndNoCloudCallEvenAcrossARestart(t *testing.T) {
	w, c := onAWS(t, lab.AWSOptions{})
	p := w.add(c.Pool("worker", 0), autoscaling(3, 6), subnets(c.SubnetIDs()...),
		nodeLabels(map[string]string{"tier": "web"}), taints(taint("web")))
	p.reports(nodesReady)
	p.announces("Normal Updated")
	p.announces("Normal Created", "MachineAutoscaler", "ClusterAutoscaler")
	w.provokePasses(c.Cluster)
	require.NoError(t, w.lab.Hub.ForgetRequests())
	require.NoError(t, w.lab.Spoke.ForgetRequests())
	calls := w.lab.AWS.Count()

	require.NoError(t,
		w.lab.Spoke.SetNodeCondition(w.ctx, w.workers(t)[0].Name, corev1.NodeMemoryPressure, corev1.ConditionFalse))
	w.provokePasses(c.Cluster)
	w.restart()
	w.provokePasses(c.Cluster)

	assert.Empty(t, w.writes(w.lab.Hub))
	assert.Empty(t, w.spokeWrites())
	assert.Equal(t, calls, w.lab.AWS.Count())
}

func TestDriftOnTheSpokeIsRepaired(t *testing.T) {
	p, c := readyPool(t)
	name := c.SetName("worker", lab.ZoneA)

	p.editSet(name, sized(3))
	p.hasSets(1)
	p.announces("Normal Updated", name, "replicas")

	p.editSet(name, func(set *machinev1.MachineSet) { set.Labels[subnetLabel] = "subnet-0badbadbadbadbad0" })
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, c.Subnets[lab.ZoneA], p.set(t, name).Labels[subnetLabel])
	})

	require.NoError(t, p.spoke.Delete(p.ctx, p.set(t, name)))
	p.announces("Normal Created", name)
	p.hasSets(1)

	p.edit(autoscaling(1, 4))
	p.hasAutoscalers(bounds{1, 4})
	_, err := p.lab.Spoke.Kubectl(p.ctx, "delete", "machineautoscaler", name, "--wait=false",
		"--namespace="+lab.MachineNamespace)
	require.NoError(t, err)
	p.hasAutoscalers(bounds{1, 4})
}

func TestAFightWithAnotherWriterBacksOffAndIsReported(t *testing.T) {
	p, c := readyPool(t)
	name, labels := c.SetName("worker", lab.ZoneA), map[string]string{"tier": "web"}
	p.edit(nodeLabels(labels))
	repaired := func(t *assert.CollectT) { assert.Equal(t, labels, p.set(t, name).Spec.Template.Spec.Labels) }
	verdicts := p.watchVerdicts("Synced")

	for round := 1; !slices.Contains(verdicts(), "Synced=False MachineSetSyncFailed"); round++ {
		require.Less(t, round, 10, "repairs do not back off")
		lab.Eventually(t, repaired)
		p.editSet(name, func(set *machinev1.MachineSet) { set.Spec.Template.Spec.Labels["tier"] = "rival" })
	}
	p.announces("Warning MachineSetSyncFailed", name, "back off", "tier")

	lab.Eventually(t, repaired)
	p.reports(synced)
}
