package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func (w *world) ofType(name string) func(*model.Machine) bool {
	return func(m *model.Machine) bool { return w.decode(m.ProviderSpec).Type == name }
}

func TestInterruptedMachineOutsideItsSetIsDeletedAtOnce(t *testing.T) {
	for name, makePlan := range map[string]func(*world) plan.Plan{
		"in a rollout":      (*world).plan,
		"in doubt":          func(w *world) plan.Plan { w.doubt = true; return w.plan() },
		"under a brake":     func(w *world) plan.Plan { w.Pool.Annotations[misspelt] = ""; return w.plan() },
		"in a dropped zone": func(w *world) plan.Plan { w.spec.Zones = []string{"b"}; return w.plan() },
		"in a refused pool": func(w *world) plan.Plan {
			w.Scale(-1)
			return plan.Refuse(w.Scene, plan.Check(w.Pool, w.Cluster))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newReleased(t)
			released := w.machines(isFinalized)[0]
			w.Spoke.Nodes[released.Node].Terminating = true
			assert.Contains(t, pooltest.Changes(makePlan(w)), "Delete Machine "+released.Name[len(prefix):])
		})
	}
}

func TestStepInADroppedZoneCountsAgainstTheSurge(t *testing.T) {
	w := newReleased(t)
	w.spec.Zones = []string{"b"}
	w.set("b").Replicas = 3
	w.followReplicas()
	for _, m := range w.Spoke.MachinesOf(prefix + "b") {
		w.Join(m)
	}
	w.Apply(w.plan())
	assert.Empty(t, w.Spoke.ReleasedFrom(w.set("b")))
}

func TestFailedMachineOfAnEarlierTemplateIsDeletedOnce(t *testing.T) {
	w := newRunning(t, 1)
	w.Pool.Annotations[annotations.Override], w.spec.InstanceType = "true", "lrage"
	w.Scale(2)
	w.pass()
	w.followReplicas()
	failed := w.machines(isJoining)[0]
	fail(failed)
	assert.Empty(t, w.pass().Changes, "its successor would fail too")

	w.spec.InstanceType = "large"
	assert.Equal(t, []string{"Update MachineSet a"}, pooltest.Changes(w.Apply(w.plan())))
	assert.Contains(t, pooltest.Changes(w.Apply(w.plan())), "Delete Machine "+failed.Name[len(prefix):])
	assert.Equal(t, 1, w.ready(), "the outdated one that runs stays")

	// A webhook makes the successor differ from its template.
	w.Remove(failed)
	w.Now = w.Now.Add(time.Minute)
	successor := w.Launch(w.set("a"))
	successor.ProviderSpec = failed.ProviderSpec
	fail(successor)
	assert.Empty(t, w.pass().Changes)
}

func TestShrinkTakesAnExpendableMachineInWhicheverZone(t *testing.T) {
	for name, spoil := range map[string]func(*world, *model.Machine){
		"marked":       func(_ *world, m *model.Machine) { m.MarkedByOther = true },
		"failed":       func(_ *world, m *model.Machine) { fail(m) },
		"not ready":    func(w *world, m *model.Machine) { w.Spoke.Nodes[m.Node].Ready = false },
		"without Node": func(w *world, m *model.Machine) { delete(w.Spoke.Nodes, m.Node) },
	} {
		for _, zone := range []string{"a", "b", "c"} {
			t.Run(name+" in "+zone, func(t *testing.T) {
				w := newRunning(t, 2, 2, 2)
				spoilt := w.Spoke.MachinesOf(prefix + zone)[0]
				spoil(w, spoilt)
				assert.Empty(t, w.pass().Changes)

				w.Scale(5)
				w.converge(5)
				assert.Nil(t, w.Machine(spoilt.Name))
				assert.Len(t, w.Spoke.Machines, 5)
			})
		}
	}
}

func TestShrinkStaysEvenWhereverMachinesAreMarked(t *testing.T) {
	w := newRunning(t, 2, 2, 1)
	w.Spoke.MachinesOf(prefix + "c")[0].MarkedByOther = true
	w.Scale(4)
	w.pass()
	assert.Equal(t, sizes{"a": 2, "b": 1, "c": 1}, w.Sizes())
}

func TestFixedSizeMoveWritesOnlyToTheSetsThatItChanges(t *testing.T) {
	w := newRunning(t, 2, 2, 2)
	w.spec.Zones = []string{"a", "b", "d"}
	assert.ElementsMatch(t, []string{"c", "d"}, pooltest.Sets(w.pass(), model.Create, model.Update))
	w.converge(6)
	assert.Equal(t, sizes{"a": 2, "b": 2, "d": 2}, w.Sizes())
}
