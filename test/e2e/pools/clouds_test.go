package pools_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/day0"
)

// onCloud starts the controller and installs a cluster with a worker in each of the first two zones.
func onCloud(t *testing.T, cloud day0.Cloud) (*world, *lab.Cluster) {
	t.Helper()
	w := newWorld(t)
	c := w.lab.NewCluster("", nil)
	w.start()
	object := func(text string) runtime.Object {
		return &runtime.Unknown{Raw: []byte(text), ContentType: runtime.ContentTypeJSON}
	}
	var workers []*machinev1.MachineSet
	for _, zone := range cloud.Zones[:2] {
		workers = append(workers,
			c.MachineSet(cloud.SetName(c.InfraID, "worker", zone), "worker", object(cloud.Worker(c.InfraID, zone))))
	}
	status := configv1.PlatformStatus{Type: cloud.Infrastructure.Type}
	if status.Type == configv1.GCPPlatformType {
		status.GCP = &configv1.GCPPlatformStatus{ProjectID: "lab", Region: cloud.Cluster.GCP.Region}
	}
	require.NoError(t, c.Install(w.ctx, lab.Installation{
		Platform: cloud.Cluster, PlatformSpec: cloud.Infrastructure, PlatformStatus: status,
		Master: object(cloud.Master(c.InfraID, cloud.Zones[0])), Workers: workers,
	}))
	return w, c
}

func (w *world) setWrites() []string {
	return slices.DeleteFunc(w.spokeWrites(),
		func(write string) bool { return !strings.Contains(write, "machinesets") })
}

func TestTheSpokesWebhooksAcceptGeneratedSetsAndTheirDefaultsCauseNoWrite(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		cloud day0.Cloud
		// full are pools that together set every field. Defaulted is what the webhook adds to a worker's providerSpec.
		full      []string
		defaulted string
	}{
		{day0.Azure(), []string{
			`{"type":"Standard_E8s_v5","vmNetworkingType":"Accelerated",
				"osImageID":"/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/images/i",
				"osDisk":{"diskSizeGB":512,"diskType":"Standard_LRS","diskEncryptionSet":{"subscriptionId":"s",
					"resourceGroup":"g","name":"k"}}}`,
			`{"type":"Standard_B4ms","osDisk":{"diskSizeGB":64},"osImage":{"publisher":"p","offer":"o","sku":"s",
				"version":"1"},
				"virtualNetwork":"v","networkResourceGroupName":"g","computeSubnet":"s",
					"outboundType":"UserDefinedRouting"}`,
		}, `"publicIP":false`},
		{day0.GCP(), []string{
			`{"type":"n4-standard-8","osDisk":{"diskSizeGB":300,"encryptionKey":{"kmsKey":{"name":"k","keyRing":"r",
				"location":"l"},"kmsKeyServiceAccount":"a"}},
				"networkProjectID":"host","serviceAccount":"db@lab","secureBoot":"Enabled",
					"onHostMaintenance":"Terminate","tags":["db"],
				"userTags":[{"parentID":"1","key":"k","value":"v"}]}`,
		}, `"canIPForward":false`},
		{day0.Nutanix(), []string{
			`{"cpus":2,"coresPerSocket":4,"memoryMiB":3000,"osDisk":{"diskSizeGiB":200},"bootType":"UEFI",
				"project":{"type":"name","name":"p"},
				"categories":[{"key":"k","value":"v"}],"gpus":[{"type":"Name","name":"T4"},{"type":"DeviceID",
					"deviceID":7}],
				"dataDisks":[{"diskSize":"1.5Gi"},{"diskSize":5368709120,"deviceProperties":{"adapterType":"SCSI"},
					"storageConfig":{"storageContainer":{"type":"uuid","uuid":"c"}},"dataSource":{"type":"uuid",
						"uuid":"u"}}]}`,
		}, `"bootType":""`},
	} {
		t.Run(tc.cloud.Name, func(t *testing.T) {
			w, c := onCloud(t, tc.cloud)
			zone := tc.cloud.Zones[0]
			require.Contains(t,
				string(w.set(t, tc.cloud.SetName(c.InfraID, "worker", zone)).Spec.Template.Spec.ProviderSpec.Value.Raw),
				tc.defaulted, "the webhooks are on")
			described := func(fields string) (on hivev1.MachinePoolPlatform) {
				require.NoError(t, json.Unmarshal([]byte(`{"`+tc.cloud.Name+`":`+fields+`}`), &on))
				return on
			}
			pools := []pool{w.add(c.PoolOn(tc.cloud.Pool(8), "plain", 1), overriding())}
			for i, fields := range tc.full {
				pools = append(pools,
					w.add(c.PoolOn(described(fields), "full"+strings.Repeat("er", i), 1), overriding()))
			}
			for _, p := range pools {
				p.hasSets(1, 0)
				p.reports(nodesReady)
				p.settle()
				p.reports(upToDate)
			}
			assert.Len(t, w.setWrites(), 2*len(pools), "one create for each set")

			pools[0].edit(platform(described(tc.full[len(tc.full)-1])))
			pools[0].reports("UpToDate=False MachinesOutdated", "1 outdated Machine")
			pools[0].settle()
			pools[0].reports(synced)
			assert.Len(t, w.setWrites(), 2*len(pools)+2, "one patch for each set")
		})
	}
}

func TestAnIBMCloudPoolMovesToAnotherZoneAndRollsToAnotherSize(t *testing.T) {
	cloud := day0.IBMCloud()
	w, c := onCloud(t, cloud)
	p := w.add(c.PoolOn(cloud.Pool(day0.WorkerSize), "worker", 2), overriding(),
		annotation("poolkeeper.io/max-surge", "1"))
	p.reports(upToDate)

	p.edit(platform(cloud.Pool(8, cloud.Zones[1:3]...)))

	lab.Eventually(t, func(t *assert.CollectT) {
		type machine struct{ Zone, Profile string }
		var running []machine
		for _, worker := range w.workers(t) {
			running = append(running, *decode[machine](t, worker.Spec))
		}
		assert.ElementsMatch(t, []machine{{"eu-de-2", "bx2-8x32"}, {"eu-de-3", "bx2-8x32"}}, running)
	})
	p.hasSets(1, 1)
	p.reports(upToDate)
	assert.Zero(t, w.lab.AWS.Count())
}

func TestANutanixDomainThatIsAddedLaterIsNoticed(t *testing.T) {
	cloud := day0.Nutanix()
	all := cloud.Infrastructure.Nutanix.FailureDomains
	cloud.Infrastructure.Nutanix.FailureDomains = all[:2]
	w, c := onCloud(t, cloud)
	p := w.add(c.PoolOn(cloud.Pool(day0.WorkerSize, cloud.Zones[:3]...), "worker", 3))
	p.reports("MachineSetsGenerated=False MachineSetGenerationFailed", "no failure domain pe-c")

	require.NoError(t, tryEdit(w.ctx, w.spoke, &configv1.Infrastructure{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}},
		func(i *configv1.Infrastructure) { i.Spec.PlatformSpec.Nutanix.FailureDomains = all }))

	p.hasSets(1, 1, 1)
	p.reports(synced)
}

// The names of OpenStack's sets do not tell their zones, so only the pool's own record can.
func TestAnOpenStackPoolWhoseSetsAreAllDeletedComesBackInItsZones(t *testing.T) {
	cloud := day0.OpenStack()
	w, c := onCloud(t, cloud)
	p := w.add(c.PoolOn(cloud.Pool(day0.WorkerSize), "worker", 2))
	p.reports(nodesReady)
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.True(t, containsAll(p.get(t).Annotations["status.poolkeeper.io/zones"], cloud.Zones[:2]...))
	})

	w.controller().Kill()
	require.NoError(t, w.spoke.DeleteAllOf(w.ctx, &machinev1.MachineSet{}, client.InNamespace(lab.MachineNamespace)))
	w.runsWorkers(0)
	w.start()

	p.hasSets(1, 1)
	for _, zone := range cloud.Zones[:2] {
		set := w.set(t, cloud.SetName(c.InfraID, "worker", zone))
		assert.Equal(t, zone, decode[struct{ AvailabilityZone string }](t, set.Spec.Template.Spec).AvailabilityZone)
	}
}
