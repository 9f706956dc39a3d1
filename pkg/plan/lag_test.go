package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

func TestAShrinkThatIsStillUnansweredIsNotDeepened(t *testing.T) {
	for name, tc := range map[string]struct {
		replicas int64
		want     int32
	}{
		"while the pool needs the ready Machine that may go": {2, 1},
		"unless the pool can do without it":                  {1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newRunning(t, 1, 1)
			w.Launch(w.set("a")) // It was asked for a moment ago, and the set has yet to choose between its two.
			w.Pool.Annotations[annotations.AvoidZones] = "a"
			w.Scale(tc.replicas)

			w.pass()
			assert.Equal(t, tc.want, w.set("a").Replicas)
		})
	}
}

func TestAReplicaWhoseMachineDoesNotShowYetIsFreeUnlessTheOldestGoesFirst(t *testing.T) {
	for name, tc := range map[string]struct {
		oldestFirst bool
		replicas    int64
		want        int32
	}{
		"by default":                   {false, 1, 1},
		"under Oldest":                 {true, 1, 2},
		"under Oldest, at a size of 0": {true, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newRunning(t, 1)
			w.set("a").Replicas, w.set("a").OldestFirst = 2, tc.oldestFirst
			w.Scale(tc.replicas)

			w.pass()
			assert.Equal(t, sizes{"a": tc.want}, w.Sizes())
		})
	}
}

func TestASetThatCannotBeAdoptedLendsNoReadyMachines(t *testing.T) {
	w := newRunning(t, 1, 1)
	delete(w.set("a").Labels, model.LabelPool)
	w.set("a").ClusterAPI = true
	w.Scale(1)

	w.pass()
	assert.EqualValues(t, 1, w.set("b").Replicas)
}

func TestAShrinkThatCountsOnAnAdoptionComesAfterIt(t *testing.T) {
	w := newRunning(t, 2, 1)
	delete(w.set("b").Labels, model.LabelPool)
	w.Scale(2)

	stages := map[model.Verb]model.Stage{}
	for _, change := range w.plan().Changes {
		stages[change.Verb] = change.Stage
	}
	assert.Equal(t, map[model.Verb]model.Stage{model.Adopt: model.StageSets, model.Update: model.StageRetire}, stages)
}

func TestAMoveThatTheAutoscalerHasUndoneSaysHowToGoOn(t *testing.T) {
	w := newRunning(t, 2, 2)
	w.Autoscale(1, 6)
	w.pass()
	w.Pool.Annotations[annotations.AvoidZones] = "a"
	w.pass()
	assert.NotContains(t, w.Message(model.Progressing), "raise minReplicas")

	w.set("b").Replicas = 2
	w.pass()
	assert.Equal(t, sizes{"a": 2, "b": 2}, w.Sizes())
	assert.Contains(t, w.Message(model.Progressing), "raise minReplicas")

	w.Autoscale(4, 6)
	w.converge(4)
	assert.Equal(t, sizes{"a": 0, "b": 4}, w.Sizes())
}
