package pools_test

import (
	"fmt"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/day0"
)

const vCenter = "vcenter.example.com"

// vSphereMachine is a worker's providerSpec in the nth failure domain.
func vSphereMachine(c *lab.Cluster, n int) *machinev1.VSphereMachineProviderSpec {
	return &machinev1.VSphereMachineProviderSpec{
		TypeMeta: metav1.TypeMeta{APIVersion: "machine.openshift.io/v1beta1", Kind: "VSphereMachineProviderSpec"},
		Template: fmt.Sprintf("%s-rhcos-rack%d", c.InfraID, n),
		Workspace: &machinev1.Workspace{
			Server: vCenter, Datacenter: "north", Folder: "/north/vm/" + c.InfraID,
			Datastore:    fmt.Sprint("/north/datastore/rack", n),
			ResourcePool: fmt.Sprintf("/north/host/rack%d/Resources", n),
		},
		Network: machinev1.NetworkSpec{Devices: []machinev1.NetworkDeviceSpec{{NetworkName: "nodes"}}},
		NumCPUs: 4, NumCoresPerSocket: 2, MemoryMiB: 16384, DiskGiB: 120,
		UserDataSecret:    &corev1.LocalObjectReference{Name: "worker-user-data"},
		CredentialsSecret: &corev1.LocalObjectReference{Name: "vsphere-cloud-credentials"},
	}
}

func onVSphere(t *testing.T, domains int) (*world, *lab.Cluster) {
	t.Helper()
	w := newWorld(t)
	c := w.lab.NewCluster("", nil)
	w.start()
	infrastructure := &hivev1.VSphereInfrastructure{VCenters: []hivev1.VSphereVCenter{{Server: vCenter}}}
	for n := range domains {
		rack := fmt.Sprint("rack", n)
		infrastructure.FailureDomains = append(infrastructure.FailureDomains, hivev1.VSphereFailureDomain{
			Name: rack, Server: vCenter, Topology: hivev1.VSphereTopology{
				Datacenter: "north", ComputeCluster: "/north/host/" + rack, Datastore: "/north/datastore/" + rack,
				Networks: []string{"nodes"},
			},
		})
	}
	require.NoError(t, c.Install(w.ctx, lab.Installation{
		Platform:       hivev1.ClusterPlatform{VSphere: &hivev1.VSphereCluster{Infrastructure: infrastructure}},
		PlatformSpec:   configv1.PlatformSpec{Type: configv1.VSpherePlatformType},
		PlatformStatus: configv1.PlatformStatus{Type: configv1.VSpherePlatformType},
		Master:         vSphereMachine(c, 0),
	}))
	return w, c
}

func vSpherePool(c *lab.Cluster, name string, replicas int64) *hivev1.MachinePool {
	spec := &hivev1.VSpherePool{
		CPUs: 4, CoresPerSocket: 2, MemoryMB: 16384, OSDisk: hivev1.VSphereOSDisk{DiskSizeGB: 120},
	}
	return c.PoolOn(hivev1.MachinePoolPlatform{VSphere: spec}, name, replicas)
}

func TestAVSpherePoolWithItsOwnResourcePoolKeepsASetInEachDomain(t *testing.T) {
	const resourcePool = "/north/host/rack0/Resources/databases"
	const tag = "urn:vmomi:InventoryServiceTag:5736bf56-49f5-4667-b38c-b97e09dc9578:GLOBAL"
	w, c := onVSphere(t, 2)
	p := w.add(vSpherePool(c, "db", 3), func(p *hivev1.MachinePool) {
		spec := p.Spec.Platform.VSphere
		spec.CPUs, spec.ResourcePool, spec.TagIDs = 16, resourcePool, []string{tag}
		spec.DataDisks = []hivev1.VSphereDataDisk{{Name: "tables", SizeGiB: 500, ProvisioningMode: "Thick"}}
	})
	sets := []string{c.InfraID + "-db-0", c.InfraID + "-db-1"}
	p.createsOnly(sets...)
	p.hasSets(2, 1)
	for n, set := range sets {
		want := vSphereMachine(c, n)
		want.NumCPUs, want.Workspace.ResourcePool, want.TagIDs = 16, resourcePool, []string{tag}
		want.DataDisks = []machinev1.VSphereDisk{{Name: "tables", SizeGiB: 500, ProvisioningMode: "Thick"}}
		assert.Equal(t, want, decode[machinev1.VSphereMachineProviderSpec](t, w.set(t, set).Spec.Template.Spec))
	}

	before := w.inventory()
	p.edit(replicas(4), overriding(),
		func(p *hivev1.MachinePool) { p.Spec.Platform.VSphere.Zones = []string{"rack1", "rack0"} })
	p.hasSets(2, 2)
	p.reports(synced)
	assert.Subset(t, w.inventory(), before)
}

func TestAnOldVSphereSetWithoutAnIndexIsAdopted(t *testing.T) {
	w, c := onVSphere(t, 1)
	old := vSphereMachine(c, 0)
	old.Workspace.Datastore = "rack0"
	w.create(w.spoke, c.MachineSet(c.InfraID+"-worker", "", old))

	p := w.add(vSpherePool(c, "worker", 2))
	p.announces("Normal Adopted", c.InfraID+"-worker")
	p.hasSets(2)
	p.reports(nodesReady)
}

func gcpMachine(zone string) *machinev1.GCPMachineProviderSpec {
	return &machinev1.GCPMachineProviderSpec{
		TypeMeta: metav1.TypeMeta{APIVersion: "machine.openshift.io/v1beta1", Kind: "GCPMachineProviderSpec"},
		Region:   "europe-west4", Zone: "europe-west4-" + zone, MachineType: "n2-standard-4",
	}
}

func TestAGCPPoolLivesOnThroughSetsThatSayNextToNothing(t *testing.T) {
	w := newWorld(t)
	c := w.lab.NewCluster("", nil)
	w.start()
	first := c.InfraID + "-w-a"
	require.NoError(t, c.Install(w.ctx, lab.Installation{
		PlatformSpec: configv1.PlatformSpec{Type: configv1.GCPPlatformType},
		PlatformStatus: configv1.PlatformStatus{
			Type: configv1.GCPPlatformType, GCP: &configv1.GCPPlatformStatus{ProjectID: "lab", Region: "europe-west4"},
		},
		Master: gcpMachine("a"),
		Workers: []*machinev1.MachineSet{
			c.MachineSet(first, "worker", gcpMachine("a")), c.MachineSet(c.InfraID+"-w-b", "worker", gcpMachine("b")),
		},
	}))
	gcp, before := day0.Platform("gcp", hivev1.GCPFields{InstanceType: "n2-standard-4"}), w.inventory()

	p := w.add(c.PoolOn(gcp, "worker", 4), taints(taint("web")))
	p.hasSets(2, 2)
	p.reports(synced)
	p.reports(nodesReady)
	assert.Equal(t, []corev1.Taint{taint("web")}, w.set(t, first).Spec.Template.Spec.Taints)
	p.edit(autoscaling(2, 5))
	w.hasAutoscalers(bounds{1, 3}, bounds{1, 2})
	assert.Subset(t, w.inventory(), before)

	infra := w.add(c.PoolOn(gcp, "infra", 1))
	infra.reports("MachineSetsGenerated=False MachineSetGenerationFailed", "projectID", poolLabel+"=infra")

	p.edit(needsNoWorkers)
	p.delete()
	p.reports("Progressing=True Rebalancing", "infra (0 of 1)")
	infra.delete()
	p.goes()
	w.runsWorkers(0)
	w.hasAutoscalers()
	assert.Zero(t, w.lab.AWS.Count())
}
