package pools_test

import (
	"testing"

	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

const deletionPolicy = "poolkeeper.io/deletion-policy"

func annotated(key, value string) func(*hivev1.ClusterDeployment) {
	return func(c *hivev1.ClusterDeployment) { c.Annotations = map[string]string{key: value} }
}

func inService(c *hivev1.ClusterDeployment) {
	c.Annotations, c.Spec.Installed, c.Spec.PowerState = nil, true, "Running"
}

func TestDeletionSaysWhyItWaitsAndNeedsNoAWS(t *testing.T) {
	w, c := onAWS(t, lab.AWSOptions{Zones: []string{lab.ZoneA, lab.ZoneB}})
	others := w.inventory()
	p := w.add(c.Pool("infra", 0), autoscaling(2, 4))
	w.hasAutoscalers(bounds{1, 2}, bounds{1, 2})
	assert.Equal(t, []string{finalizer}, p.get(t).Finalizers)

	w.editCluster(c.Cluster, annotated(reconcilePause, "true"))
	p.reports("Synced=Unknown ClusterPaused")
	p.delete()
	p.reports("Synced=Unknown ClusterPaused", "deletion waits", reconcilePause)

	w.controller().Kill()
	w.lab.AWS.SetFault(c.AccessKey, fakeaws.Hang)
	calls := w.lab.AWS.Count()
	require.NoError(t, w.hub.Delete(w.ctx,
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: lab.KubeconfigSecret}}))
	w.editCluster(c.Cluster, inService)
	w.start()
	p.reports("Synced=Unknown InvalidKubeconfig", "deletion waits", lab.KubeconfigSecret)
	p.hasSets(1, 1)

	w.putKubeconfig(c.Cluster, w.lab.Spoke.OperatorKubeconfig)
	p.goes()
	p.hasSets()
	w.hasAutoscalers()
	w.runsWorkers(2)
	assert.Equal(t, others, w.inventory())
	assert.Equal(t, calls, w.lab.AWS.Count())
}

func TestOrphanLeavesTheMachinesAndAMisspelledPolicyDeletesNothing(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	before, name := w.inventory(), c.SetName("worker", lab.ZoneA)
	p := w.add(c.Pool("worker", 0), autoscaling(1, 2))
	w.hasAutoscalers(bounds{1, 2})

	p.edit(annotation("poolkeeper.io/deletion-polcy", "Orphan"))
	p.delete()
	p.reports("UnsupportedConfiguration=True InvalidPool", "deletion waits", "deletion-polcy")
	p.edit(func(p *hivev1.MachinePool) { p.Annotations = map[string]string{deletionPolicy: "Orpan"} })
	p.reports("UnsupportedConfiguration=True InvalidPool", "deletion waits", "Orpan")
	p.hasSets(1)

	p.edit(annotation(deletionPolicy, "Orphan"))
	p.goes()
	assert.Equal(t, before, w.inventory())
	set := w.set(t, name)
	assert.Equal(t, map[string]string{"machine.openshift.io/cluster-api-cluster": c.InfraID}, set.Labels)
	assert.NotContains(t, set.Annotations, subnetRef)
	var autoscaler autoscalingv1beta1.MachineAutoscaler
	require.NoError(t, w.spoke.Get(w.ctx, client.ObjectKeyFromObject(set), &autoscaler))
	assert.Empty(t, autoscaler.Labels)
}

func TestAClusterThatIsOutOfServiceIsLeftAloneAndThenCaughtUp(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	size := int32(1)
	p := w.add(c.Pool("worker", 1))
	p.reports(synced)

	for _, state := range []struct {
		enter           func(*hivev1.ClusterDeployment)
		reason, mention string
	}{
		{annotated(reconcilePause, "true"), "ClusterPaused", reconcilePause},
		{annotated("hive.openshift.io/syncset-pause", "1"), "ClusterPaused", "syncset-pause"},
		{annotated("hive.openshift.io/relocate", "other-hub/outgoing"), "ClusterPaused", "relocate"},
		{func(c *hivev1.ClusterDeployment) { c.Spec.PowerState = "Hibernating" }, "ClusterHibernating", "powerState"},
		{func(c *hivev1.ClusterDeployment) { c.Spec.Installed = false }, "ClusterNotInstalled", "installed"},
	} {
		w.editCluster(c.Cluster, state.enter)
		p.reports("ClusterReachable=Unknown "+state.reason, state.mention)
		p.reports("Synced=Unknown " + state.reason)
		p.edit(replicas(int64(size + 1)))
		p.settle()
		p.hasSets(size)

		w.editCluster(c.Cluster, inService)
		size++
		p.hasSets(size)
		p.reports("ClusterReachable=True Connected")
	}
}

func TestAPoolGoesWithoutTouchingTheSpokeWhenItsClusterIsGoingOrGone(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	p := w.add(c.Pool("worker", 1))
	p.reports(synced)
	before := w.inventory()

	w.editCluster(c.Cluster,
		func(c *hivev1.ClusterDeployment) { c.Finalizers = []string{"hive.openshift.io/deprovision"} })
	require.NoError(t, w.hub.Delete(w.ctx, deploymentOf(c.Cluster)))
	p.reports("ClusterReachable=Unknown ClusterNotFound", "being deleted")
	assert.Empty(t, p.get(t).Finalizers)

	w.editCluster(c.Cluster, func(c *hivev1.ClusterDeployment) { c.Finalizers = nil })
	p.reports("ClusterReachable=Unknown ClusterNotFound", "does not exist")
	p.delete()
	p.goes()
	assert.Equal(t, before, w.inventory())
}

func TestAFakeClusterIsNeverCalled(t *testing.T) {
	w := newWorld(t)
	c := w.installAWS(inOneZone())
	w.editCluster(c.Cluster, annotated("hive.openshift.io/fake-cluster", "true"))
	w.start()

	p := w.add(c.Pool("worker", 2))
	p.settle()
	assert.Equal(t, []string{finalizer}, p.get(t).Finalizers)
	assert.Zero(t, p.get(t).Status)
	p.delete()
	p.goes()

	requests, err := w.lab.Spoke.Requests()
	require.NoError(t, err)
	assert.Empty(t, requests)
	assert.Zero(t, w.lab.AWS.Count())
}
