package status_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/status"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

const (
	soak        = 10 * time.Minute
	noTurn      = "/"
	shutWindow  = "* 3 * * *"
	turnRolling = "True/Rolling"
)

// queued is a pool with an outdated Machine, under a limit on rollouts.
type queued struct {
	*pooltest.World

	outdated    int
	offered     bool
	ready       corev1.ConditionStatus
	progressing string
}

func newQueued() *queued {
	q := &queued{World: newWorld(), outdated: 1, ready: corev1.ConditionTrue, progressing: health.AwaitingTurn}
	q.LimitsRollouts, q.Pool.Annotations[annotations.MaxSurge] = true, "1"
	return q
}

func holdingATurn(t *testing.T) *queued {
	t.Helper()
	q := newQueued()
	q.offered = true
	require.Equal(t, turnRolling, q.after(0))
	q.offered, q.progressing = false, "RollingOut"
	return q
}

// after reports a pass that much later, and returns the pool's turn.
func (q *queued) after(d time.Duration) string {
	q.Now = q.Now.Add(d)
	planned := planWith()
	planned.Drift = &plan.Drift{}
	planned.Drift.Outdated = q.outdated
	verdict := health.Verdict{
		Ready:       hivev1.Condition{Type: model.Ready, Status: q.ready},
		Progressing: hivev1.Condition{Type: model.Progressing, Status: corev1.ConditionFalse, Reason: q.progressing},
	}
	q.Pool.Status = status.Reached(
		status.Findings{After: q.Scene, Plan: planned, Health: verdict, TurnOffered: q.offered, Soak: soak}, q.Now)
	return q.Condition(model.RolloutTurn)
}

func TestTurnIsTakenOnlyWhenOfferedAndAwaited(t *testing.T) {
	q := newQueued()
	assert.Equal(t, noTurn, q.after(time.Hour))
	q.offered, q.progressing = true, "Steady"
	assert.Equal(t, noTurn, q.after(0))
}

func TestWhoKeepsATurn(t *testing.T) {
	pause := func(q *queued) { q.Pool.Annotations[annotations.MaxSurge] = "0" }
	shut := func(q *queued) { q.Pool.Annotations[annotations.RolloutWindow] = shutWindow }
	for name, tc := range map[string]struct {
		happen func(*queued)
		want   string
	}{
		"rolling":                     {func(*queued) {}, turnRolling},
		"paused":                      {pause, noTurn},
		"outside its window":          {shut, noTurn},
		"paused, but not Ready":       {func(q *queued) { pause(q); q.ready = corev1.ConditionFalse }, "True/Halted"},
		"paused, but soaking":         {func(q *queued) { pause(q); q.outdated = 0 }, "True/Soaking"},
		"outside its window, soaking": {func(q *queued) { shut(q); q.outdated = 0 }, "True/Soaking"},
		"up to date, but not Ready": {func(q *queued) {
			q.outdated = 0
			q.ready = corev1.ConditionFalse
		}, "True/Halted"},
		"deleted": {
			func(q *queued) { q.Pool.DeletionTimestamp = &metav1.Time{Time: q.Now} }, noTurn,
		},
		"the limit is lifted": {func(q *queued) { q.LimitsRollouts = false }, noTurn},
		"without max-surge, even if not Ready": {func(q *queued) {
			delete(q.Pool.Annotations, annotations.MaxSurge)
			q.ready = corev1.ConditionFalse
		}, noTurn},
	} {
		t.Run(name, func(t *testing.T) {
			q := holdingATurn(t)
			tc.happen(q)
			assert.Equal(t, tc.want, q.after(time.Hour))
		})
	}
}

func TestSoakStartsAgainAfterTrouble(t *testing.T) {
	q := holdingATurn(t)
	q.outdated = 0
	q.after(0)
	q.ready = corev1.ConditionFalse
	q.after(soak - time.Minute)
	q.ready = corev1.ConditionTrue
	q.after(time.Minute)

	assert.Equal(t, "True/Soaking", q.after(soak-time.Second))
	assert.Equal(t, noTurn, q.after(status.SoakEnds(q.Pool.Status, soak).Sub(q.Now)))
}

func TestTurnOutlastsAnOutageButNotAPause(t *testing.T) {
	for reason, want := range map[problem.Reason]string{
		problem.ClusterUnreachable: turnRolling, problem.InvalidKubeconfig: turnRolling,
		problem.InvalidPool:   turnRolling,
		problem.ClusterPaused: noTurn, problem.ClusterHibernating: noTurn, problem.ClusterNotFound: noTurn,
	} {
		holder, waiter := holdingATurn(t), newQueued()
		waiter.after(0)
		for _, q := range []*queued{holder, waiter} {
			q.Pool.Status, _ = status.Unreached(q.Pool, problemWith(reason), time.Minute, q.Now)
		}
		assert.Equal(t, want, holder.Condition(model.RolloutTurn), reason)
		assert.NotEqual(t, "False/AwaitingTurn", waiter.Condition(model.Progressing), "%s: it could not take a turn",
			reason)
	}
}
