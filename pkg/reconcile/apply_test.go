package reconcile_test

import (
	"context"
	"errors"
	"maps"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/pkg/util/fence"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

const syncFailed = "False/MachineSetSyncFailed"

// admitting is the world's spoke behind an admission webhook, which returns what is stored.
type admitting struct {
	*world

	webhook func(model.Change) (model.Object, error)

	counting        sync.Mutex
	sent            map[model.Kind]int
	wakes, reserved int
}

func behindWebhook(w *world, webhook func(model.Change) (model.Object, error)) *admitting {
	a := &admitting{world: w, webhook: webhook, sent: map[model.Kind]int{}}
	w.runner.Spokes = a
	w.runner.Wake = func(types.NamespacedName) { a.count(func() { a.wakes++ }) }
	return a
}

func (a *admitting) count(do func()) {
	a.counting.Lock()
	defer a.counting.Unlock()
	do()
}

func (a *admitting) Observe(spoke.Member, spoke.Target) spoke.View {
	a.mu.Lock()
	defer a.mu.Unlock()
	return spoke.View{Snapshot: a.Spoke, Writer: a}
}

func (a *admitting) Reserve() (func(), bool) {
	a.reserved++
	return func() {}, true
}

func (a *admitting) Write(ctx context.Context, change model.Change) (stored model.Object, err error) {
	a.count(func() { a.sent[change.Object().Kind()]++ })
	if change.After, err = a.webhook(change); err != nil {
		return nil, err
	}
	return a.world.Write(ctx, change)
}

// editingSets is a webhook that edits a copy of each set.
func editingSets(edit func(*model.MachineSet)) func(model.Change) (model.Object, error) {
	return func(change model.Change) (model.Object, error) {
		set, isSet := change.After.(*model.MachineSet)
		if !isSet {
			return change.After, nil
		}
		copied := *set
		copied.Labels = maps.Clone(set.Labels)
		edit(&copied)
		return &copied, nil
	}
}

func TestAWriteThatIsNotKeptIsReportedAndBacksOff(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.pass()
		a := behindWebhook(w, editingSets(func(set *model.MachineSet) { set.Replicas = min(set.Replicas, 3) }))
		w.Scale(5)
		for range 100 {
			time.Sleep(time.Second)
			w.pass()
			require.Equal(t, syncFailed, w.Condition(model.Synced))
		}
		assert.Contains(t, w.Message(model.Synced), "does not keep replicas")
		assert.EqualValues(t, 3, w.Pool.Status.Replicas)
		assert.InDelta(t, 7, a.sent[model.KindMachineSet], 1)

		w.Scale(1)
		w.pass()
		assert.Equal(t, pooltest.Sizes{"a": 1}, w.Sizes(), "another size does not wait")
	})
}

func TestNothingIsBuiltOnAWriteThatIsNotKept(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.pass()
		a := behindWebhook(w, editingSets(func(set *model.MachineSet) { set.Replicas = 2 }))
		w.Autoscale(4, 6)
		wait := w.pass()
		assert.Empty(t, w.Spoke.Autoscalers)

		a.webhook = editingSets(func(set *model.MachineSet) { set.Labels["added"] = "by a webhook" })
		time.Sleep(wait + time.Second)
		w.pass()
		assert.Len(t, w.Spoke.Autoscalers, 1)
		assert.Equal(t, synced, w.Condition(model.Synced))
	})
}

func TestAWriteThatKeepsBeingCutOffIsReported(t *testing.T) {
	for cause, want := range map[error]string{
		spoke.ErrDisconnected: syncFailed, errors.Join(spoke.ErrDisconnected, fence.ErrNotLeader): synced,
	} {
		inWorld(t, func(t *testing.T, w *world) {
			w.pass()
			w.spokeErrors[model.KindMachineSet] = cause
			w.Scale(3)
			wait := w.pass()
			require.Equal(t, synced, w.Condition(model.Synced), "once is no fault")
			for range 3 {
				require.Positive(t, wait)
				time.Sleep(wait)
				wait = w.pass()
				require.Equal(t, want, w.Condition(model.Synced))
			}
			clear(w.spokeErrors)
			time.Sleep(wait)
			w.pass()
			assert.Equal(t, pooltest.Sizes{"a": 3}, w.Sizes())
		})
	}
}

func TestSlowMachineWritesHoldUpNoScaling(t *testing.T) {
	for name, answer := range map[string]error{
		"accepted": nil, "refused": problem.New(problem.MachineSetSyncFailed, "Refused."),
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.Scale(40)
				w.pass()
				w.Populate()
				a := behindWebhook(w, func(change model.Change) (model.Object, error) {
					if change.Object().Kind() != model.KindMachine {
						return change.After, nil
					}
					time.Sleep(12 * time.Second)
					return change.After, answer
				})
				quickPass := func() {
					began := time.Now()
					w.pass()
					require.LessOrEqual(t, time.Since(began), 500*time.Millisecond)
				}
				w.Pool.Annotations[annotations.SyncMachines] = "true"
				w.Pool.Spec.Labels = map[string]string{"tier": "web"}
				quickPass()
				w.Scale(41)
				quickPass()
				a.count(func() {
					assert.Equal(t, map[model.Kind]int{model.KindMachine: 16, model.KindMachineSet: 2}, a.sent)
				})

				for range 4 {
					wakes := 0
					a.count(func() { wakes = a.wakes })
					time.Sleep(12 * time.Second)
					synctest.Wait()
					quickPass()
					synctest.Wait()
					a.count(func() {
						assert.True(t, a.wakes > wakes || len(w.Spoke.Nodes) == a.sent[model.KindNode],
							"the writes' end wakes the pool")
					})
				}
				assert.Equal(t, 2, a.reserved, "only a write to a set keeps other pools out")
				assert.EqualValues(t, 41, w.Pool.Status.Replicas)
				if answer == nil {
					assert.Equal(t,
						map[model.Kind]int{model.KindMachine: 40, model.KindNode: 40, model.KindMachineSet: 2}, a.sent)
					assert.Equal(t, synced, w.Condition(model.Synced))
				} else {
					assert.Zero(t, a.sent[model.KindNode])
					assert.Equal(t, syncFailed, w.Condition(model.Synced))
				}
				time.Sleep(time.Minute) // The last writes end.
			})
		})
	}
}

func TestASetGrowsAlthoughAMarkCannotBeRemoved(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.pass()
		for _, machine := range w.Spoke.Machines {
			machine.Marked = true
		}
		w.spokeErrors[model.KindMachine] = problem.New(problem.MachineSetSyncFailed, "Refused.")
		w.Scale(3)
		w.pass()
		assert.Equal(t, pooltest.Sizes{"a": 3}, w.Sizes())
		assert.Equal(t, syncFailed, w.Condition(model.Synced))
	})
}

func TestASlowAutoscalerKeepsNoOtherPoolOutAndHoldsItsOwnPoolsDeletion(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.pass()
		behindWebhook(w, func(change model.Change) (model.Object, error) {
			if change.Verb == model.Create {
				time.Sleep(20 * time.Second)
			}
			return change.After, nil
		})
		began := time.Now()
		w.Autoscale(1, 6)
		w.pass()
		assert.Less(t, time.Since(began), time.Second)

		w.Pool.DeletionTimestamp = new(metav1.Now())
		w.pass()
		require.NotEmpty(t, w.Pool.Finalizers, "the autoscaler would be left behind")
		time.Sleep(20 * time.Second)
		w.pass()
		w.pass()
		assert.Empty(t, w.Spoke.Autoscalers)
		assert.Empty(t, w.Pool.Finalizers)
	})
}
