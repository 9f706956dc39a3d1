package handback_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/handback"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/account"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

type world = pooltest.World

// newWorld has one replica in each set. The sets are pairs of a name's suffix and a providerSpec.
func newWorld(t *testing.T, platform, fields, cluster string, sets ...string) *world {
	w := pooltest.New(hivev1.MachinePoolPlatform{}, hivev1.ClusterPlatform{})
	require.NoError(t, json.Unmarshal(fmt.Appendf(nil, `{%q:{%s}}`, platform, fields), &w.Pool.Spec.Platform))
	require.NoError(t, json.Unmarshal(fmt.Appendf(nil, `{%q:{%s}}`, platform, cluster), &w.Cluster.Spec.Platform))
	w.Cluster.Spec.ClusterMetadata.Platform.Azure.ResourceGroupName = "group"
	for set := range slices.Chunk(sets, 2) {
		w.PutInStatus(w.AddOwned(pooltest.Prefix+set[0], 1, model.ProviderSpec("{"+set[1]+"}")))
	}
	w.AddMaster("{}")
	w.Scale(int64(len(sets) / 2))
	w.Populate()
	return w
}

// assertPrediction wants one finding for each text, in order: changes, problems and then warnings.
// No cloud can be asked.
func assertPrediction(t *testing.T, w *world, want ...string) {
	t.Helper()
	planner := reconcile.Planner{Clouds: reconcile.NewClouds(nil, account.Policy{}, nil)}
	predicted := handback.Plan(t.Context(), planner, w.Scene)
	var found []string
	for _, change := range predicted.Changes {
		found = append(found, change.String())
	}
	for _, problem := range slices.Concat(predicted.Problems, predicted.Warnings) {
		found = append(found, string(problem.Reason)+": "+problem.Error())
	}
	require.Len(t, found, len(want))
	for i := range want {
		assert.Regexp(t, want[i], found[i])
	}
}

func awsIn(zone string) string { return `"placement":{"availabilityZone":"` + zone + `"}` }

func TestWhatHiveWouldDoOnEveryPlatform(t *testing.T) {
	set := func(w *world, suffix string) *model.MachineSet { return w.Spoke.Sets[pooltest.Prefix+suffix] }
	autoscale := func(w *world, maxOfA, maxOfB int32) {
		w.Autoscale(2, maxOfA+maxOfB)
		w.AddAutoscaler(pooltest.Prefix+"a", pooltest.Prefix+"a", "worker", 1, maxOfA)
		w.AddAutoscaler(pooltest.Prefix+"b", pooltest.Prefix+"b", "worker", 1, maxOfB)
	}
	for name, c := range map[string]struct {
		edit func(*world)
		want []string
	}{
		"nothing":              {func(*world) {}, nil},
		"a remainder in front": {func(w *world) { w.Scale(3); set(w, "a").Replicas = 2 }, nil},
		"a remainder behind": {func(w *world) {
			w.Scale(3)
			set(w, "b").Replicas = 2
		}, []string{`-a \(replicas 1 -> 2`, `-b \(replicas 2 -> 1`}},
		"no size": {
			func(w *world) { w.Pool.Spec.Replicas = nil }, []string{`1 -> 0.*neither`, `1 -> 0`},
		},
		"load within the bounds": {func(w *world) { autoscale(w, 3, 2); set(w, "a").Replicas = 3 }, nil},
		"bounds behind": {func(w *world) {
			autoscale(w, 2, 3)
			set(w, "b").Replicas = 3
		}, []string{`maxReplicas 2 -> 3`, `\(replicas 3 -> 2`, `maxReplicas 3 -> 2`}},
		"an autoscaler is left": {func(w *world) {
			autoscale(w, 1, 1)
			w.Scale(2)
		}, []string{`HiveWouldDelete.*Autoscaler`, `HiveWouldDelete.*Autoscaler`}},
		"a label is yet to arrive": {func(w *world) {
			w.Pool.Spec.Labels = map[string]string{"x": "y"}
		}, []string{`nodeLabels\[x\]`, `nodeLabels\[x\]`}},
		"override": {
			func(w *world) { w.Pool.Annotations[annotations.Override] = "true" }, []string{`overwrites`, `overwrites`},
		},
		"a surge": {
			func(w *world) {
				set(w, "a").Replicas = 2
				set(w, "a").Annotations[annotations.Surge] = "1"
			}, []string{`2 -> 1.*rollout`},
		},
		"an avoided zone": {func(w *world) {
			w.Cluster.Annotations = map[string]string{annotations.AvoidZones: "a"}
			w.Scale(1)
			set(w, "a").Replicas = 0
		}, []string{`0 -> 1.*avoid-zones`, `1 -> 0`, `HiveIgnores.*avoid-zones`}},
		"a clone": {
			func(w *world) { w.AddOwned(pooltest.Prefix+"b2", 2, set(w, "b").ProviderSpec) },
			[]string{`HiveWouldDelete.*-b2 and its 2 Machines.*remove its label`},
		},
		"a clone that sorts first": {
			func(w *world) { w.AddOwned(pooltest.Infra+"-gpu", 1, set(w, "b").ProviderSpec) },
			[]string{`HiveWouldDelete.*-b and.*Remove the label .* from demo-x1-gpu`},
		},
		"a dropped zone": {func(w *world) {
			w.Pool.Spec.Platform.AWS.Zones = []string{"a"}
			w.Scale(1)
		}, []string{`HiveWouldDelete.*-b and`}},
		"an added zone": {func(w *world) {
			w.Pool.Spec.Platform.AWS.Zones = []string{"a", "b", "c"}
		}, []string{`Create MachineSet .*-c`}},
		"a zone twice": {func(w *world) {
			w.Pool.Spec.Platform.AWS.Zones = []string{"a", "b", "a"}
		}, []string{`HiveWouldRefuse.*each zone once`}},
		"a missing label": {func(w *world) {
			delete(set(w, "b").Labels, model.LabelPool)
		}, []string{`HiveWouldRefuse.*without the pool's label`}},
		"no master": {func(w *world) {
			w.Remove(w.Spoke.Machines.Select((*model.Machine).IsControlPlane)[0])
		}, []string{`HiveWouldRefuse.*master`}},
		"a second owner": {
			func(w *world) { w.OtherOwners = []string{"other/pool"} }, []string{`ManagedElsewhere.*other/pool`},
		},
		"a released Machine": {func(w *world) {
			m := w.Launch(set(w, "a"))
			m.Set, m.Released = "", &annotations.ReleaseRecord{Pool: "worker", Set: pooltest.Prefix + "a"}
		}, []string{`WorkUnfinished.*released Machine`}},
		"scale-down held off": {func(w *world) {
			set(w, "a").Annotations[annotations.ScaleDownWas] = "5m"
		}, []string{`WorkUnfinished.*scale-down`}},
		"a fallback type": {func(w *world) {
			set(w, "a").Annotations[annotations.Fallback] = "{}"
		}, []string{`WorkUnfinished.*fallback`}},
		"Orphan": {func(w *world) {
			w.Pool.Annotations[annotations.DeletionPolicy] = "Orphan"
		}, []string{`HiveIgnores.*always deletes`}},
		"Orphan under way": {func(w *world) {
			w.Pool.Annotations[annotations.DeletionPolicy], w.Pool.DeletionTimestamp = "Orphan", new(metav1.Now())
		}, []string{`HiveWouldDelete.*Orphan`, `HiveWouldDelete.*Orphan`}},
		"subnets without zones": {func(w *world) {
			w.Pool.Spec.Platform.AWS.Zones, w.Pool.Spec.Platform.AWS.Subnets = nil, []string{"subnet-1"}
		}, []string{`HiveWouldRefuse.*WrongNumberOfSubnets.*override-machinepool-platform`}},
		"an extra group without subnets": {func(w *world) {
			w.Pool.Annotations[annotations.ExtraSecurityGroup] = "x"
		}, []string{`HiveWouldRefuse.*needs subnets`}},
		"no zones and no EC2": {
			func(w *world) { w.Pool.Spec.Platform.AWS.Zones = nil }, []string{`CloudLookupFailed`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "aws", `"zones":["a","b"],"type":"m6i.large","rootVolume":{"type":"gp3"}`, `"region":"r"`,
				"a", awsIn("a"), "b", awsIn("b"))
			c.edit(w)
			assertPrediction(t, w, c.want...)
		})
	}
}

func TestHowHiveMatchesSetsOnEachPlatform(t *testing.T) {
	const (
		azure   = `"type":"D4","osDisk":{"diskSizeGB":128},"zones":["2","1"]`
		nutanix = `"cpus":1,"coresPerSocket":1,"memoryMiB":4096,"failureDomains":["x","y"]`
		vsphere = `"cpus":1,"coresPerSocket":1,"memoryMB":4096,"osDisk":{"diskSizeGB":20}`
	)
	domain := func(name string) string {
		return `{"name":"` + name + `","server":"s","topology":{"datacenter":"dc","computeCluster":"/dc/host/` +
			name + `","datastore":"/dc/datastore/` + name + `"}}`
	}
	domains := `"infrastructure":{"failureDomains":[` + domain("x") + "," + domain("y") + `]}`
	workspace := func(name, resourcePool string) string {
		return `"workspace":{"server":"s","datacenter":"dc","datastore":"/dc/datastore/` +
			name + `","resourcePool":"` + resourcePool + `"}`
	}
	azureSets := []string{"east1", `"zone":"1","subnet":"own"`, "east2", `"zone":"2","subnet":"own"`}
	nutanixSets := []string{"0", `"failureDomain":{"name":"y"}`, "1", `"failureDomain":{"name":"x"}`}
	for name, c := range map[string]struct {
		platform, fields, cluster string
		sets                      []string
		replicas                  int64
		want                      []string
	}{
		"Azure sorts zones": {"azure", azure + `,"computeSubnet":"own"`, `"region":"east"`, azureSets, 3, []string{
			`east1 \(replicas 1 -> 2`,
		}},
		"Azure omits a subnet": {"azure", azure, `"region":"east"`, azureSets, 2, []string{
			`HiveWouldRefuse.*east1.*computeSubnet`, `HiveWouldRefuse.*east2`,
		}},
		"GCP without zones": {
			"gcp", `"type":"n2"`, ``, []string{"b", `"zone":"east-b"`}, 1, []string{`ZonesAssumed`},
		},
		"GCP, an unlisted zone": {"gcp", `"type":"n2","zones":["east-c"]`, ``, []string{
			"b", `"zone":"east-b"`,
		}, 1, []string{`Create.*worker-c`, `HiveWouldDelete.*worker-b`}},
		"IBM Cloud": {"ibmcloud", `"zones":["south-1"]`, ``, []string{"1", `"zone":"south-1"`}, 1, nil},
		"OpenStack": {"openstack", `"flavor":"m1"`, ``, []string{"0", ``}, 1, nil},
		"OpenStack in zones": {"openstack", `"flavor":"m1"`, ``, []string{
			"0", `"availabilityZone":"x"`,
		}, 1, []string{`HiveWouldRefuse.*in no zone`}},
		"Nutanix":               {"nutanix", nutanix, ``, nutanixSets, 2, nil},
		"Nutanix, a share of 0": {"nutanix", nutanix, ``, nutanixSets, 1, []string{`HiveWouldDelete.*worker-0`}},
		"vSphere": {"vsphere", vsphere, domains, []string{
			"0", workspace("x", "/dc/host/x/Resources"), "1", workspace("y", "/dc/host/y/Resources"),
		}, 2, nil},
		"vSphere, its own resource pool": {
			"vsphere", vsphere + `,"resourcePool":"/own"`, domains,
			[]string{"0", workspace("x", "/own"), "1", workspace("y", "/own")}, 2,
			[]string{`HiveWouldRefuse.*resourcePool`, `HiveWouldDelete.*worker-1.*resourcePool`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.platform, c.fields, c.cluster, c.sets...)
			w.Scale(c.replicas)
			assertPrediction(t, w, c.want...)
		})
	}
}
