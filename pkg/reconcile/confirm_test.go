package reconcile_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// liveHub is the hub past its cache. Every name has its one pool and its one cluster.
type liveHub struct {
	pool        *hivev1.MachinePool
	cluster     *hivev1.ClusterDeployment
	terminating bool
	err         error
}

func (h *liveHub) Pool(context.Context, types.NamespacedName) (*hivev1.MachinePool, error) {
	return h.pool.DeepCopy(), h.err
}

func (h *liveHub) Cluster(context.Context, types.NamespacedName) (*hivev1.ClusterDeployment, error) {
	return h.cluster.DeepCopy(), h.err
}

func (h *liveHub) Terminating(context.Context, string) (bool, error) { return h.terminating, h.err }

// withLiveHub starts the hub off as the cache has it.
func (w *world) withLiveHub() *liveHub {
	w.live = &liveHub{pool: w.Pool.DeepCopy(), cluster: w.Cluster.DeepCopy()}
	return w.live
}

func (w *world) deletePool() *liveHub {
	w.pass()
	w.Pool.DeletionTimestamp = new(metav1.Now())
	return w.withLiveHub()
}

func TestNoSetIsDeletedOnAViewThatTheHubHasOvertaken(t *testing.T) {
	for name, overtake := range map[string]func(*liveHub){
		"pool gone":       func(h *liveHub) { h.pool = nil },
		"pool made again": func(h *liveHub) { h.pool.UID = "another" },
		"pool edited":     func(h *liveHub) { h.pool.Generation++ },
		"pool annotated": func(h *liveHub) {
			h.pool.Annotations = map[string]string{"poolkeeper.io/deletion-policy": "Orphan"}
		},
		"finalizer removed": func(h *liveHub) { h.pool.Finalizers = nil },
		"cluster gone":      func(h *liveHub) { h.cluster = nil },
		"cluster deleted":   func(h *liveHub) { h.cluster.DeletionTimestamp = new(metav1.Now()) },
		"cluster edited":    func(h *liveHub) { h.cluster.Generation++ },
		"cluster paused": func(h *liveHub) {
			h.cluster.Annotations = map[string]string{"hive.openshift.io/reconcile-pause": "true"}
		},
		"another shard": func(h *liveHub) { h.cluster.Labels = map[string]string{"shard": "b"} },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				overtake(w.deletePool())
				for began := time.Now(); time.Since(began) < 5*time.Second; {
					wait := w.pass()
					require.Positive(t, wait)
					require.Equal(t, synced, w.Condition(model.Synced), "a short lag is no fault")
					time.Sleep(wait)
				}
				w.pass()
				assert.Contains(t, w.Message(model.Synced), "behind the hub")
				assert.Equal(t, pooltest.Sizes{"a": 2}, w.Sizes())
				assert.NotEmpty(t, w.Pool.Finalizers)

				w.withLiveHub()
				w.pass()
				assert.Empty(t, w.Sizes())
			})
		})
	}
}

// slowToReserve is a spoke on which something happens between a pass's plan and its writes.
type slowToReserve struct {
	*world

	meanwhile func()
}

func (s slowToReserve) Observe(spoke.Member, spoke.Target) spoke.View {
	return spoke.View{Snapshot: s.Spoke, Writer: s}
}

func (s slowToReserve) Reserve() (func(), bool) {
	time.Sleep(time.Second)
	s.meanwhile()
	return s.world.Reserve()
}

func TestTheHubIsAskedAgainBeforeADeleteThatWasDelayed(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		live := w.deletePool()
		w.runner.Spokes = slowToReserve{world: w, meanwhile: func() { live.terminating = true }}
		time.Sleep(w.pass())
		w.pass()
		assert.Equal(t, pooltest.Sizes{"a": 2}, w.Sizes())
		assert.Empty(t, w.Pool.Finalizers)
	})
}

func TestAPoolGoesWithItsNamespaceEvenIfItsSpokeCannotBeSeen(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.Cluster.Spec.PowerState = "Hibernating"
		w.deletePool().terminating = true
		w.pass()
		assert.Empty(t, w.Pool.Finalizers)
	})
}

func TestAPoolThatOutlivesItsClustersCRDIsManagedAgainOnceThatIsBack(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.pass()
		set := *w.Spoke.Sets[pooltest.Prefix+"a"]
		set.Annotations = map[string]string{annotations.Owner: "other/pool"} // Taking it back needs the hub's word.
		w.Spoke.Sets[set.Name] = &set
		w.Scale(3)
		w.withLiveHub().terminating = true
		w.pass()
		w.pass()
		require.Contains(t, w.Condition(model.Synced), "ClusterNotFound")
		require.Equal(t, pooltest.Sizes{"a": 2}, w.Sizes())

		set.Annotations = nil // This hub has a pool of every name, so the other owner would never go.
		w.withLiveHub()
		w.pass()
		assert.Equal(t, pooltest.Sizes{"a": 3}, w.Sizes())
	})
}

func TestTheFinalizerStaysUntilTheHubAgreesThatTheClusterIsMissing(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		live := w.deletePool()
		w.Cluster = nil
		require.Positive(t, w.pass())
		require.NotEmpty(t, w.Pool.Finalizers)

		live.cluster, live.err = nil, errors.New("timeout")
		_, err := w.run()
		require.Error(t, err)
		require.NotEmpty(t, w.Pool.Finalizers)
		assert.Contains(t, w.Condition(model.Synced), "HubReadFailed")

		live.err = nil
		w.pass()
		assert.Empty(t, w.Pool.Finalizers)
	})
}

func TestASetIsNotTakenFromAnOwnerThatOnlyTheCacheLacks(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.pass()
		set := *w.Spoke.Sets[pooltest.Prefix+"a"]
		set.Annotations = map[string]string{annotations.Owner: "other/pool"}
		w.Spoke.Sets[set.Name] = &set
		w.Scale(1)
		w.runner.Reader = &liveHub{}
		w.withLiveHub()

		require.Positive(t, w.pass())
		assert.Same(t, &set, w.Spoke.Sets[set.Name])
	})
}

func TestAPoolWhoseNameWasNotDecodedKeepsItsFinalizer(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.deletePool()
		w.Pool.Spec.ClusterDeploymentRef.Name, w.Pool.Undecodable, w.Cluster = "", "spec.clusterDeploymentRef (1)", nil
		w.withLiveHub()
		w.pass()
		assert.NotEmpty(t, w.Pool.Finalizers)
		assert.Contains(t, w.Message(model.Synced), "spec.clusterDeploymentRef")
	})
}

// statusHub counts a pool's status writes, and keeps its events.
type statusHub struct {
	*world

	writes  int
	refusal error
	events  []reconcile.Event
}

func (h *statusHub) PatchStatus(ctx context.Context, before, after *hivev1.MachinePool) error {
	if h.writes++; h.refusal != nil {
		return h.refusal
	}
	return h.world.PatchStatus(ctx, before, after)
}

func (h *statusHub) Announce(_ *hivev1.MachinePool, event reconcile.Event) {
	h.events = append(h.events, event)
}

func TestChurnWritesTheStatusAboutOnceASecondAndAnEditAtOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.pass()
		hub := &statusHub{world: w}
		w.runner.Hub = hub
		churn := func() time.Duration {
			set := *w.Spoke.Sets[pooltest.Prefix+"a"]
			set.ReadyReplicas++
			w.Spoke.Sets[set.Name] = &set
			return w.pass()
		}
		for range 200 {
			time.Sleep(50 * time.Millisecond)
			churn()
		}
		assert.InDelta(t, 10, hub.writes, 1)

		wait := churn()
		require.LessOrEqual(t, wait, time.Second)
		time.Sleep(wait)
		w.pass()
		assert.Equal(t, w.Spoke.Sets[pooltest.Prefix+"a"].ReadyReplicas, w.Pool.Status.MachineSets[0].ReadyReplicas)

		w.Scale(3)
		w.Pool.Generation++
		w.pass()
		assert.EqualValues(t, 3, w.Pool.Status.Replicas)
	})
}

func TestAStatusThatTheHubRefusesIsAnnouncedOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		hub := &statusHub{world: w, refusal: webhookIsDown()}
		w.runner.Hub = hub
		for range 3 {
			_, err := w.run()
			require.Error(t, err)
			time.Sleep(time.Second)
		}
		var notes []string
		for _, event := range hub.events {
			if event.Reason == string(problem.HubWriteFailed) {
				notes = append(notes, event.Note)
			}
		}
		require.Len(t, notes, 1)
		assert.Contains(t, notes[0], "failed calling webhook")
	})
}

func TestANewPoolGetsNoSetWhileTheWorkerPoolCannotBeDecoded(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		workers := w.Pool.DeepCopy()
		workers.Undecodable = "spec.platform (1)"
		w.runner.Reader = &liveHub{pool: workers}
		w.Pool.Name, w.Pool.Spec.Name = "demo-infra", "infra"

		_, err := w.run()
		require.Error(t, err, "nothing else brings another pass")
		assert.Equal(t, "Unknown/HubReadFailed", w.Condition(model.Synced))
		assert.Contains(t, w.Message(model.Synced), workers.Name)
		assert.Empty(t, w.Owned())
	})
}
