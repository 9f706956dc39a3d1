package reconcile_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// resume makes a pass that nothing has woken, and tells whether it planned.
func (w *world) resume() (planned bool, wait time.Duration) {
	w.t.Helper()
	looks := w.looks
	again, err := w.runner.Resume(w.t.Context(), &w.memory, w.Pool.DeepCopy(), w.Cluster)
	require.NoError(w.t, err)
	return w.looks > looks, max(0, time.Until(again))
}

// scaleWithTheFleet leaves the pool settled, with its report put off.
func (w *world) scaleWithTheFleet(replicas int64) {
	w.Pool.Spec.Platform.GCP.Raw = `{"type":"n2-standard-4"}` // Without one, its Machines could not be judged.
	w.pass()
	w.runner.PromptReports = rate.NewLimiter(0, 0)
	w.Scale(replicas)
	w.pass()
	w.pass()
	planned, _ := w.resume()
	require.False(w.t, planned)
	require.EqualValues(w.t, 2, w.Pool.Status.Replicas)
}

func TestASettledPoolIsNotPlannedForItsLateReportOrItsEcho(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.scaleWithTheFleet(3)
		time.Sleep(2 * time.Second)
		planned, _ := w.resume()
		assert.False(t, planned)
		assert.EqualValues(t, 3, w.Pool.Status.Replicas)

		reported := w.Pool.DeepCopy()
		planned, wait := w.resume()
		assert.False(t, planned)
		assert.Equal(t, reported, w.Pool)
		assert.Equal(t, pooltest.Grace-2*time.Second, wait, "the missing Machine's deadline stands")
	})
}

func TestAResumedPoolIsPlannedIfItsLastPassNoLongerHolds(t *testing.T) {
	for name, outdate := range map[string]func(*world){
		"someone else has written to the pool": func(w *world) { w.Pool.ResourceVersion = "1000" },
		"a deadline has come":                  func(*world) { time.Sleep(pooltest.Grace) },
		"a request has become due": func(w *world) {
			w.Pool.Annotations[annotations.ReplaceBefore] = time.Now().Add(5 * time.Second).Format(time.RFC3339)
			w.pass()
			time.Sleep(5 * time.Second)
		},
		"it has written to the spoke": func(w *world) {
			w.Scale(4)
			w.pass()
		},
		"a Machine is to be replaced": func(w *world) {
			w.Spoke.Machines[0].Replace = true
			w.pass()
			w.pass()
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.scaleWithTheFleet(3)
				outdate(w)
				planned, _ := w.resume()
				assert.True(t, planned)
				assert.Equal(t, synced, w.Condition(model.Synced))
			})
		})
	}
}
