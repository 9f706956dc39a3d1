package plan_test

import (
	"cmp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// newRollout is a Ready pool whose type has just been changed.
func newRollout(t require.TestingT, surge int, replicas ...int32) *world {
	w := newWorld(t, replicas...)
	w.pass()
	w.followReplicas()
	w.joinAll()
	w.Now = w.Now.Add(time.Hour)
	w.pass()
	w.Pool.Annotations = labels{annotations.Override: "true", annotations.MaxSurge: strconv.Itoa(surge)}
	w.spec.InstanceType = "large"
	return w
}

// followReplicas does what the MachineSet controller does. Left to choose, it takes the Machine whose loss hurts most.
func (w *world) followReplicas() {
	for _, set := range w.Owned() {
		machines := w.Spoke.MachinesOf(set.Name)
		for range int(set.Replicas) - len(machines) {
			w.Launch(set)
		}
		slices.SortStableFunc(machines, func(a, b *model.Machine) int {
			return cmp.Or(order.TrueFirst(goesFirst(a), goesFirst(b)),
				order.TrueFirst(w.Spoke.IsReady(a), w.Spoke.IsReady(b)), b.Created.Compare(a.Created))
		})
		for _, m := range machines[:max(0, len(machines)-int(set.Replicas))] {
			w.delete(m)
		}
	}
	for _, m := range w.machines(func(m *model.Machine) bool {
		return m.Set != "" && w.Spoke.Sets[m.Set] == nil && !m.Deleting
	}) {
		w.delete(m)
	}
}

func goesFirst(m *model.Machine) bool { return m.Marked || m.MarkedByOther || m.ErrorReason != "" }

func (w *world) delete(m *model.Machine) { m.Deleting, m.Drain = true, &model.Drain{Since: w.Now} }

func (w *world) machines(fits func(*model.Machine) bool) []*model.Machine {
	return w.Spoke.Machines.Select(fits)
}

func isJoining(m *model.Machine) bool  { return m.Node == "" && !m.Deleting && !m.Failed() }
func isDraining(m *model.Machine) bool { return m.Deleting }

func (w *world) joinAll() {
	for _, m := range w.machines(isJoining) {
		w.Join(m)
	}
}

func (w *world) ready() int {
	return len(w.machines(func(m *model.Machine) bool { return !m.Deleting && w.Spoke.IsReady(m) }))
}

// finish lets everything succeed until the pool is at rest, and requires that it then is as it describes.
func (w *world) finish(check func()) {
	for range 4*len(w.Spoke.Machines) + 8 {
		w.Apply(w.plan())
		w.followReplicas()
		check()
		w.joinAll()
		for _, m := range w.machines(isDraining) {
			w.Remove(m)
		}
	}
	require.Empty(w.t, w.pass().Changes)
	require.Equal(w.t, "True/UpToDate", w.Condition(model.UpToDate))
	require.Equal(w.t, "False/Steady", w.Condition(model.Progressing))
	require.Len(w.t, w.Spoke.Machines, w.plan().Wanted(w.Scene))
	for _, set := range w.Owned() {
		require.NotContains(w.t, set.Annotations, annotations.Surge)
		require.NotContains(w.t, set.Annotations, annotations.ScaleDownWas)
	}
}

func TestOneStepOfARollout(t *testing.T) {
	w := newRollout(t, 1, 2, 2)

	w.pass()
	assert.Equal(t, sizes{"a": 3, "b": 2}, w.Sizes())
	assert.Equal(t, "1", w.set("a").Annotations["poolkeeper.io/surge"])
	assert.Equal(t, "True/RollingOut", w.Condition(model.Progressing))
	assert.Equal(t, "False/MachinesOutdated", w.Condition(model.UpToDate))
	assert.Contains(t, w.Message(model.UpToDate), "4 outdated Machines")

	w.followReplicas()
	require.Empty(t, w.pass().Changes, "the replacement is not ready")

	w.joinAll()
	assert.Equal(t, []string{"Update Machine a-m0001", "Update MachineSet a"}, pooltest.Changes(w.pass()))
	assert.True(t, w.Machine(prefix+"a-m0001").Marked)
	assert.Equal(t, sizes{"a": 2, "b": 2}, w.Sizes())

	w.followReplicas()
	assert.Empty(t, w.pass().Changes, "the draining Machine is still extra")
}

func TestRolloutDoesNotStart(t *testing.T) {
	for mention, arrange := range map[string]func(w *world){
		"max-surge": func(w *world) { delete(w.Pool.Annotations, annotations.MaxSurge) },
		"paused":    func(w *world) { w.Pool.Annotations[annotations.MaxSurge] = "0" },
		"turn": func(w *world) {
			w.Turn.Wait = model.Wait{Reason: model.AwaitingTurn, Message: "It waits for a turn."}
		},
		"2030-03-02T01:00:00Z": func(w *world) {
			w.Pool.Annotations[annotations.RolloutWindow] = "CRON_TZ=Europe/Berlin * 2 * * *"
		},
		"NodeReadinessRules": func(w *world) {
			w.Spoke.Unreadable = map[model.Kind]string{model.KindRule: "Forbidden"}
		},
		"override":                 func(w *world) { delete(w.Pool.Annotations, annotations.Override) },
		"where the sets should be": func(w *world) { w.doubt = true },
		"halted": func(w *world) {
			w.Spoke.Nodes[prefix+"b-m0004"].Ready = false
			w.spec.InstanceType = "small"
			w.pass()
			w.spec.InstanceType = "large"
		},
	} {
		t.Run(mention, func(t *testing.T) {
			w := newRollout(t, 2, 2, 2)
			arrange(w)
			w.pass()
			assert.Equal(t, sizes{"a": 2, "b": 2}, w.Sizes())
			assert.Contains(t, w.Message(model.UpToDate), mention)
		})
	}
}

func TestFailedLaunchHaltsARolloutAndRevertingRecovers(t *testing.T) {
	w := newRollout(t, 1, 2, 2, 2)
	old := w.machines(w.Spoke.IsReady)
	w.pass()
	w.followReplicas()
	failed := w.machines(isJoining)[0]
	failed.Phase, failed.ErrorReason = "Failed", "InvalidConfiguration"

	require.Empty(t, w.pass().Changes)
	require.Equal(t, "False/MachineFailed", w.Condition(model.Ready))

	w.spec.InstanceType = "small"
	w.finish(func() {})
	assert.Equal(t, old, w.machines(w.Spoke.IsReady))
	assert.Equal(t, "True/NodesReady", w.Condition(model.Ready))
}

func TestWithdrawnRolloutGivesItsSurgeBack(t *testing.T) {
	for name, withdraw := range map[string]func(w *world){
		"the annotation goes": func(w *world) { delete(w.Pool.Annotations, annotations.MaxSurge) },
		"the pool autoscales": func(w *world) { w.Autoscale(4, 8) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newRollout(t, 2, 2, 2)
			w.pass()
			w.followReplicas()
			withdraw(w)

			w.pass()
			w.followReplicas()

			assert.Equal(t, sizes{"a": 2, "b": 2}, w.Sizes())
			assert.Equal(t, 4, w.ready())
		})
	}
}

func TestMarkThatIsLeftOverIsTakenBack(t *testing.T) {
	w := newWorld(t, 2)
	w.Populate()
	w.Machine(prefix + "a-m0001").Marked = true
	w.pass()
	assert.False(t, w.Machine(prefix+"a-m0001").Marked)
}

func TestRolloutKeepsItsBoundsWhateverTheOrderOfEvents(t *testing.T) {
	pooltest.Check(t, func(t *rapid.T) {
		surge := rapid.IntRange(1, 4).Draw(t, "surge")
		w := newRollout(t, surge, rapid.SliceOfN(rapid.Int32Range(1, 3), 1, 3).Draw(t, "sizes")...)
		// A resize moves the bounds only in the direction that it allows.
		floor, ceiling := int(*w.Pool.Spec.Replicas), int(*w.Pool.Spec.Replicas)
		check := func() {
			require.GreaterOrEqual(t, w.ready(), floor)
			require.LessOrEqual(t, len(w.Spoke.Machines), ceiling+surge)
		}
		toOne := func(fits func(*model.Machine) bool, do func(*model.Machine)) {
			if machines := w.machines(fits); len(machines) > 0 {
				do(machines[rapid.IntRange(0, len(machines)-1).Draw(t, "machine")])
			}
		}
		resized := false
		for range 60 {
			w.Now = w.Now.Add(time.Second)
			switch rapid.SampledFrom([]string{"pass", "follow", "join", "drain", "crash", "edit"}).Draw(t, "event") {
			case "pass":
				w.Apply(w.plan())
			case "follow":
				w.followReplicas()
			case "join":
				toOne(isJoining, func(m *model.Machine) { w.Join(m) })
			case "drain":
				toOne(isDraining, w.Remove)
			case "crash":
				changes := w.plan().Changes
				w.Spoke, w.Memory = w.Spoke.After(changes[:rapid.IntRange(0, len(changes)).Draw(t, "written")]),
					health.Memory{}
			case "edit":
				if pooltest.OneIn(t, 4, "type") {
					w.spec.InstanceType = rapid.SampledFrom([]string{"small", "large", "huge"}).Draw(t, "type")
				} else if !resized && pooltest.OneIn(t, 4, "resize") {
					replicas := rapid.IntRange(1, 10).Draw(t, "replicas")
					w.Scale(int64(replicas))
					floor, ceiling, resized = min(floor, replicas), max(ceiling, replicas), true
				}
			}
			check()
		}
		w.finish(check)
	})
}
