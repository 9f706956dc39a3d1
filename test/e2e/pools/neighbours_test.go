package pools_test

import (
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/day0"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

func TestWhatTheAutoscalerKnowsOfASetFollowsItsType(t *testing.T) {
	const capacity, armImage = "capacity.cluster-autoscaler.kubernetes.io/", "ami-0a64a64a64a64a640"
	p, c := readyPool(t)
	name := c.SetName("worker", lab.ZoneA)
	p.lab.AWS.AddImage(armImage, fakeaws.ARM)
	p.editSet(name, func(set *machinev1.MachineSet) {
		metav1.SetMetaDataAnnotation(&set.ObjectMeta, capacity+"labels", "kubernetes.io/arch=amd64,tier=web")
		metav1.SetMetaDataAnnotation(&set.ObjectMeta, capacity+"cpu", "4")
	})

	p.edit(overriding(), instanceType("m7g.2xlarge"),
		func(p *hivev1.MachinePool) { p.Spec.Platform.AWS.AMIID = armImage })
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, "8", p.set(t, name).Annotations["machine.openshift.io/vCPU"])
	})
	annotations := p.set(t, name).Annotations
	assert.ElementsMatch(t, []string{"kubernetes.io/arch=arm64", "tier=web"},
		strings.Split(annotations[capacity+"labels"], ","))
	assert.NotContains(t, annotations, capacity+"cpu")
}

func TestAReleasedSpotMachineIsDeletedWhenItIsInterrupted(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	p := w.add(c.Pool("spot", 0), autoscaling(1, 2), overriding(),
		annotation(maxSurge, "1"), func(p *hivev1.MachinePool) {
			p.Spec.Platform.AWS.SpotMarketOptions = &hivev1.AWSSpotMarketOptions{}
		})
	w.runsWorkers(2)
	p.reports(nodesReady)
	spot, set := w.workers(t)[0], c.SetName("spot", lab.ZoneA)
	require.Contains(t, spot.Labels, "machine.openshift.io/interruptible-instance")

	w.lab.Spoke.Cloud.Hold(set)
	p.edit(instanceType(newType))
	w.hasMachinesWithoutASet(1)
	w.joining(1)
	require.NoError(t, w.lab.Spoke.Interrupt(w.ctx, spot.Name))
	w.hasMachinesWithoutASet(0)
	assert.NotContains(t, w.inventory(), spot.Name)
	assert.Contains(t, w.spokeWrites(), "delete machines "+spot.Name)
}

func TestFailedMachinesOfACorrectedTemplateGoWithoutMaxSurge(t *testing.T) {
	p, _ := readyPool(t)
	before := p.inventory()
	p.lab.Spoke.Cloud.FailLaunches(newType,
		"error launching instance: You are not authorized to perform this operation.")
	p.edit(overriding(), instanceType(newType), replicas(2))
	p.reports("Ready=False MachineFailed")

	p.edit(instanceType(lab.InstanceType))
	p.runsWorkers(2)
	assert.Equal(t, map[string]int{lab.InstanceType: 2}, rollout{pool: p}.instanceTypes(t))
	assert.Subset(t, p.inventory(), before)
}

func TestAShrinkTakesTheMarkedMachineInWhicheverZone(t *testing.T) {
	w, c := onAWS(t, lab.AWSOptions{})
	machines := w.workers(t)
	require.NoError(t, tryEdit(w.ctx, w.spoke, &machines[0], func(m *machinev1.Machine) {
		metav1.SetMetaDataAnnotation(&m.ObjectMeta, "machine.openshift.io/cluster-api-delete-machine", "true")
	}))
	p := w.add(c.Pool("worker", 3), zones(c.Zones...))
	p.reports(nodesReady)
	p.settle()
	require.Contains(t, w.inventory(), machines[0].Name, "a mark alone removes nothing")

	p.edit(replicas(2))
	w.runsWorkers(2)
	p.hasSets(0, 1, 1)
	p.settle()
	assert.Subset(t, w.inventory(),
		map[string]types.UID{machines[1].Name: machines[1].UID, machines[2].Name: machines[2].UID})
}

func TestAnOpenStackServerInErrorIsAFailureAtOnce(t *testing.T) {
	cloud := day0.OpenStack()
	w, c := onCloud(t, cloud)
	w.lab.Spoke.Cloud.BreakInstances("ERROR")
	p := w.add(c.PoolOn(cloud.Pool(day0.WorkerSize), "worker", 3))
	p.reports("Ready=False MachineFailed", w.joining(1)[0].Name, "ERROR")
}

func TestWorkersThatClusterAPIMadeAreNotDoubled(t *testing.T) {
	const crd, namespace = "test/e2e/pools/testdata/cluster-api-crd.yaml", "openshift-cluster-api"
	w := newWorld(t)
	require.NoError(t, w.lab.Spoke.InstallCRDs(crd))
	t.Cleanup(func() {
		_, err := w.lab.Spoke.Kubectl(w.ctx, "delete", "--filename="+crd)
		assert.NoError(t, err)
	})
	require.NoError(t, w.lab.Spoke.EnsureNamespace(w.ctx, namespace))
	c := w.installAWS(inOneZone())
	theirs := &unstructured.Unstructured{
		Object: map[string]any{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "MachineSet"},
	}
	theirs.SetNamespace(namespace)
	theirs.SetName(c.SetName("edge", lab.ZoneA))
	w.create(w.spoke, theirs)
	w.start()

	p := w.add(c.Pool("edge", 2), zones(lab.ZoneA))
	p.reports("Synced=False ManagedElsewhere", theirs.GetName())
	assert.Empty(t, w.spokeWrites())

	require.NoError(t, w.spoke.Delete(w.ctx, theirs))
	p.hasSets(2)
	p.reports(synced)
}
