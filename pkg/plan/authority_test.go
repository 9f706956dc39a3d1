package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func TestSetOfAnotherPoolOnThisHubIsOutOfReach(t *testing.T) {
	w := newRunning(t, 1, 1)
	w.AddAutoscaler(prefix+"b", prefix+"b", "worker", 1, 2)
	w.set("a").Annotations[annotations.Owner], w.set("b").
		Annotations[annotations.Owner] = "twin/demo-worker", "twin/demo-worker"
	w.OtherOwners, w.spec.Zones = []string{"twin/demo-worker"}, []string{"a"}

	assert.Empty(t, w.pass().Changes)
	assert.Equal(t, "False/ManagedElsewhere", w.Condition(model.Synced))
	assert.Contains(t, w.Message(model.Synced), "twin/demo-worker")
	assert.Equal(t, plan.Plan{}, plan.Removal(w.Scene), "the pool goes, and takes nothing along")

	w.OtherOwners = nil
	w.pass()
	assert.Equal(t, "tenant/demo-worker", w.set("a").Annotations[annotations.Owner],
		"an owner that is not on this hub is replaced")
}

func TestSetOfClusterAPIHoldsThePoolsDeletionUnlessOrphaned(t *testing.T) {
	w := newRunning(t, 1, 1)
	w.set("a").ClusterAPI = true
	planned := plan.Removal(w.Scene)
	assert.Equal(t, []string{"Delete MachineSet b"}, pooltest.Changes(planned))
	assert.Equal(t, []problem.Reason{problem.ManagedElsewhere}, pooltest.Reasons(planned.Problems))

	w.Pool.Annotations[annotations.DeletionPolicy] = "Orphan"
	assert.Empty(t, plan.Removal(w.Scene).Problems)
}

func TestMachineOfClusterAPIIsNotWrittenTo(t *testing.T) {
	w := newRunning(t, 2)
	w.Machine(prefix + "a-m0001").ClusterAPI = true
	w.Pool.Annotations[annotations.SyncMachines], w.Pool.Spec.Labels = "true", labels{"tier": "batch"}
	assert.Equal(t, []string{"Update Machine a-m0002", "Update MachineSet a", "Update Node a-m0002"},
		pooltest.Changes(w.pass()))
	assert.Equal(t, "False/ManagedElsewhere", w.Condition(model.Synced))
}

func TestUndecodableObjectPutsOnlyItsOwnPoolInDoubt(t *testing.T) {
	for name, tc := range map[string]struct {
		object model.Undecodable
		own    bool
	}{
		"a foreign set":     {model.Undecodable{Kind: model.KindMachineSet, Name: "x", Pool: "infra"}, false},
		"a foreign Machine": {model.Undecodable{Kind: model.KindMachine, Name: "x", Set: "other"}, false},
		"its set":           {model.Undecodable{Kind: model.KindMachineSet, Name: "x", Pool: "worker"}, true},
		"its Machine":       {model.Undecodable{Kind: model.KindMachine, Name: "x", Set: prefix + "a"}, true},
		"its Node":          {model.Undecodable{Kind: model.KindNode, Name: prefix + "a-m0001"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newRunning(t, 1)
			tc.object.Why = "spec.taints[0].timeAdded is no time"
			w.Spoke.Undecodable, w.spec.Zones = []model.Undecodable{tc.object}, []string{"a", "b"}
			w.Scale(4)
			w.pass()
			if tc.own {
				assert.Equal(t, sizes{"a": 2}, w.Sizes())
				assert.Equal(t, "False/MachineSetSyncFailed", w.Condition(model.Synced))
				assert.Contains(t, w.Message(model.Synced), "timeAdded")
			} else {
				assert.Equal(t, sizes{"a": 2, "b": 2}, w.Sizes())
			}
		})
	}
}

func TestPreflightStopsOneChangeAndNoScaling(t *testing.T) {
	for synced, verdict := range map[string]model.Preflight{
		"False/NotInAnyTable": {Problem: problem.New("NotInAnyTable", "No.")},
		"Unknown/Initialized": {Pending: true},
	} {
		t.Run(synced, func(t *testing.T) {
			w := newWorld(t, 1)
			w.preflight = func(model.Placement, model.ProviderSpec, model.ProviderSpec) model.Preflight {
				return verdict
			}
			w.Pool.Annotations[annotations.Override] = "true"
			w.spec.InstanceType = "large"
			w.spec.Zones = []string{"a", "b"}
			w.Scale(4)
			w.pass()
			assert.Equal(t, sizes{"a": 2}, w.Sizes())
			assert.Equal(t, "small", w.decode(w.set("a").ProviderSpec).Type)
			assert.Equal(t, synced, w.Condition(model.Synced))
			assert.Equal(t, "False/ProviderSpecDiffers", w.Condition(model.UpToDate))
		})
	}
}

func TestSetThatIsLeftAloneIsNotUpToDate(t *testing.T) {
	w := newWorld(t, 0, 0)
	w.Pool.Annotations[annotations.Override], w.spec.InstanceType, w.faulty = "true", "large", []string{"b"}
	w.pass()
	assert.Equal(t, "False/ProviderSpecDiffers", w.Condition(model.UpToDate))
	assert.Contains(t, w.Message(model.UpToDate), prefix+"b")
}

func TestLayoutThatNamesAZoneTwiceIsInDoubt(t *testing.T) {
	w := newWorld(t, 1, 1)
	w.spec.Zones = []string{"a", "a"}
	assert.Empty(t, pooltest.Sets(w.pass(), model.Create, model.Delete))
	assert.Equal(t, "False/MachineSetGenerationFailed", w.Condition(model.MachineSetsGenerated))
}

func TestSetThatCannotBeAdoptedIsNotComparedWithThePool(t *testing.T) {
	w := newRunning(t, 1)
	delete(w.set("a").Labels, model.LabelPool)
	w.AddAutoscaler("theirs", prefix+"a", "", 1, 2)
	w.spec.InstanceType = "large"
	assert.Empty(t, w.pass().Drift.Differences, "its changes wake no pool")
}
