package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func TestSwitchingToAndFromAutoscaling(t *testing.T) {
	w := newWorld(t, 0, 2, 9)
	w.Spoke.LacksClusterAutoscaler = true
	w.Autoscale(4, 11)

	assert.Equal(t, []string{
		"Update MachineSet a", "Update MachineSet b",
		"Create MachineAutoscaler a", "Create MachineAutoscaler b", "Create MachineAutoscaler c",
		"Create ClusterAutoscaler default",
		"Update MachineSet c", // It gives up its size only once the others have it.
	}, pooltest.Changes(w.pass()))
	assert.Equal(t, bounds{"a": {Min: 2, Max: 4}, "b": {Min: 1, Max: 4}, "c": {Min: 1, Max: 3}}, w.bounds())
	assert.Equal(t, sizes{"a": 4, "b": 4, "c": 3}, w.Sizes(), "what c gives up goes to the others")
	assert.Equal(t, map[string]string{model.LabelPool: "worker"}, w.Spoke.Autoscalers[prefix+"a"].Labels)

	w.Autoscale(0, 2)
	w.pass()
	assert.Equal(t, bounds{"a": {Max: 1}, "b": {Max: 1}}, w.bounds(), "the spoke refuses a maximum of 0")
	assert.Equal(t, sizes{"a": 1, "b": 1, "c": 0}, w.Sizes())

	w.Scale(3)
	assert.Equal(t, []string{"Delete MachineAutoscaler a", "Delete MachineAutoscaler b", "Update MachineSet c"},
		pooltest.Changes(w.pass()))
}

func TestAutoscalers(t *testing.T) {
	unreadable := func(kind model.Kind) func(*world) {
		return func(w *world) { w.Spoke.Unreadable = map[model.Kind]string{kind: "Forbidden"} }
	}
	const create = "Create MachineAutoscaler a"
	for name, tc := range map[string]struct {
		arrange func(w *world)
		changes []string
		problem []problem.Reason
	}{
		"as Hive left it": {arrange: func(w *world) { w.AddAutoscaler(prefix+"a", prefix+"a", "worker", 1, 3) }},
		"drift is repaired": {
			arrange: func(w *world) { w.AddAutoscaler("renamed", prefix+"a", "worker", 0, 9) },
			changes: []string{"Update MachineAutoscaler renamed"},
		},
		"a second one goes": {
			arrange: func(w *world) {
				w.AddAutoscaler("copy", prefix+"a", "worker", 1, 3)
				w.AddAutoscaler(prefix+"a", prefix+"a", "worker", 1, 3)
			},
			changes: []string{"Delete MachineAutoscaler copy"},
		},
		"only the pool's own goes with its set": {
			arrange: func(w *world) {
				w.AddAutoscaler("ours", prefix+"gone", "worker", 1, 3)
				w.AddAutoscaler("theirs", prefix+"gone", "infra", 1, 3)
			},
			changes: []string{"Delete MachineAutoscaler ours", create},
		},
		"the pool's own leaves a set that is no longer the pool's": {
			arrange: func(w *world) {
				delete(w.AddOwned("detached", 1, "{}").Labels, model.LabelPool)
				w.AddAutoscaler("ours", "detached", "worker", 1, 3)
			},
			changes: []string{"Delete MachineAutoscaler ours", create},
		},
		"its name is taken": {
			arrange: func(w *world) { w.AddAutoscaler(prefix+"a", "other", "", 1, 3) },
			problem: []problem.Reason{problem.AutoscalerSyncFailed},
		},
		"its predecessor is being deleted": {
			arrange: func(w *world) { w.AddAutoscaler(prefix+"a", prefix+"a", "worker", 1, 3).Deleting = true },
			problem: []problem.Reason{problem.AutoscalerSyncFailed},
		},
		"they cannot be listed": {
			arrange: unreadable(model.KindAutoscaler), problem: []problem.Reason{problem.AutoscalerSyncFailed},
		},
		"the cluster's cannot be listed": {
			arrange: unreadable(model.KindClusterAutoscaler), changes: []string{create},
			problem: []problem.Reason{problem.ClusterAutoscalerSyncFailed},
		},
		"a fixed pool needs neither": {
			arrange: func(w *world) {
				unreadable(model.KindAutoscaler)(w)
				w.Spoke.LacksClusterAutoscaler = true
				w.Scale(3)
			},
			changes: []string{"Update MachineSet a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 2)
			w.Autoscale(1, 3)
			tc.arrange(w)
			planned := w.pass()
			assert.Equal(t, tc.changes, pooltest.Changes(planned))
			assert.Equal(t, tc.problem, pooltest.Reasons(planned.Problems))
		})
	}
}

func TestReplacedZoneGoesLastWithItsAutoscaler(t *testing.T) {
	w := newWorld(t, 2, 2)
	w.Autoscale(4, 6)
	w.pass()
	w.spec.Zones = []string{"a", "c"}

	planned := w.pass()

	require.Equal(t, []string{
		"Update MachineSet a", "Create MachineSet c", "Create MachineAutoscaler c", "Delete MachineSet b",
		"Delete MachineAutoscaler b",
	}, pooltest.Changes(planned))
	assert.Equal(t, model.StageRetire, planned.Changes[3].Stage)
	assert.Equal(t, "Delete MachineSet demo-x1-worker-b (2 Machines): the pool no longer lists b.",
		planned.Changes[3].String())
	assert.Equal(t, plan.Bounds{Min: 2, Max: 3}, w.bounds()["c"])
	assert.EqualValues(t, 2, w.set("c").Replicas)
}

func TestASetWhoseAutoscalerCannotBeSeenIsLeftAlone(t *testing.T) {
	for name, arrange := range map[string]func(w *world){
		"not resized": func(w *world) { w.Scale(4) },
		"not clamped": func(w *world) { w.Autoscale(2, 4) },
		"not deleted": func(w *world) { w.Scale(2); w.spec.Zones = []string{"a"} },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 2, 20)
			w.set("b").Annotations["autoscaling.openshift.io/machineautoscaler"] = "openshift-machine-api/theirs"
			w.Spoke.Unreadable = map[model.Kind]string{model.KindAutoscaler: "Forbidden"}
			arrange(w)

			assert.Empty(t, w.pass().Changes)
			assert.Equal(t, "False/MachineAutoscalerSyncFailed", w.Condition(model.Synced))
		})
	}
}

func TestAFaultStandsWhileTheClusterAutoscalerIsAwaited(t *testing.T) {
	w := newWorld(t, 2)
	w.Autoscale(1, 3)
	w.Spoke.Unreadable = map[model.Kind]string{model.KindClusterAutoscaler: "Forbidden"}
	w.pass()

	w.Spoke.Unreadable, w.Spoke.AwaitsClusterAutoscaler = nil, true
	w.pass()
	assert.Equal(t, "False/ClusterAutoscalerSyncFailed", w.Condition(model.Synced))

	w.Scale(2)
	w.pass()
	assert.Equal(t, "True/SyncSucceeded", w.Condition(model.Synced), "a fixed pool awaits none")
}
