package stored_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/day0"
)

func installAWS(t *testing.T, zones ...string) *lab.AWSCluster {
	cluster, err := shared.Use(t).InstallAWS(t.Context(),
		lab.AWSOptions{Name: "released", Zones: zones, NoWorkers: true})
	require.NoError(t, err)
	return cluster
}

func installOpenStack(t *testing.T) {
	cloud, cluster := day0.OpenStack(), shared.Use(t).NewCluster("released", nil)
	require.NoError(t, cluster.Install(t.Context(), lab.Installation{
		Platform: cloud.Cluster, PlatformSpec: cloud.Infrastructure,
		PlatformStatus: configv1.PlatformStatus{Type: cloud.Infrastructure.Type},
		Master: &runtime.Unknown{
			Raw: []byte(cloud.Master(cluster.InfraID, cloud.Zones[0])), ContentType: runtime.ContentTypeJSON,
		},
	}))
}

// workers includes a Machine that has been released from its set.
func workers(t *testing.T, c require.TestingT) []machinev1.Machine {
	var list machinev1.MachineList
	require.NoError(c, shared.Spoke.Client.List(t.Context(), &list,
		client.MatchingLabels{"machine.openshift.io/cluster-api-machine-role": "worker"}))
	return list.Items
}

// templates has each set's, by its name.
func templates(t *testing.T) map[string]machinev1.MachineTemplateSpec {
	sets, err := shared.Spoke.MachineSets(t.Context())
	require.NoError(t, err)
	byName := map[string]machinev1.MachineTemplateSpec{}
	for _, set := range sets {
		byName[set.Name] = set.Spec.Template
	}
	return byName
}

// staying names the workers that are not being deleted.
func staying(t *testing.T) (names []string) {
	for _, machine := range workers(t, t) {
		if machine.DeletionTimestamp == nil {
			names = append(names, machine.Name)
		}
	}
	return names
}

// restoreFolder brings back a pool and its spoke. The Machines that had no Node get none until the Cloud is Reset.
func restoreFolder(t *testing.T, folder string) {
	fixtures := newRestorer()
	fixtures.restore(t, shared.Spoke.Server, folder+"/machines.yaml")
	lab.Eventually(t, func(c *assert.CollectT) {
		for _, machine := range workers(t, c) {
			assert.Equal(c, new(machinev1.PhaseRunning), machine.Status.Phase)
		}
	})
	// A rollout's record tells the Machines from before it by their age, which cannot be restored.
	fixtures["MACHINES_MADE"] = time.Now().UTC().Format(time.RFC3339)
	shared.Spoke.Cloud.Hold("")
	if _, err := os.Stat(filepath.Join("testdata", folder, "joining.yaml")); err == nil {
		fixtures.restore(t, shared.Spoke.Server, folder+"/joining.yaml")
	}
	fixtures.restore(t, shared.Spoke.Server, folder+"/sets.yaml")
	lab.Eventually(t, func(c *assert.CollectT) {
		machines, err := shared.Spoke.Workers(t.Context())
		require.NoError(c, err)
		for _, machine := range machines {
			assert.NotNil(c, metav1.GetControllerOf(&machine), "its set has yet to adopt %s", machine.Name)
		}
	})
	fixtures.restore(t, shared.Hub, folder+"/pool.yaml")
}

// awaitWholePass relies on a pass beginning with a copy of this annotation, and only after the one before has ended.
func awaitWholePass(t *testing.T) {
	const logFields = "hive.openshift.io/additional-log-fields"
	deployment := &hivev1.ClusterDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: "released", Name: "released"}}
	for range 2 {
		fields := fmt.Sprintf(`{"round":%q}`, rand.Text())
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, logFields, fields)
		require.NoError(t,
			shared.Hub.Client.Patch(t.Context(), deployment, client.RawPatch(types.MergePatchType, patch)))
		lab.Eventually(t, func(c *assert.CollectT) { assert.Equal(c, fields, storedPool(t, c).Annotations[logFields]) })
	}
}

// opensAsItIs restores a folder and starts the controller, which must leave the templates, sizes and Machines alone.
func opensAsItIs(t *testing.T, folder string) {
	restoreFolder(t, folder)
	hadTemplates, hadMachines, had := templates(t), staying(t), storedPool(t, t)
	// Only a pass that has seen the spoke, and got its answers from the cloud, brings these back.
	blank := had.DeepCopy()
	blank.Status.MachineSets = nil
	require.NoError(t, shared.Hub.Client.Status().Update(t.Context(), blank))

	launch(t, "run")
	lab.Eventually(t, func(c *assert.CollectT) {
		assert.ElementsMatch(c, had.Status.MachineSets, storedPool(t, c).Status.MachineSets)
	})
	awaitWholePass(t)

	assert.Equal(t, hadTemplates, templates(t))
	assert.Equal(t, hadMachines, staying(t))
	for _, want := range had.Status.Conditions {
		assert.Equal(t, verdict(had, want.Type), verdict(storedPool(t, t), want.Type), want.Type)
	}
}

func awaitVerdict(t *testing.T, conditionType, want string) {
	t.Helper()
	lab.Eventually(t, func(c *assert.CollectT) { assert.Equal(c, want, verdict(storedPool(t, c), conditionType)) })
}

// The autoscaler had removed the failed replacement, so only the record and its digest tell of the halt.
func TestAHaltedRolloutStaysHalted(t *testing.T) {
	installAWS(t, lab.ZoneA)
	opensAsItIs(t, "halted")
	assert.Equal(t, "False RolloutHalted", verdict(storedPool(t, t), "Progressing"))
}

func TestAReleasedMachineGoesOnceItsReplacementHasJoined(t *testing.T) {
	installAWS(t, lab.ZoneA)
	opensAsItIs(t, "released")
	before := staying(t)
	require.Len(t, before, 2)

	shared.Spoke.Cloud.Reset()
	awaitVerdict(t, "UpToDate", "True UpToDate")
	lab.Eventually(t, func(c *assert.CollectT) {
		machines := workers(t, c)
		require.Len(c, machines, 1)
		assert.Contains(c, before, machines[0].Name)
		assert.NotContains(c, machines[0].Annotations, "poolkeeper.io/released")
	})
}

// The pool has the override annotation and max-surge, so only the record keeps the set from its own type.
func TestASetStaysOnItsFallbackType(t *testing.T) {
	installAWS(t, lab.ZoneA)
	opensAsItIs(t, "fallback")
	assert.Equal(t, "True ZoneLacksCapacity", verdict(storedPool(t, t), "FallbackInUse"))
}

func TestARebalanceEndsOnceTheOtherZoneHasItsNode(t *testing.T) {
	installAWS(t, lab.ZoneA, lab.ZoneB)
	opensAsItIs(t, "rebalance")
	before := staying(t)
	require.Len(t, before, 3)

	shared.Spoke.Cloud.Reset()
	require.NoError(t, shared.Spoke.AwaitWorkers(t.Context(), 2))
	awaitVerdict(t, "Progressing", "False Steady")
	assert.Zero(t, *storedSet(t, t).Spec.Replicas)
	assert.Subset(t, before, staying(t))
}

func TestAPoolWithoutZonesKeepsItsSets(t *testing.T) {
	installOpenStack(t)
	opensAsItIs(t, "pool-sets")
}

func TestASetThatWasDeletedDuringTheUpgradeComesBackInItsZone(t *testing.T) {
	installOpenStack(t)
	restoreFolder(t, "pool-sets")
	set := &machinev1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: lab.MachineNamespace, Name: "released-q4w8z-worker-1"},
	}
	require.NoError(t, shared.Spoke.Client.Delete(t.Context(), set))

	launch(t, "run")
	lab.Eventually(t, func(c *assert.CollectT) {
		assert.NoError(c, shared.Spoke.Client.Get(t.Context(), client.ObjectKeyFromObject(set), set))
	})
	var spec struct{ AvailabilityZone string }
	require.NoError(t, json.Unmarshal(set.Spec.Template.Spec.ProviderSpec.Value.Raw, &spec))
	assert.Equal(t, "az-b", spec.AvailabilityZone)
}
