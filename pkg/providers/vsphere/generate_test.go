package vsphere_test

import (
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

func (w *cluster) config(name string) *machinev1.VSphereMachineProviderSpec {
	require.Contains(w.t, w.Spoke.Sets, name)
	config, err := model.Decode[machinev1.VSphereMachineProviderSpec](w.Spoke.Sets[name].ProviderSpec)
	require.NoError(w.t, err)
	return config
}

func TestNewSetFollowsHivesConventions(t *testing.T) {
	w := newCluster(t, "a")
	w.Pool.Spec.Name = "infra"
	w.domain(0).ZoneType, w.domain(0).Topology.Networks, w.domain(0).
		Topology.TagIDs = "HostGroup", []string{"vlan", "storage"}, []string{"domain-tag"}
	w.vsphere.Infrastructure.Hosts = []hivev1.VSphereHost{
		{Role: "control-plane", NetworkDevice: hivev1.VSphereNetworkDevice{Nameservers: []string{"192.0.2.1"}}},
		{Role: "compute", NetworkDevice: hivev1.VSphereNetworkDevice{Nameservers: []string{"192.0.2.2"}}},
	}

	w.pass()

	set := w.Spoke.Sets["demo-x1-infra-0"]
	require.NotNil(t, set)
	assert.Equal(t, "worker", set.MachineLabels[model.LabelRole])
	assert.NotContains(t, set.Labels, model.LabelSubnet)
	spec, err := set.ProviderSpec.With(model.Fields{"metadata": nil, "snapshot": nil})
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"apiVersion": "machine.openshift.io/v1beta1", "kind": "VSphereMachineProviderSpec",
			 "template": "demo-x1-rhcos-a",
		"numCPUs": 4, "numCoresPerSocket": 2, "memoryMiB": 16384, "diskGiB": 120, "tagIDs": ["domain-tag"],
		"workspace": {"server": "vcenter", "datacenter": "dc", "datastore": "/dc/datastore/a",
			 "folder": "/dc/vm/demo-x1",
			"resourcePool": "/dc/host/a/Resources", "vmGroup": "demo-x1-a"},
		"network": {"devices": [
			{"networkName": "vlan", "nameservers": ["192.0.2.2"],
				"addressesFromPools": [{"group": "installer.openshift.io", "resource": "IPPool", "name": "default-0"}]},
			{"networkName": "storage", "nameservers": ["192.0.2.2"],
				"addressesFromPools": [{"group": "installer.openshift.io", "resource": "IPPool",
					 "name": "default-1"}]}]},
		"userDataSecret": {"name": "worker-user-data"}, "credentialsSecret": {"name": "vsphere-cloud-credentials"}
	}`, string(spec))
}

func TestFlatFieldsAreExpanded(t *testing.T) {
	w := newCluster(t)
	*w.vsphere = hivev1.VSphereCluster{
		VCenter: "vcenter", Datacenter: "dc", DefaultDatastore: "ds", Cluster: "hosts", Folder: "vms", Network: "vlan",
	}
	w.AddMaster(in("a"))

	w.pass()

	assert.Equal(t, &machinev1.Workspace{
		Server: "vcenter", Datacenter: "dc", Datastore: "/dc/datastore/ds", Folder: "/dc/vm/vms",
		ResourcePool: "/dc/host/hosts/Resources",
	}, w.config(prefix+"0").Workspace)
	assert.Equal(t, "current-image", w.config(prefix+"0").Template)
}

func TestTemplateIsTheDomainsWorkersElseTheTopologys(t *testing.T) {
	w := newCluster(t, "a", "b")
	w.domain(0).Topology.Template, w.domain(1).Topology.Template = "day-0-image", "day-0-image"
	w.AddSet("foreign", 1, in("a"))

	w.pass()

	assert.Equal(t, "current-image", w.config(prefix+"0").Template)
	assert.Equal(t, "day-0-image", w.config(prefix+"1").Template)
}

// Each field is tried on a new set, and on an existing one without and with the override.
func TestEveryPoolField(t *testing.T) {
	type spec = hivev1.VSpherePool
	for want, edit := range map[string]func(*spec){
		`"numCPUs":8`:               func(s *spec) { s.CPUs = 8 },
		`"numCoresPerSocket":4`:     func(s *spec) { s.CoresPerSocket = 4 },
		`"memoryMiB":32768`:         func(s *spec) { s.MemoryMB = 32768 },
		`"diskGiB":200`:             func(s *spec) { s.OSDisk.DiskSizeGB = 200 },
		`"tagIDs":["two","one"]`:    func(s *spec) { s.TagIDs = []string{"two", "one"} },
		`"resourcePool":"/own/gpu"`: func(s *spec) { s.ResourcePool = "/own//gpu/" },
		`"dataDisks":[{"name":"data","sizeGiB":50,"provisioningMode":"Thin"}]`: func(s *spec) {
			s.DataDisks = []hivev1.VSphereDataDisk{{Name: "data", SizeGiB: 50, ProvisioningMode: "Thin"}}
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := newCluster(t, "a", "b")
			w.AddOwned(prefix+"0", 3, in("a"))
			w.Populate()
			edit(w.spec)

			w.pass()
			assert.Contains(t, w.Spoke.Sets[prefix+"1"].ProviderSpec, want)
			assert.Equal(t, in("a"), w.Spoke.Sets[prefix+"0"].ProviderSpec)
			assert.Equal(t, "False/ProviderSpecDiffers", w.Condition(model.UpToDate))

			w.Pool.Annotations[annotations.Override] = "true"
			planned := w.pass()
			require.Len(t, planned.Changes, 1)
			for _, text := range []string{
				want, `"futureField":1`, `"template":"current-image"`, `"datastore":"/dc/datastore/a"`,
			} {
				assert.Contains(t, w.Spoke.Sets[prefix+"0"].ProviderSpec, text)
			}
			assert.Equal(t, 3, planned.Drift.Outdated)
		})
	}
}
