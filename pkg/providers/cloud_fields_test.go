package providers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/lab/day0"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

const (
	gcpImage = `"image":"projects/rhcos-cloud/global/images/rhcos-9-gcp-x86-64"`
	gcpScope = `"scopes":["https://www.googleapis.com/auth/cloud-platform"]`
)

// fieldCase says what some of a pool's fields make of a worker's providerSpec.
type fieldCase struct {
	cloud      day0.Cloud
	pool, spec string
	// isFact is true if the set keeps the value once the pool omits it.
	isFact bool
}

func fieldCases() []fieldCase {
	azure, gcp, openstack, ibm, nutanix := day0.Azure(), day0.GCP(), day0.OpenStack(), day0.IBMCloud(), day0.Nutanix()
	const noID = `{"image":{"resourceID":null,"publisher":"p","offer":"o","sku":"s","version":"v","type":`
	return []fieldCase{
		{azure, `{"type":"Standard_B4ms"}`, `{"vmSize":"Standard_B4ms","acceleratedNetworking":null}`, false},
		{azure, `{"type":"Standard_E8s_v5","vmNetworkingType":"Accelerated"}`, `{"vmSize":"Standard_E8s_v5"}`, false},
		{azure, `{"vmNetworkingType":"Basic"}`, `{"acceleratedNetworking":null}`, true},
		{
			azure,
			`{"osDisk":{"diskSizeGB":512,"diskType":"Standard_LRS","diskEncryptionSet":{"subscriptionId":"s",` +
				`"resourceGroup":"g","name":"k"}}}`,
			`{"osDisk":{"diskSizeGB":512,"managedDisk":{"storageAccountType":"Standard_LRS",
				"diskEncryptionSet":{
				"id":"/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/diskEncryptionSets/k"}}}}`, false,
		},
		{azure, `{"osImageID":"/subscriptions/s/resourceGroups/g/i","osImage":{"publisher":"p"}}`,
			`{"image":{"resourceID":"/resourceGroups/g/i"}}`, true},
		{azure, `{"osImageID":"/resourceGroups/g/i"}`, `{"image":{"resourceID":"/resourceGroups/g/i"}}`, true},
		{azure, `{"osImageID":"p:o:s:v"}`, noID + `"MarketplaceNoPlan"}}`, true},
		{azure, `{"osImage":{"publisher":"p","offer":"o","sku":"s","version":"v"}}`, noID +
			`"MarketplaceWithPlan"}}`, true},
		{azure, `{"osImage":{"publisher":"p","offer":"o","sku":"s","version":"v","plan":"NoPurchasePlan"}}`, noID +
			`"MarketplaceNoPlan"}}`, true},
		{
			azure,
			`{"virtualNetwork":"v","networkResourceGroupName":"g","computeSubnet":"s",` +
				`"outboundType":"UserDefinedRouting"}`,
			`{"vnet":"v","networkResourceGroup":"g","subnet":"s","publicLoadBalancer":null}`, true,
		},
		{azure, `{"networkResourceGroupName":"g","outboundType":"NATGatewayMultiZone","osImage":{"publisher":""}}`,
			`{}`, true},

		{
			gcp,
			`{"osDisk":{"diskType":"pd-balanced","diskSizeGB":300,"encryptionKey":{"kmsKey":{"name":"k",` +
				`"keyRing":"r","location":"l"},"kmsKeyServiceAccount":"a"}}}`,
			`{"disks":[{"autoDelete":true,"boot":true,` + gcpImage + `,"sizeGb":300,"type":"pd-balanced",
				"encryptionKey":{"kmsKey":{"name":"k","keyRing":"r","location":"l"},"kmsKeyServiceAccount":"a"}}]}`,
			false,
		},
		{gcp, `{"type":"n4-standard-4"}`,
			`{"machineType":"n4-standard-4","disks":[{"autoDelete":true,"boot":true,` +
				gcpImage + `,"sizeGb":128,"type":"hyperdisk-balanced"}]}`, false},
		{
			gcp,
			`{"secureBoot":"Enabled","onHostMaintenance":"Terminate","tags":["db"],"userTags":[{"parentID":"1",` +
				`"key":"k","value":"v"}]}`,
			`{"shieldedInstanceConfig":{"secureBoot":"Enabled"},"onHostMaintenance":"Terminate",
				"tags":["demo-x1-worker","db"],
				"resourceManagerTags":[{"parentID":"1","key":"k","value":"v"}]}`, false,
		},
		{gcp, `{"networkProjectID":"host","serviceAccount":"db@lab"}`,
			`{"serviceAccounts":[{"email":"db@lab",` + gcpScope + `}],
			"networkInterfaces":[{"network":"demo-x1-network","subnetwork":"demo-x1-worker-subnet",
				"projectID":"host"}]}`, true},

		{openstack, `{"flavor":"big","rootVolume":{"size":60,"type":"nvme"},"additionalSecurityGroupIDs":["g","g"]}`,
			`{"flavor":"big","image":"","rootVolume":{"sourceUUID":"demo-x1-rhcos","diskSize":60,"volumeType":"nvme"},
				"securityGroups":[{"name":"demo-x1-worker"},{"uuid":"g"}]}`, false},

		{ibm, `{"type":"mx2-8x64","bootVolume":{"encryptionKey":"crn"},"dedicatedHosts":[{"name":"h"}]}`,
			`{"profile":"mx2-8x64","bootVolume":{"encryptionKey":"crn"},"dedicatedHost":"h"}`, false},
		{ibm, `{"type":null}`, `{}`, true},

		{nutanix,
			`{"cpus":2,"coresPerSocket":4,"memoryMiB":32768,"bootType":"UEFI","project":{"type":"name","name":"p"}}`,
			`{"vcpuSockets":2,"vcpusPerSocket":4,"memorySize":"32Gi","bootType":"UEFI","project":{"type":"name",` +
				`"name":"p"}}`, false},
		{nutanix, `{"osDisk":{"diskSizeGiB":200}}`, `{"systemDiskSize":"200Gi"}`, false},
		{
			nutanix,
			`{"categories":[{"key":"k","value":"v"}],"gpus":[{"type":"Name","name":"T4"},{"type":"DeviceID",` +
				`"deviceID":7}]}`,
			`{"categories":[{"key":"k","value":"v"}],"gpus":[{"type":"Name","name":"T4"},{"type":"DeviceID",` +
				`"deviceID":7}]}`, false,
		},
		{
			nutanix,
			`{"dataDisks":[{"diskSize":"2048Mi"},{"diskSize":"5Gi","deviceProperties":{"adapterType":"SCSI"},` +
				`"storageConfig":{},"dataSource":{"type":"uuid","uuid":"u"}}]}`,
			`{"dataDisks":[{"diskSize":"2Gi"},{"diskSize":"5Gi","deviceProperties":{"deviceType":"Disk",
				"adapterType":"SCSI"},
				"storageConfig":{"diskMode":"Standard"},"dataSource":{"type":"uuid","uuid":"u"}}]}`, false,
		},
	}
}

func TestAPoolsFieldsReachANewSet(t *testing.T) {
	for _, tc := range fieldCases() {
		t.Run(tc.cloud.Name, func(t *testing.T) {
			c := newCluster(t, tc.cloud, "db", "")
			zone := c.zones[0]
			c.addSets("worker", "", zone)
			c.list(zone)
			c.describe(tc.pool)

			planned := c.converge()

			require.Empty(t, planned.Problems, tc.pool)
			assert.Empty(t, planned.Warnings, tc.pool)
			want := c.like(zone, tc.spec)
			if tc.cloud.Name == "openstack" {
				want = c.patched(string(want), `{"availabilityZone":null,"serverGroupName":"demo-x1-worker"}`)
			}
			c.hasSpec(c.setName(zone), want)
			assert.Equal(t, "True/UpToDate", c.Condition(model.UpToDate), tc.pool)
		})
	}
}

func TestTheOverrideAppliesAPoolsFieldsAndClearsNoClusterFact(t *testing.T) {
	for _, tc := range fieldCases() {
		t.Run(tc.cloud.Name, func(t *testing.T) {
			c := newCluster(t, tc.cloud, "worker", "")
			zone := c.zones[0]
			set := c.addSets("worker", "", zone)[0]
			c.override()
			c.list(zone)
			c.converge()
			c.hasSpec(set.Name, set.ProviderSpec)

			c.describe(tc.pool)
			require.Empty(t, c.converge().Problems, tc.pool)
			c.hasSpec(set.Name, c.like(zone, tc.spec))

			c.list(zone)
			c.converge()
			c.hasSpec(set.Name,
				map[bool]model.ProviderSpec{true: c.like(zone, tc.spec), false: set.ProviderSpec}[tc.isFact])
		})
	}
}

func TestOtherSpellingsAndFieldsThatNoPoolSetsAreNoDifference(t *testing.T) {
	for _, tc := range []fieldCase{
		{cloud: day0.Azure(),
			pool: `{"type":"standard_d4s_v5","virtualNetwork":"demo-x1-vnet","networkResourceGroupName":"DEMO-X1-RG"}`,
			spec: `{"apiVersion":"azureproviderconfig.openshift.io/v1beta1","networkResourceGroup":null,` +
				`"spotVMOptions":{},"tags":{"a":"b"}}`},
		{cloud: day0.GCP(), pool: `{"onHostMaintenance":"Migrate","tags":["b","a"],"networkProjectID":"lab"}`,
			spec: `{"tags":["demo-x1-worker","a","b"],"shieldedInstanceConfig":{"secureBoot":"Disabled",` +
				`"integrityMonitoring":"Disabled"}}`},
		{cloud: day0.GCP(), pool: `{}`,
			spec: `{"gpus":[{"type":"nvidia-tesla-t4","count":1}],"onHostMaintenance":"Terminate"}`},
		{cloud: day0.OpenStack(), pool: `{"additionalSecurityGroupIDs":["a","b"]}`,
			spec: `{"trunk":true,"securityGroups":[{"uuid":"cluster"},{"uuid":"b"},{"name":"audited"},{"uuid":"a"}]}`},
		{cloud: day0.IBMCloud(), pool: `{"type":null,"dedicatedHosts":[{"profile":"p"}]}`,
			spec: `{"profile":"cx2-8x16","dedicatedHost":"demo-x1-dhost-compute-eu-de-1"}`},
		{cloud: day0.Nutanix(), pool: `{"bootType":"Legacy"}`,
			spec: `{"memorySize":"16384Mi","systemDiskSize":"300Gi","project":{"type":""}}`},
	} {
		c := newCluster(t, tc.cloud, "worker", "")
		set := c.addSets("worker", tc.spec, c.zones[0])[0]
		c.override()
		c.list(c.zones[0])
		c.describe(tc.pool)
		assert.Empty(t, c.converge().Problems)
		assert.Equal(t, set.ProviderSpec, c.Spoke.Sets[set.Name].ProviderSpec)
	}
}

func TestABadValueIsNamedAndChangesNoMachine(t *testing.T) {
	azure, gcp, nutanix := day0.Azure(), day0.GCP(), day0.Nutanix()
	for _, tc := range []struct {
		cloud         day0.Cloud
		pool, mention string
		undecodable   bool
	}{
		{azure, `{"osDisk":{"diskSizeGB":"128"}}`, "azure.osDisk.diskSizeGB", true},
		{azure, `{"osDisk":{"diskSizeGB":40000}}`, "azure.osDisk.diskSizeGB", false},
		{azure, `{"type":""}`, "azure.type", false},
		{azure, `{"zones":["1",""]}`, "azure.zones[1]", true},
		{azure, `{"osImageID":"golden"}`, "azure.osImageID", false},
		{azure, `{"osImage":{"publisher":"p"}}`, "azure.osImage.sku", false},
		{gcp, `{"tags":["a",2]}`, "gcp.tags[1]", true},
		{gcp, `{"osDisk":{"diskType":"local-ssd"}}`, "gcp.osDisk.diskType", false},
		{gcp, `{"osDisk":{"encryptionKey":{"kmsKeyServiceAccount":"a"}}}`, "encryptionKey.kmsKey.name", false},
		{gcp, `{"type":"a2-highgpu-1g","onHostMaintenance":"Migrate"}`, "gcp.onHostMaintenance", false},
		{day0.OpenStack(), `{"rootVolume":[]}`, "openstack.rootVolume", true},
		{day0.OpenStack(), `{"rootVolume":{"size":0,"type":"t"}}`, "openstack.rootVolume.size", false},
		{day0.IBMCloud(), `{"dedicatedHosts":[{"name":"h"}]}`, "ibmcloud.dedicatedHosts", false},
		{nutanix, `{"cpus":4294967297}`, "nutanix.cpus", true},
		{nutanix, `{"dataDisks":[{"diskSize":"1e-999999999"}]}`, "diskSize", true},
		{nutanix, `{"dataDisks":[{"diskSize":"100"}]}`, "dataDisks[0].diskSize", false},
		{nutanix, `{"memoryMiB":16}`, "nutanix.memoryMiB", false},
		{nutanix, `{"project":{"type":"uuid","name":"p"}}`, "nutanix.project.uuid", false},
	} {
		t.Run(tc.mention, func(t *testing.T) {
			c := newCluster(t, tc.cloud, "worker", "")
			sets := c.addSets("worker", "", c.zones[:2]...)
			c.override()
			c.list(c.zones...)
			c.Scale(12)
			c.describe(tc.pool)

			c.reports(c.converge().Problems, problem.InvalidPool, tc.mention)

			require.Len(t, c.Owned(), 2)
			for i, set := range c.Owned() {
				assert.Equal(t, sets[i].ProviderSpec, set.ProviderSpec)
				assert.Equal(t, tc.undecodable, set.Replicas == 2, "only a pool that cannot be read stops scaling")
			}
		})
	}
}

func TestAMisspelledFieldIsAWarning(t *testing.T) {
	c := newCluster(t, day0.GCP(), "worker", "")
	c.describe(`{"osDisk":{"diskSizeGb":300}}`)
	c.reports(c.converge().Warnings, problem.UnknownField, "spec.platform.gcp", "osDisk.diskSizeGb")
}

func FuzzCloudProviderSpec(f *testing.F) {
	for _, cloud := range day0.Clouds() {
		f.Add(cloud.Worker(infra, cloud.Zones[1]))
	}
	for _, seed := range []string{``, `null`, `{"zone":"europe-west4-b","disks":[null],"networkInterfaces":[null]}`,
		`{"memorySize":"1e-999999999"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, cloud := range day0.Clouds() {
			c := newCluster(t, cloud, "worker", "")
			sound := c.addSets("worker", "", c.zones[0])[0]
			c.AddOwned(c.setName(c.zones[1]), 1, model.ProviderSpec(text))
			c.override()
			c.Pool.Spec.Platform = cloud.Pool(8, c.zones...)

			planned := c.plan()

			assert.Contains(t, pooltest.Sets(planned, model.Update), sound.Name[len(pooltest.Prefix):])
		}
	})
}

func TestASetWithGPUsIsNotMadeToMigrate(t *testing.T) {
	c := newCluster(t, day0.GCP(), "worker", "")
	set := c.addSets("worker", `{"gpus":[{"type":"nvidia-tesla-t4","count":1}],"onHostMaintenance":"Terminate"}`,
		c.zones[0])[0]
	c.override()
	c.describe(`{"onHostMaintenance":"Migrate"}`)
	c.reports(c.converge().Problems, problem.InvalidPool, "gcp.onHostMaintenance")
	c.hasSpec(set.Name, set.ProviderSpec)
}
