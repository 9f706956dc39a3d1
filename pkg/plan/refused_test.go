package plan_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

func TestASetThatRefusesToShrinkDoesNotMakeTheOthersGrowAgain(t *testing.T) {
	w := newRunning(t, 1, 1)
	w.Autoscale(1, 30)
	w.pass()
	w.Pool.Annotations[annotations.AvoidZones] = "a"
	w.pass()
	for range 4 {
		w.Populate()
		w.Spoke = w.Spoke.After(slices.DeleteFunc(w.plan().Changes, func(c model.Change) bool {
			return c.Serves == prefix+"a"
		}))
		delete(w.set("a").Annotations, annotations.Rebalance) // It never took a write.
	}
	assert.Equal(t, sizes{"a": 1, "b": 2}, w.Sizes())
}

func TestANodeFollowsItsMachineAlsoUnderClusterAPI(t *testing.T) {
	w := newRunning(t, 1)
	w.Pool.Annotations[annotations.SyncMachines], w.Pool.Spec.Labels = "true", labels{"team": "sre"}
	m := w.Spoke.MachinesOf(prefix + "a")[0]
	m.ClusterAPI, m.NodeLabels = true, labels{"team": "sre"}

	w.pass()
	assert.Equal(t, "sre", w.Spoke.Nodes[m.Node].NodeLabels["team"])
}
