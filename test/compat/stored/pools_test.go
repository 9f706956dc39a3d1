package stored_test

import (
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

const (
	setName    = "released-q4w8z-worker-us-west-2a"
	surge      = "poolkeeper.io/surge"
	deleteMark = "machine.openshift.io/delete-machine"
)

// install makes the fixtures' cluster. AWS refuses it, so the stored subnet label and annotation have to suffice.
func install(t *testing.T) *lab.Lab {
	l := shared.Use(t)
	cluster, err := l.InstallAWS(t.Context(),
		lab.AWSOptions{Name: "released", Zones: []string{lab.ZoneA}, NoWorkers: true})
	require.NoError(t, err)
	l.AWS.SetFault(cluster.AccessKey, fakeaws.AuthFailure)
	return l
}

func storedPool(t *testing.T, c require.TestingT) *hivev1.MachinePool {
	var pool hivev1.MachinePool
	require.NoError(c,
		shared.Hub.Client.Get(t.Context(), client.ObjectKey{Namespace: "released", Name: "released-worker"}, &pool))
	return &pool
}

func storedSet(t *testing.T, c require.TestingT) *machinev1.MachineSet {
	var set machinev1.MachineSet
	require.NoError(c,
		shared.Spoke.Client.Get(t.Context(), client.ObjectKey{Namespace: lab.MachineNamespace, Name: setName}, &set))
	return &set
}

func verdict(pool *hivev1.MachinePool, conditionType string) string {
	condition := hivev1.FindCondition(pool.Status.Conditions, conditionType)
	return string(condition.Status) + " " + condition.Reason
}

// The release had surged by one, seen the replacement join, and marked an old Machine.
// It had yet to lower the replicas.
func TestARolloutGoesOnFromWhereTheReleaseStopped(t *testing.T) {
	l, fixtures := install(t), newRestorer()
	fixtures.restore(t, l.Spoke.Server, "rollout-machines.yaml")
	// The set must find its Machines, or it would make others.
	lab.Eventually(t, func(c *assert.CollectT) {
		machines, err := l.Spoke.Workers(t.Context())
		require.NoError(c, err)
		for _, machine := range machines {
			assert.NotNil(c, machine.Status.NodeRef)
		}
	})
	fixtures.restore(t, l.Spoke.Server, "rollout-set.yaml")
	fixtures.restore(t, l.Hub, "rollout-pool.yaml")
	require.NoError(t, l.Spoke.AwaitWorkers(t.Context(), 3))
	var unmarked []string
	machines, err := l.Spoke.Workers(t.Context())
	require.NoError(t, err)
	for _, machine := range machines {
		if machine.Annotations[deleteMark] == "" {
			unmarked = append(unmarked, machine.Name)
		}
	}
	require.Len(t, unmarked, 2)

	l.Spoke.Cloud.Hold("")
	hadTemplates := templates(t)
	launch(t, "run")
	lab.Eventually(t, func(c *assert.CollectT) {
		machines, err := l.Spoke.Workers(t.Context())
		require.NoError(c, err)
		var running []string
		for _, machine := range machines {
			if machine.Status.NodeRef != nil {
				running = append(running, machine.Name)
			}
		}
		assert.ElementsMatch(c, unmarked, running, "only the marked Machine has gone")
		assert.Len(c, machines, 3, "the next replacement is on its way")
		assert.Equal(c, "True RollingOut", verdict(storedPool(t, c), "Progressing"))
	})

	l.Spoke.Cloud.Reset()
	lab.Eventually(t, func(c *assert.CollectT) {
		pool, set := storedPool(t, c), storedSet(t, c)
		assert.Equal(c, "True UpToDate", verdict(pool, "UpToDate"))
		assert.Equal(c, "True NodesReady", verdict(pool, "Ready"))
		assert.EqualValues(c, 2, *set.Spec.Replicas)
		assert.NotContains(c, set.Annotations, surge)
	})
	assert.Equal(t, hadTemplates, templates(t))
}

// Only the start of Progressing's message tells a pool that rises from zero from one that has lost all its Nodes.
func TestAPoolThatWasRisingFromZeroStaysReady(t *testing.T) {
	l, fixtures := install(t), newRestorer()
	l.Spoke.Cloud.Hold("")
	fixtures.restore(t, l.Spoke.Server, "rising-set.yaml")
	fixtures.restore(t, l.Hub, "rising-pool.yaml")
	before := storedPool(t, t)
	require.NoError(t, l.Hub.Client.Patch(t.Context(), before,
		client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":3}}`))))

	hadTemplates := templates(t)
	launch(t, "run")
	lab.Eventually(t, func(c *assert.CollectT) { assert.EqualValues(c, 3, storedPool(t, c).Status.Replicas) })
	assert.Equal(t, hadTemplates, templates(t))
	after := storedPool(t, t)
	for _, want := range before.Status.Conditions {
		assert.Equal(t, verdict(before, want.Type), verdict(after, want.Type), want.Type)
		assert.Equal(t, want.LastTransitionTime, hivev1.FindCondition(after.Status.Conditions, want.Type).
			LastTransitionTime, want.Type)
	}
	assert.EqualValues(t, "True", hivev1.FindCondition(after.Status.Conditions, "ScalingFromZero").
		Status, "a condition now says so")
}

// During an upgrade, old and new replicas of a shard have to stand for the same Lease.
func TestAConfigFileMeansWhatItDid(t *testing.T) {
	l := shared.Use(t)
	require.NoError(t, l.Hub.EnsureNamespace(t.Context(), "leases"))
	run := launch(t, "run", "--config", "test/compat/stored/testdata/config.yaml")
	require.NoError(t, run.AwaitReady(t.Context()))

	lab.Eventually(t, func(c *assert.CollectT) {
		var lease coordinationv1.Lease
		require.NoError(c,
			l.Hub.Client.Get(t.Context(), client.ObjectKey{Namespace: "leases", Name: "poolkeeper-29e1fa6cc7"}, &lease))
		assert.EqualValues(c, 45, *lease.Spec.LeaseDurationSeconds)
	})
	assert.Contains(t, run.Log(), `"msg":"Ready"`)
}
