package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

const scaleDownDelay = "machine.openshift.io/autoscaling-options-scaledownunneededtime"

func isFinalized(m *model.Machine) bool { return m.Set == "" && !m.Deleting }

// newReleased is an autoscaled pool at its minimum, with one Machine released and its replacement launching.
func newReleased(t require.TestingT) *world {
	w := newRollout(t, 1, 2, 1)
	w.Autoscale(3, 9)
	w.set("a").Annotations[scaleDownDelay] = "3m"
	w.Apply(w.plan())
	w.Apply(w.plan())
	w.Now = w.Now.Add(time.Second)
	w.followReplicas()
	require.Len(t, w.machines(isFinalized), 1)
	require.Len(t, w.machines(isJoining), 1)
	require.Equal(t, "24h", w.set("a").Annotations[scaleDownDelay])
	return w
}

func TestReleasedMachineReturnsToItsSet(t *testing.T) {
	for name, happen := range map[string]func(w *world){
		"the replacement fails":   func(w *world) { fail(w.machines(isJoining)[0]) },
		"the replacement is late": func(w *world) { w.Now = w.plan().Again },
		"the pool is reverted":    func(w *world) { w.spec.InstanceType = "small" },
		"max-surge is removed":    func(w *world) { delete(w.Pool.Annotations, annotations.MaxSurge) },
		"its zone is left alone":  func(w *world) { w.faulty = []string{"a"} },
		"its zone is dropped":     func(w *world) { w.spec.Zones = []string{"b"} },
		"its set loses the label": func(w *world) {
			w.spec.Zones = []string{"b"}
			delete(w.set("a").Labels, model.LabelPool)
		},
		"the pool gets a fixed size": func(w *world) { w.Scale(3) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newReleased(t)
			released := w.machines(isFinalized)[0].Name
			happen(w)
			w.Apply(w.plan())
			assert.Equal(t, prefix+"a", w.Machine(released).Set)
			assert.Nil(t, w.Machine(released).Released)
			w.followReplicas()
			assert.Equal(t, 3, w.ready())
		})
	}
}

func TestLateReplacementAtTheMinimumIsGivenUpBeforeItStopsTheAutoscaler(t *testing.T) {
	w := newReleased(t)
	assert.Less(t, w.plan().Again.Sub(w.Now), 15*time.Minute)
}

func TestRemovalLeavesNoMachineWithoutASet(t *testing.T) {
	for policy, ready := range map[string]int{"Delete": 0, "Orphan": 3} {
		t.Run(policy, func(t *testing.T) {
			for written := range len(removalOf(newReleased(t), policy).Changes) + 1 {
				w := newReleased(t)
				w.Spoke = w.Spoke.After(removalOf(w, policy).Changes[:written])
				w.Spoke = w.Spoke.After(removalOf(w, policy).Changes)
				assert.Empty(t, w.machines(isFinalized), "killed after %d writes", written)
				if policy == "Orphan" {
					assert.Equal(t, labels{scaleDownDelay: "3m"}, w.set("a").Annotations)
					w.set("a").Labels[model.LabelPool] = "worker" // So that the test's controller looks after it.
				}
				w.followReplicas()
				assert.Equal(t, ready, w.ready())
			}
		})
	}
}

func removalOf(w *world, policy string) plan.Plan {
	w.Pool.Annotations[annotations.DeletionPolicy] = policy
	return plan.Removal(w.Scene)
}

func TestMachineThatAnotherSetWouldAdoptIsNotReleased(t *testing.T) {
	w := newRollout(t, 1, 1)
	w.Autoscale(1, 2)
	w.AddSet("greedy", 0, w.set("a").ProviderSpec).
		LooseSelector = &metav1.LabelSelector{MatchLabels: labels{model.LabelRole: model.RoleWorker}}
	w.pass()
	assert.Equal(t, "False/RolloutHalted", w.Condition(model.Progressing))
	assert.Contains(t, w.Message(model.Progressing), "selector")
}

func TestCordonedReplacementTakesNoOldMachinesPlace(t *testing.T) {
	for mode, size := range map[string]func(*world){
		"fixed": func(*world) {}, "autoscaled": func(w *world) { w.Autoscale(1, 2) },
	} {
		t.Run(mode, func(t *testing.T) {
			w := newRollout(t, 1, 2)
			size(w)
			w.Apply(w.plan())
			w.Apply(w.plan())
			w.followReplicas()
			replacement := w.machines(isJoining)[0]
			w.Join(replacement).Cordoned = true

			assert.Empty(t, w.pass().Changes)
			assert.Contains(t, w.Message(model.Progressing), "0 of 2 replaced. Waiting for "+replacement.Name)

			delete(w.Pool.Annotations, annotations.MaxSurge)
			w.Apply(w.plan())
			w.followReplicas()
			assert.Equal(t, []string{replacement.Name}, names(w.machines(isDraining)), "ending the step sheds it")
		})
	}
}

func names(machines []*model.Machine) []string {
	var names []string
	for _, m := range machines {
		names = append(names, m.Name)
	}
	return names
}

func TestFailedOutdatedMachinesGoOnceForEachEdit(t *testing.T) {
	w := newRollout(t, 1, 2)
	old := w.set("a").ProviderSpec
	for _, m := range w.machines(w.Spoke.IsReady) {
		fail(m)
	}
	w.Apply(w.plan())
	assert.Equal(t, []string{"Delete Machine a-m0001", "Delete Machine a-m0002"}, pooltest.Changes(w.Apply(w.plan())))

	w.followReplicas()
	for _, m := range w.machines(isJoining) { // A webhook makes their successors the same.
		fail(m)
		m.ProviderSpec = old
	}
	w.pass()
	assert.Len(t, w.machines((*model.Machine).Failed), 2)
	assert.Equal(t, "False/RolloutHalted", w.Condition(model.Progressing))
}

func TestRevertShedsAReplacementThatNeverBecameReady(t *testing.T) {
	w := newRollout(t, 1, 2)
	w.pass()
	w.followReplicas()
	w.Join(w.machines(isJoining)[0]).Ready = false
	w.Now = w.Now.Add(time.Hour)
	w.pass()
	w.pass()
	require.Equal(t, "False/RolloutHalted", w.Condition(model.Progressing))

	w.spec.InstanceType = "small"
	w.finish(func() { require.Equal(t, 2, w.ready()) })
}

func TestSurgeWhoseMachineIsNeverMadeCanBeEnded(t *testing.T) {
	w := newRollout(t, 1, 2)
	w.pass()
	delete(w.Pool.Annotations, annotations.MaxSurge)
	w.pass()
	assert.Equal(t, sizes{"a": 2}, w.Sizes())
}

func TestTagsReplaceNoMachine(t *testing.T) {
	for annotation, upToDate := range map[string]string{
		annotations.MaxSurge + "=1": "True/UpToDate", annotations.SyncMachines + "=true": "True/UpToDate",
		"other=": "False/MachinesOutdated",
	} {
		t.Run(annotation, func(t *testing.T) {
			w := newRunning(t, 2)
			key, value, _ := strings.Cut(annotation, "=")
			w.Pool.Annotations, w.tag = labels{annotations.Override: "true", key: value}, "new"
			w.pass()
			assert.Equal(t, sizes{"a": 2}, w.Sizes())
			assert.Equal(t, upToDate, w.Condition(model.UpToDate))
			assert.Equal(t, key != "other", w.decode(w.Machine(prefix+"a-m0001").ProviderSpec).Tag == "new")
		})
	}
}

func TestSurgeInPercentIsRoundedUp(t *testing.T) {
	w := newRollout(t, 1, 5)
	w.Pool.Annotations[annotations.MaxSurge] = "21%"
	assert.Equal(t, plan.Machines{Before: 5, After: 5, Replaced: 5}, w.pass().Machines)
	assert.Equal(t, sizes{"a": 7}, w.Sizes())
}

func TestAutoscaledRolloutLosesNoReadyMachineWhateverTheOrderOfEvents(t *testing.T) {
	pooltest.Check(t, func(t *rapid.T) {
		surge := rapid.IntRange(1, 3).Draw(t, "surge")
		w := newRollout(t, surge, rapid.SampledFrom([][]int32{{1}, {3}, {2, 2}}).Draw(t, "sizes")...)
		total := w.ready()
		w.Autoscale(rapid.Int32Range(0, int32(total)).Draw(t, "min"),
			int32(total)+rapid.Int32Range(0, 2).Draw(t, "room"))
		check := func() { require.GreaterOrEqual(t, w.ready(), total) }
		for range 60 {
			w.Now = w.Now.Add(time.Second)
			joining := w.machines(isJoining)
			switch event := rapid.SampledFrom(
				[]string{"pass", "pass", "follow", "join", "fail", "drain", "crash", "edit"}).Draw(t, "event"); {
			case event == "pass":
				w.Apply(w.plan())
			case event == "follow":
				w.followReplicas()
			case event == "join" && len(joining) > 0:
				w.Join(joining[0])
			case event == "fail" && len(joining) > 0:
				fail(joining[0])
			case event == "drain":
				for _, m := range w.machines(isDraining) {
					w.Remove(m)
				}
			case event == "crash":
				changes := w.plan().Changes
				w.Spoke, w.Memory = w.Spoke.After(changes[:rapid.IntRange(0, len(changes)).Draw(t, "written")]),
					health.Memory{}
			case event == "edit":
				w.spec.InstanceType = rapid.SampledFrom([]string{"small", "large"}).Draw(t, "type")
			}
			check()
		}
		w.spec.InstanceType = "huge"
		w.finish(func() { check(); w.Now = w.Now.Add(time.Second) })
	})
}

func TestReleasedMachineReturnsOnlyOnceItsReplacementCanBeMarked(t *testing.T) {
	w := newReleased(t)
	unseen := w.machines(isJoining)[0]
	w.Remove(unseen)
	w.spec.InstanceType = "small"
	assert.NotZero(t, w.Apply(w.plan()).Again)
	require.Len(t, w.machines(isFinalized), 1)

	w.Put(unseen)
	w.Apply(w.plan())
	assert.Empty(t, w.machines(isFinalized))
	assert.True(t, w.Machine(unseen.Name).Marked)
}

func TestPoolThatIsShortKeepsBothAReleasedMachineAndItsReadyReplacement(t *testing.T) {
	for name, happen := range map[string]func(w *world){
		"grace runs out":       func(w *world) { w.Now = w.Now.Add(time.Hour) },
		"the pool is reverted": func(w *world) { w.spec.InstanceType = "small" },
		"its zone is dropped":  func(w *world) { w.spec.Zones = []string{"b"} },
	} {
		t.Run(name, func(t *testing.T) {
			w := newReleased(t)
			w.Join(w.machines(isJoining)[0])
			rebooting := w.Spoke.MachinesOf(prefix + "b")[0].Node
			w.Spoke.Nodes[rebooting].Ready = false
			happen(w)
			for range 3 {
				w.Apply(w.plan())
				w.followReplicas()
				require.Equal(t, 3, w.ready())
			}

			w.Spoke.Nodes[rebooting].Ready = true
			w.finish(func() { w.Now = w.Now.Add(time.Second) })
			assert.Empty(t, w.machines(isFinalized))
		})
	}
}

func TestReleasedMachineIsNotDeletedInThePassThatGrowsItsSet(t *testing.T) {
	w := newReleased(t)
	w.set("b").Replicas = 5
	w.followReplicas()
	w.joinAll()
	w.Scale(6) // The pool has ready Machines to spare, and a is to have 3.
	assert.NotContains(t, pooltest.Changes(w.plan()), "Delete Machine a-m0001")
}

func TestRebootingMachineIsNotTakenForARevertedOneBecauseAnotherSetIsOlder(t *testing.T) {
	w := newRollout(t, 1, 1, 1)
	w.spec.InstanceType = "small"
	rebooting := w.Machine(prefix + "b-m0002")
	rebooting.Created, rebooting.ProviderSpec = rebooting.Created.Add(time.Minute), `{"Zone":"b","Type":"other"}`
	w.reboot("b", 1)
	w.pass()
	assert.NotNil(t, w.Machine(rebooting.Name))
}
