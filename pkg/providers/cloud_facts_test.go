package providers_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/lab/day0"
)

// facts are patches that put a cluster in the user's own network, with the word in each value.
func facts(word string) map[string]string {
	patches := map[string]string{
		"azure": `{"vnet":"X","subnet":"X","networkResourceGroup":"X","resourceGroup":"X","managedIdentity":"X",
			"publicLoadBalancer":null,"image":{"resourceID":"/resourceGroups/X"}}`,
		"gcp": `{"networkInterfaces":[{"network":"X","subnetwork":"X","projectID":"X"}],` +
			`"serviceAccounts":[{"email":"X",` + gcpScope + `}],
			"disks":[{"autoDelete":true,"boot":true,"image":"X","sizeGb":128,"type":"pd-ssd"}]}`,
		"openstack": `{"availabilityZone":null,"serverGroupName":"demo-x1-worker","image":"X","primarySubnet":"X",
			"trunk":true,"configDrive":true,
			"networks":[{"subnets":[{"filter":{"id":"X"}}]},{"uuid":"X","noAllowedAddressPairs":true}]}`,
		"ibmcloud": `{"vpc":"X","resourceGroup":"X","networkResourceGroup":"X","image":"X",` +
			`"primaryNetworkInterface":{"subnet":"X"}}`,
		"nutanix": `{"image":{"type":"uuid","uuid":"X","name":null}}`,
	}
	for name, patch := range patches {
		patches[name] = strings.ReplaceAll(patch, "X", word)
	}
	return patches
}

// extras are what a set may have that is neither one of the cluster's facts nor a protection.
const extras = `{"spotVMOptions":{},"publicIP":true,"internalLoadBalancer":"i","preemptible":true,"targetPools":["t"],
	"keyName":"k","floatingIP":"f","dedicatedHost":"h","bootType":"UEFI","futureField":1}`

func TestFactsComeFromTheWorkersAndNothingFromAnotherPoolOrACopy(t *testing.T) {
	onEveryCloud(t, "infra", func(t *testing.T, c *cluster) {
		zone, corp := c.zones[0], facts("corp")[c.cloud.Name]
		c.addSets("accel", facts("accel")[c.cloud.Name], zone)
		c.AddSet("a-copy", 1, c.like(zone, facts("copy")[c.cloud.Name])).Labels[model.LabelPool] = "worker"
		worker := c.addSets("worker", corp, zone)[0]
		worker.ProviderSpec = c.patched(string(worker.ProviderSpec), extras)

		require.Empty(t, c.converge().Problems)

		c.hasSpec(c.setName(zone), c.like(zone, corp))
	})
}

func TestAPoolsOwnSetsComeBeforeTheWorkers(t *testing.T) {
	onEveryCloud(t, "infra", func(_ *testing.T, c *cluster) {
		zone, own := c.zones[0], facts("own")[c.cloud.Name]
		c.addSets("worker", facts("corp")[c.cloud.Name], c.zones...)
		set := c.addSets("infra", own, zone)[0]
		c.converge()

		delete(c.Spoke.Sets, set.Name) // Its Machines take a while to go.
		c.Apply(c.plan())

		c.hasSpec(set.Name, c.like(zone, own))
	})
}

func TestWhatCannotBeKnownNamesTheZoneAndTheField(t *testing.T) {
	for _, tc := range []struct {
		cloud                  day0.Cloud
		masters, pool, mention string
	}{
		{day0.Azure(), `{"vnet":"corp"}`, `{}`, "azure.computeSubnet"},
		{day0.Azure(), `{}`, `{"virtualNetwork":"other"}`, "azure.computeSubnet"},
		{day0.Azure(), `{"image":null}`, `{}`, "azure.osImageID"},
		{day0.Azure(), `{}`, `{"osDisk":{"diskEncryptionSet":{"resourceGroup":"g","name":"k"}}}`, "subscriptionId"},
		{day0.GCP(), `{"networkInterfaces":[{"network":"corp","subnetwork":"masters"}]}`, `{}`, "subnetwork"},
		{day0.GCP(), `{"serviceAccounts":[{"email":"admin@corp"}]}`, `{}`, "gcp.serviceAccount"},
		{day0.IBMCloud(), `{"vpc":"corp"}`, `{}`, "primaryNetworkInterface.subnet"},
		{day0.IBMCloud(), `{}`, `{"dedicatedHosts":[{"profile":"p"}]}`, "dedicatedHosts[0].name"},
	} {
		c := newCluster(t, tc.cloud, "infra", tc.masters)
		c.list(c.zones[1])
		c.describe(tc.pool)
		c.reports(c.converge().Problems, problem.GenerationFailed, "for "+c.zones[1], tc.mention)
		assert.Empty(t, c.Owned())
	}
}

func TestAnOmittedAzureSubscriptionIsThatOfTheMachines(t *testing.T) {
	c := newCluster(t, day0.Azure(), "infra", "")
	c.Machine(infra + "-master-1").Subscription = "1234"
	c.describe(`{"osDisk":{"diskEncryptionSet":{"resourceGroup":"g","name":"k"}}}`)
	require.Empty(t, c.converge().Problems)
	assert.Contains(t, c.Owned()[0].ProviderSpec,
		`"/subscriptions/1234/resourceGroups/g/providers/Microsoft.Compute/diskEncryptionSets/k"`)
}

func TestEachAzureZoneKeepsItsSubnet(t *testing.T) {
	const base = infra + "-worker-subnet"
	type subnets = map[string]string
	for name, tc := range map[string]struct {
		workers, own, want subnets
	}{
		"a NAT gateway in each zone": {
			workers: subnets{"1": base, "2": base + "-2"}, want: subnets{"1": base, "2": base + "-2", "3": base + "-3"},
		},
		"the user's, dealt to zones": {
			workers: subnets{"1": "a", "2": "b"}, own: subnets{"1": "a"}, want: subnets{"2": "b", "3": "a"},
		},
		"a subnet of the pool's own": {
			workers: subnets{"1": "a", "2": "b"}, own: subnets{"1": "db"}, want: subnets{"2": "db", "3": "db"},
		},
		"one subnet for all the zones": {workers: subnets{"2": base}, want: subnets{"1": base, "3": base}},
	} {
		c := newCluster(t, day0.Azure(), "infra", "")
		for poolName, sets := range map[string]subnets{"worker": tc.workers, "infra": tc.own} {
			for zone, subnet := range sets {
				c.addSets(poolName, `{"subnet":"`+subnet+`"}`, zone)
			}
		}
		c.list(c.zones...)
		c.override()
		c.converge()
		for zone, subnet := range tc.want {
			assert.Contains(t, c.Spoke.Sets[c.setName(zone)].ProviderSpec, `"subnet":"`+subnet+`"`, "%s, zone %s",
				name, zone)
		}
	}
}

func TestAnAzureRegionWithoutZonesGetsOneSet(t *testing.T) {
	c := newCluster(t, day0.Azure(), "infra", `{"zone":null}`)
	c.addSets("worker", "", "")
	c.converge()
	assert.Equal(t, []int32{6}, c.sizes())
	c.hasSpec(infra+"-infra-westeurope", c.like("", ""))
}

func TestAListIsPatchedWithoutLosingAnythingInIt(t *testing.T) {
	c := newCluster(t, day0.GCP(), "worker", "")
	const disks = `{"disks":[{"image":"scratch","sizeGb":375},{"boot":true,"image":"newer","type":"pd-ssd",` +
		`"future":{"a":1},"sizeGb":SIZE}]}`
	set := c.addSets("worker", strings.Replace(disks, "SIZE", "128", 1), c.zones[0])[0]
	c.override()
	c.describe(`{"osDisk":{"diskSizeGB":256}}`)
	c.converge()
	c.hasSpec(set.Name, c.like(c.zones[0], strings.Replace(disks, "SIZE", "256", 1)))
}

func TestOpenStackSetsAreToldApartByVolumeZoneButNotByVolumeType(t *testing.T) {
	c := newCluster(t, day0.OpenStack(), "worker", "")
	in := func(volumeZone, volumeType string) model.ProviderSpec {
		return c.like("az-a", `{"image":"","rootVolume":{"sourceUUID":"i","diskSize":30,"volumeType":"`+
			volumeType+`","availabilityZone":"`+volumeZone+`"}}`)
	}
	c.AddOwned(infra+"-worker-0", 1, in("left", "slow"))
	c.AddOwned(infra+"-worker-1", 1, in("right", "slow"))
	c.override()
	c.describe(`{"rootVolume":{"size":30,"type":"fast"}}`)
	require.Empty(t, c.converge().Problems)
	c.hasSpec(infra+"-worker-0", in("left", "fast"))

	c.remove(infra + "-worker-1")
	c.converge()
	c.hasSpec(infra+"-worker-1", in("right", "fast"))
	assert.Equal(t, []int32{3, 3}, c.sizes())

	c.AddOwned(infra+"-worker-2", 0, c.like("az-b", ""))
	c.Pool.Annotations[annotations.AvoidZones] = "az-a"
	assert.Empty(t, c.converge().Warnings)
	assert.Equal(t, []int32{0, 0, 6}, c.sizes())
}

func TestAnImageOfTheWrongArchitectureIsRefusedAndTheSetStillScales(t *testing.T) {
	for _, tc := range []struct {
		cloud         day0.Cloud
		size, mention string
	}{
		{day0.Azure(), "Standard_D4ps_v5", "osImageID"},
		{day0.Azure(), "Standard_E8-4pds_v6", "osImageID"},
		{day0.GCP(), "t2a-standard-4", annotations.Image},
		{day0.IBMCloud(), "bz2-4x16", "type"},
	} {
		c := newCluster(t, tc.cloud, "worker", "")
		set := c.addSets("worker", "", c.zones[0])[0]
		c.override()
		c.list(c.zones[:2]...)
		c.describe(`{"type":"` + tc.size + `"}`)
		c.reports(c.converge().Problems, problem.ArchitectureMismatch, tc.size, tc.mention)
		assert.Equal(t, []int32{3}, c.sizes())
		c.hasSpec(set.Name, set.ProviderSpec)
	}
}

func TestAChangeOfArchitectureChangesTheImageToo(t *testing.T) {
	c := newCluster(t, day0.GCP(), "arm", "")
	zone := c.zones[0]
	c.addSets("worker", "", zone)
	c.override()
	c.Pool.Annotations[annotations.Image] = "projects/own/global/images/golden"
	c.describe(`{"type":"t2a-standard-4"}`)
	require.Empty(t, c.converge().Problems)

	c.list()
	c.reports(c.converge().Problems, problem.ArchitectureMismatch, "golden", "n2-standard-4")

	delete(c.Pool.Annotations, annotations.Image)
	require.Empty(t, c.converge().Problems)
	c.hasSpec(c.setName(zone), c.like(zone, ""))
}

func TestAPinnedImageWhoseNameShowsItsArchitecture(t *testing.T) {
	for image, isArm := range map[string]bool{
		"azureopenshift:aro4:420-arm:1": true,
		"azureopenshift:aro4:420-v2:1":  false,
		"/resourceGroups/arm64-lab/providers/Microsoft.Compute/galleries/g/images/rhcos-x86_64/versions/1": false,
		"/resourceGroups/lab/providers/Microsoft.Compute/images/rhcos-aarch64":                             true,
	} {
		for size, sizeIsArm := range map[string]bool{"Standard_D4ps_v5": true, "Standard_NP10s": false} {
			c := newCluster(t, day0.Azure(), "infra", "")
			c.describe(`{"type":"` + size + `","osImageID":"` + image + `"}`)
			assert.Equal(t, isArm == sizeIsArm, len(c.converge().Problems) == 0, "%s on %s", image, size)
		}
	}
}

func TestAPinnedImageThatTheSpokeKeepsReplacingIsGivenUp(t *testing.T) {
	for _, cloud := range []day0.Cloud{day0.Azure(), day0.GCP()} {
		c := newCluster(t, cloud, "worker", "")
		original := c.addSets("worker", "", c.zones[0])[0]
		managed := original.ProviderSpec
		c.override()
		c.Pool.Annotations[annotations.Image] = "golden"
		c.describe(`{"osImageID":"/resourceGroups/golden"}`)
		for range 2 {
			require.Empty(t, c.converge().Problems)
			require.Contains(t, c.Owned()[0].ProviderSpec, "golden")
			c.Owned()[0].ProviderSpec = managed
		}
		c.reports(c.converge().Problems, problem.PinnedImageReplaced, "managedBootImages")
		c.hasSpec(original.Name, managed)

		c.describe(`{"osDisk":{"diskSizeGB":300}}`)
		c.converge()
		assert.Contains(t, c.Owned()[0].ProviderSpec, "300", "other changes go on")

		delete(c.Pool.Annotations, annotations.Image)
		c.describe(`{"osImageID":null}`)
		assert.Empty(t, c.converge().Problems)
		assert.NotContains(t, c.Owned()[0].Annotations, "poolkeeper.io/pinned-image-writes")
	}
}
