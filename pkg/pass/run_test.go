package pass_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"poolkeeper.io/poolkeeper/pkg/internal/pooltest"
	"poolkeeper.io/poolkeeper/pkg/pool"
	"poolkeeper.io/poolkeeper/pkg/spoke"
)

func webhookIsDown() error { return apierrors.NewInternalError(errors.New("failed calling webhook")) }

func TestAFinalizerThatTheHubRefusesIsReported(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.Scale(3)
		w.hubError = webhookIsDown()
		_, err := w.run()
		require.Error(t, err, "so that the queue tries again")
		assert.Equal(t, "False/HubWriteFailed", w.Condition(pool.Synced))
		assert.Contains(t, w.Message(pool.Synced), "failed calling webhook")
		assert.Equal(t, pooltest.Sizes{"a": 2}, w.Sizes())

		w.hubError = nil
		w.pass()
		assert.Equal(t, synced, w.Condition(pool.Synced))
		assert.Equal(t, pooltest.Sizes{"a": 3}, w.Sizes())

		w.hubError, w.Pool.DeletionTimestamp = webhookIsDown(), new(metav1.Now())
		_, err = w.run()
		require.Error(t, err)
		assert.Contains(t, w.Message(pool.Synced), "The pool's deletion waits. The pool's finalizer cannot be changed")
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
		w.Pool.Annotations[pool.AnnotationSyncMachines], w.Pool.Spec.Labels = "true", map[string]string{"tier": "web"}
		w.spokeErrors[pool.KindMachine] = pool.Problemf(pool.MachineSetSyncFailed, "Refused.")
		w.Scale(5)
		w.pass()

		assert.Equal(t, pooltest.Sizes{"a": 5}, w.Sizes())
		assert.Equal(t, "False/MachineSetSyncFailed", w.Condition(pool.Synced))
		for _, node := range w.Spoke.Nodes {
			assert.Empty(t, node.NodeLabels)
		}
	})
}

func TestAWriteThatKeepsLosingARaceIsReportedInTheEnd(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.pass()
		w.spokeErrors[pool.KindMachineSet] = spoke.ErrStale
		w.Scale(3)
		for range 6 {
			wait := w.pass()
			require.Equal(t, synced, w.Condition(pool.Synced))
			require.Positive(t, wait)
			time.Sleep(wait)
		}
		w.pass()
		assert.Equal(t, "False/MachineSetSyncFailed", w.Condition(pool.Synced))
		assert.Contains(t, w.Message(pool.Synced), "changes again before each write")
	})
}

func TestInARushScalingGoesFirstButAFailureIsReportedAtOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.pass()
		w.runner.PromptReports = rate.NewLimiter(0, 0)
		w.Scale(3)
		require.Equal(t, 4*time.Second, w.pass())
		time.Sleep(3 * time.Second)
		w.Scale(4)
		require.Equal(t, time.Second, w.pass(), "a wait that has begun is not extended")
		assert.Equal(t, pooltest.Sizes{"a": 4}, w.Sizes())
		assert.EqualValues(t, 2, w.Pool.Status.Replicas)

		time.Sleep(time.Second)
		w.pass()
		assert.EqualValues(t, 4, w.Pool.Status.Replicas)

		w.spokeErrors[pool.KindMachineSet] = pool.Problemf(pool.MachineSetSyncFailed, "Refused.")
		w.Scale(5)
		w.pass()
		assert.Equal(t, "False/MachineSetSyncFailed", w.Condition(pool.Synced))
	})
}
