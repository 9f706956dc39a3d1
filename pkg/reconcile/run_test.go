package reconcile_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func webhookIsDown() error { return apierrors.NewInternalError(errors.New("failed calling webhook")) }

func TestAFinalizerThatTheHubRefusesIsReported(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.Scale(3)
		w.hubError = webhookIsDown()
		_, err := w.run()
		require.Error(t, err, "so that the queue tries again")
		assert.Equal(t, "False/HubWriteFailed", w.Condition(model.Synced))
		assert.Contains(t, w.Message(model.Synced), "failed calling webhook")
		assert.Equal(t, pooltest.Sizes{"a": 2}, w.Sizes())

		w.hubError = nil
		w.pass()
		assert.Equal(t, synced, w.Condition(model.Synced))
		assert.Equal(t, pooltest.Sizes{"a": 3}, w.Sizes())

		w.hubError, w.Pool.DeletionTimestamp = webhookIsDown(), new(metav1.Now())
		_, err = w.run()
		require.Error(t, err)
		assert.Contains(t, w.Message(model.Synced), "The pool's deletion waits. The pool's finalizer cannot be changed")
	})
}

func TestAPoolThatHasChangedMeanwhileIsNoFault(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.hubError = apierrors.NewConflict(schema.GroupResource{}, w.Pool.Name, errors.New("modified"))
		w.pass()
		assert.Empty(t, w.Pool.Status.Conditions)
	})
}

func TestLogFieldsThatTheHubRefusesHoldNothingUp(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const logFields = "hive.openshift.io/additional-log-fields"
		w.pass()
		w.Cluster.Annotations, w.hubError = map[string]string{logFields: `{"team":"a"}`}, webhookIsDown()
		w.Scale(3)
		_, err := w.run()
		require.Error(t, err)
		assert.EqualValues(t, 3, w.Pool.Status.Replicas)

		w.hubError = nil
		w.pass()
		assert.Equal(t, w.Cluster.Annotations, w.Pool.Annotations)
	})
}

func TestAMachineThatRefusesALabelHoldsUpOnlyItsNode(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.Pool.Annotations[annotations.SyncMachines], w.Pool.Spec.Labels = "true", map[string]string{"tier": "web"}
		w.spokeErrors[model.KindMachine] = problem.New(problem.MachineSetSyncFailed, "Refused.")
		w.Scale(5)
		w.pass()

		assert.Equal(t, pooltest.Sizes{"a": 5}, w.Sizes())
		assert.Equal(t, "False/MachineSetSyncFailed", w.Condition(model.Synced))
		for _, node := range w.Spoke.Nodes {
			assert.Empty(t, node.NodeLabels)
		}
	})
}

func TestAWriteThatKeepsLosingARaceIsReportedInTheEnd(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.pass()
		w.spokeErrors[model.KindMachineSet] = spoke.ErrStale
		w.Scale(3)
		for range 6 {
			wait := w.pass()
			require.Equal(t, synced, w.Condition(model.Synced))
			require.Positive(t, wait)
			time.Sleep(wait)
		}
		w.pass()
		assert.Equal(t, "False/MachineSetSyncFailed", w.Condition(model.Synced))
		assert.Contains(t, w.Message(model.Synced), "changes again before each write")
	})
}

func TestInAFleetWideChangeScalingGoesFirstButAFailureIsReportedAtOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.pass()
		w.runner.PromptReports = rate.NewLimiter(0, 0)
		var woken atomic.Int32
		w.runner.Requeue = func(types.NamespacedName) { woken.Add(1) }
		w.Scale(3)
		require.Equal(t, 15*time.Second, w.pass())
		time.Sleep(900 * time.Millisecond)
		w.Scale(4)
		require.Equal(t, 14100*time.Millisecond, w.pass(), "the longest wait is not extended")
		time.Sleep(900 * time.Millisecond)
		w.pass()
		assert.Equal(t, pooltest.Sizes{"a": 4}, w.Sizes())
		assert.EqualValues(t, 2, w.Pool.Status.Replicas)
		assert.Zero(t, woken.Load())

		time.Sleep(200 * time.Millisecond)
		assert.EqualValues(t, 1, woken.Load(), "a second without a change ends the wait")
		w.pass()
		assert.EqualValues(t, 4, w.Pool.Status.Replicas)

		w.spokeErrors[model.KindMachineSet] = problem.New(problem.MachineSetSyncFailed, "Refused.")
		w.Scale(5)
		w.pass()
		assert.Equal(t, "False/MachineSetSyncFailed", w.Condition(model.Synced))
	})
}

func TestAFleetWideChangeThatDoesNotEndDelaysEvenAFirstReportBy15SecondsAtMost(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.runner.PromptReports = rate.NewLimiter(0, 0)
		for size := range int64(30) {
			w.Scale(3 + size)
			w.pass()
			require.Empty(t, w.Pool.Status.Conditions)
			time.Sleep(500 * time.Millisecond)
		}
		w.pass()
		assert.Equal(t, synced, w.Condition(model.Synced))
	})
}

func TestNoReportIsPromptWhileChangesOutrunTheRate(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.pass()
		time.Sleep(time.Minute)
		w.runner.PromptReports = rate.NewLimiter(10, 2)
		for size := range int64(100) {
			w.Scale(3 + size)
			w.pass()
			time.Sleep(20 * time.Millisecond)
		}
		assert.EqualValues(t, 4, w.Pool.Status.Replicas, "only the burst is reported")

		time.Sleep(1100 * time.Millisecond)
		w.Scale(200)
		w.pass()
		assert.EqualValues(t, 200, w.Pool.Status.Replicas)
	})
}

func TestTheLossOfManySpokesIsReportedAt40PoolsASecondAndWithinAMinute(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.pass()
		reached := w.Pool
		w.outage = problem.New(problem.ClusterUnreachable, "Gone.")
		var waits []time.Duration
		for range 3000 {
			w.Pool, w.memory = reached, reconcile.Memory{}
			if wait := w.pass(); w.Condition(model.ClusterReachable) != "False/ClusterUnreachable" {
				waits = append(waits, wait)
			}
		}
		require.Len(t, waits, 3000-40)
		assert.InDelta(t, time.Second, waits[39], float64(time.Millisecond))
		require.Equal(t, time.Minute, waits[len(waits)-1])

		time.Sleep(time.Minute)
		w.pass()
		assert.Equal(t, "False/ClusterUnreachable", w.Condition(model.ClusterReachable))
	})
}
