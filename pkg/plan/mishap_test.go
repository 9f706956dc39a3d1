package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/status"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// newSurging is a pool of two that has just asked for its first replacement.
func newSurging(t require.TestingT) *world {
	w := newRollout(t, 1, 2)
	w.pass()
	require.Equal(t, sizes{"a": 3}, w.Sizes())
	return w
}

// wait lets time pass, with a pass only when the plan asks for one.
func (w *world) wait(d time.Duration) {
	end := w.Now.Add(d)
	for again := w.Apply(w.plan()).Again; again.After(w.Now) && !again.After(end); again = w.Apply(w.plan()).Again {
		w.Now = again
	}
	w.Now = end
}

func TestSurgeThatGetsNowhereHaltsWithinGraceAndGoesOnByItself(t *testing.T) {
	for mention, spoil := range map[string]func(*world){
		"has not made": func(w *world) { w.wait(pooltest.Grace) },
		"MachineHealthCheck": func(w *world) {
			for range 5 {
				for _, m := range w.machines(isJoining) {
					w.Remove(m)
				}
				w.followReplicas()
				w.wait(pooltest.Grace / 5)
			}
		},
		"delete-machine": func(w *world) {
			w.followReplicas()
			w.machines(isJoining)[0].MarkedByOther = true
			w.joinAll()
			w.wait(pooltest.Grace)
		},
		"cordoned": func(w *world) {
			w.followReplicas()
			w.Join(w.machines(isJoining)[0]).Cordoned = true
			w.wait(pooltest.Grace)
		},
	} {
		t.Run(mention, func(t *testing.T) {
			w := newSurging(t)
			spoil(w)
			require.Equal(t, "False/RolloutHalted", w.Condition(model.Progressing))
			assert.Contains(t, w.Message(model.Progressing), mention)
			assert.Empty(t, w.pass().Changes)

			for _, m := range w.Spoke.Machines {
				if m.MarkedByOther = false; m.Node != "" {
					w.Spoke.Nodes[m.Node].Cordoned = false
				}
			}
			w.finish(func() { require.GreaterOrEqual(t, w.ready(), 2) })
		})
	}
}

func (w *world) hibernate(d time.Duration) {
	w.Pool.Status, _ = status.Unreached(w.Pool,
		problem.New(problem.ClusterHibernating, "It sleeps."), time.Minute, w.Now)
	w.Now = w.Now.Add(d)
}

func TestAutoscaledStepDoesNotHaltForWhatIsNoFailure(t *testing.T) {
	addLate := func(w *world) {
		w.joinAll()
		w.Now = w.Now.Add(pooltest.Grace - time.Minute)
		w.set("a").Replicas++
		w.followReplicas()
	}
	for name, happen := range map[string]func(*world){
		"the autoscaler adds a Machine late": addLate,
		"the cluster hibernates":             func(w *world) { w.hibernate(8 * time.Hour) },
		"the autoscaler then drops the replacement": func(w *world) {
			w.hibernate(8 * time.Hour)
			w.Remove(w.machines(isJoining)[0])
			w.set("a").Replicas--
		},
		"the rules are not known yet": func(w *world) {
			w.joinAll()
			w.Now, w.Spoke.AwaitsRules = w.Now.Add(time.Hour), true
		},
		"autoscaling is turned off": func(w *world) { w.Scale(3) },
		"and on again": func(w *world) {
			w.Scale(3)
			for range 3 {
				w.Apply(w.plan())
				w.followReplicas()
			}
			w.Autoscale(3, 3)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newReleased(t)
			happen(w)
			check := func() {
				require.NotEqual(t, "False/RolloutHalted", w.Condition(model.Progressing), w.Message(model.Progressing))
				require.GreaterOrEqual(t, w.ready(), 3)
				require.LessOrEqual(t, len(w.Spoke.Machines)-len(w.machines(isDraining)), w.plan().Wanted(w.Scene)+1)
			}
			for range 3 {
				w.wait(time.Minute)
				w.followReplicas()
				check()
			}
			w.Spoke.AwaitsRules = false
			w.finish(check)
		})
	}
}

func TestReleasedMachineReturnsToAPoolThatIsRefused(t *testing.T) {
	w := newReleased(t)
	w.Pool.Spec.Labels = labels{"not a key": ""}
	for range 2 {
		w.Apply(plan.Refuse(w.Scene, plan.Check(w.Pool, w.Cluster)))
		w.followReplicas()
	}
	assert.Empty(t, w.machines(isFinalized))
	assert.Equal(t, 3, w.ready())
	assert.Equal(t, "3m", w.set("a").Annotations[scaleDownDelay])
}

// applyThrough makes a plan's changes in stages, as a pass does. The spoke's admission returns what is stored of a
// write to a set, or nil to refuse it. It returns the number of writes that altered anything.
func (w *world) applyThrough(admit func(*model.MachineSet) *model.MachineSet) (altered int) {
	planned, stopped := w.plan(), map[string]bool{}
	var made []model.Change
	for _, change := range planned.Changes {
		if stopped[change.Serves] || (change.Stage == model.StageRetire && len(stopped) > 0) {
			continue
		}
		if set, ok := change.After.(*model.MachineSet); ok {
			stored := admit(set.Editable())
			if stored == nil || len(model.Change{Before: set, After: stored}.Edits()) > 0 {
				stopped[change.Serves] = true
				planned.Problems = append(planned.Problems,
					problem.New(problem.MachineSetSyncFailed, "It is not kept."))
			}
			if change.After = stored; stored == nil || len(change.Edits()) == 0 {
				continue
			}
		}
		made = append(made, change)
	}
	planned.Changes = made
	return len(w.Apply(planned).Changes)
}

// newGrown is a pool that the autoscaler has taken to three Machines in each zone.
func newGrown(t require.TestingT) *world {
	w := newWorld(t, 3, 3, 3)
	w.Populate()
	w.Autoscale(3, 30)
	w.pass()
	return w
}

func TestZoneOutageKeepsTheAutoscalersSizeWhicheverWriteFails(t *testing.T) {
	for _, refused := range []string{"a", "b", "c", "bc", "abc"} {
		for passes := 1; passes <= 3; passes++ {
			w := newGrown(t)
			for _, m := range w.Spoke.MachinesOf(prefix + "a") {
				w.Spoke.Nodes[m.Node].Ready = false
			}
			w.Pool.Annotations[annotations.AvoidZones] = "a"
			for range passes {
				w.applyThrough(func(set *model.MachineSet) *model.MachineSet {
					if strings.Contains(refused, set.Name[len(prefix):]) {
						return nil
					}
					return set
				})
				w.followReplicas()
			}
			for range 4 {
				w.Apply(w.plan())
				w.followReplicas()
				w.joinAll()
			}
			assert.Equal(t, sizes{"a": 0, "b": 5, "c": 4}, w.Sizes(), "%s refused %d times", refused, passes)
		}
	}
}

// stepsUnderWay are pools in mid-step, by the record that the step writes.
func stepsUnderWay(t require.TestingT) map[string]func() *world {
	return map[string]func() *world{
		"a surge":                func() *world { return newRollout(t, 1, 2, 2) },
		"a surge without a size": func() *world { w := newRollout(t, 1, 2, 2); w.Pool.Spec.Replicas = nil; return w },
		"a release":              func() *world { w := newRollout(t, 1, 2, 2); w.Autoscale(1, 30); return w },
		"a fallback": func() *world {
			w := newShortage(t)
			w.Pool.Annotations[annotations.Override] = "true"
			return w
		},
		"a move": func() *world {
			w := newGrown(t)
			w.Pool.Annotations[annotations.AvoidZones] = "a"
			return w
		},
	}
}

func setRecords() []string {
	return []string{
		annotations.Surge, annotations.Rollout, annotations.Fallback, annotations.Rebalance, annotations.ScaleDownWas,
	}
}

func (w *world) total() (replicas int32) {
	for _, size := range w.Sizes() {
		replicas += size
	}
	return replicas
}

func TestRecordThatIsGarbledOrWipedCostsNothing(t *testing.T) {
	const future = `"9999-01-01T00:00:00Z"`
	for name, begin := range stepsUnderWay(t) {
		for _, key := range setRecords() {
			for _, value := range []string{
				"", "{", "99", `{"total":9999}`, `{"original":"small","since":` + future + `}`,
			} {
				t.Run(name+" "+key+"="+value, func(t *testing.T) {
					w := begin()
					ready, size := w.ready(), w.total()
					for range 2 {
						w.Apply(w.plan())
						w.followReplicas()
					}
					most := len(w.Spoke.Machines) + 1
					for _, set := range w.Owned() {
						set.Annotate(labels{key: value})
					}
					w.Apply(w.plan())
					w.finish(func() {
						w.Now = w.Now.Add(3 * time.Minute)
						require.GreaterOrEqual(t, w.ready(), ready)
						require.LessOrEqual(t, len(w.Spoke.Machines), most)
					})
					assert.Equal(t, size, w.total())
					assert.Empty(t, w.set("a").Annotations[scaleDownDelay])
					assert.Equal(t, "/", w.Condition(model.FallbackInUse))
				})
			}
		}
	}
}

func TestWebhookThatDropsRecordsMakesNothingSpin(t *testing.T) {
	for name, begin := range stepsUnderWay(t) {
		for _, dropped := range append(slices.Collect(slices.Chunk(setRecords(), 1)), setRecords()) {
			t.Run(name+" without "+strings.Join(dropped, " "), func(t *testing.T) {
				w := begin()
				ready, size, altered := w.ready(), int(w.total()), 0
				for range 30 {
					altered = w.applyThrough(func(set *model.MachineSet) *model.MachineSet {
						for _, key := range dropped {
							delete(set.Annotations, key)
						}
						return set
					})
					w.followReplicas()
					require.GreaterOrEqual(t, w.ready(), ready)
					for _, m := range w.machines(isDraining) {
						w.Remove(m)
					}
					for _, m := range w.machines(func(m *model.Machine) bool {
						return isJoining(m) && m.LaunchError == ""
					}) {
						w.Join(m)
					}
					require.LessOrEqual(t, len(w.Spoke.Machines), size+size/3)
				}
				assert.Zero(t, altered)
				assert.Empty(t, w.machines(isFinalized))
			})
		}
	}
}

func TestSurgeThatIsLeftOverCostsNoNode(t *testing.T) {
	for name, size := range map[string]func(*world){
		"fixed": func(*world) {}, "autoscaled": func(w *world) { w.Autoscale(1, 9) },
		"without a size": func(w *world) { w.Pool.Spec.Replicas = nil },
	} {
		t.Run(name, func(t *testing.T) {
			w := newRunning(t, 3)
			size(w)
			w.set("a").Annotations[annotations.Surge] = "1"
			w.finish(func() { require.Equal(t, 3, w.ready()) })
		})
	}
}

func TestReleaseRecordThatMakesNoSenseLeaksNoMachine(t *testing.T) {
	for name, garble := range map[string]func(*annotations.ReleaseRecord){
		"replicas":       func(r *annotations.ReleaseRecord) { r.Replicas = 9999 },
		"a time to come": func(r *annotations.ReleaseRecord) { r.At = r.At.AddDate(100, 0, 0) },
		"no time":        func(r *annotations.ReleaseRecord) { r.At, r.Replicas = time.Time{}, 0 },
	} {
		t.Run(name, func(t *testing.T) {
			w := newReleased(t)
			garble(w.machines(isFinalized)[0].Released)
			w.wait(time.Minute)
			assert.Equal(t, "True/RollingOut", w.Condition(model.Progressing))
			w.wait(pooltest.Grace)
			assert.Empty(t, w.machines(isFinalized))
			assert.Equal(t, sizes{"a": 2, "b": 1}, w.Sizes())
		})
	}
}

func TestReleasedMachineStaysOutWhileItsReturnWouldCostAMarkedOne(t *testing.T) {
	w := newReleased(t)
	w.Spoke.MachinesOf(prefix + "a")[0].MarkedByOther = true
	w.wait(pooltest.Grace)
	w.followReplicas()
	assert.Equal(t, 3, w.ready())
	assert.Equal(t, "False/RolloutHalted", w.Condition(model.Progressing))
}

func TestLabelsTellWhoseAReleasedMachineIs(t *testing.T) {
	for _, annotation := range []string{"", "{", `{"pool":"other","set":"gone"}`} {
		w := newReleased(t)
		released := w.machines(isFinalized)[0]
		released.Released = model.ReleaseOf(released.MachineLabels, annotation)
		w.finish(func() { require.GreaterOrEqual(t, w.ready(), 3) })
		assert.Nil(t, w.Machine(released.Name))
	}
}
