package apply

import (
	"errors"
	"time"

	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
	"poolkeeper.io/poolkeeper/pkg/util/fence"
)

const (
	maxRetryWait = time.Minute
	// A write that loses a race is planned again from a newer snapshot, and reported only if it keeps losing.
	maxConflicts = 6
	conflictWait = 25 * time.Millisecond
	// One write that is cut off is no fault, nor one that was not sent because the Lease was overdue.
	maxCutOffs = 1
	resendWait = time.Second
)

// retries holds, by subject, the planned changes whose last write failed.
type retries map[string]retry

type retry struct {
	conflicts, cutOffs, failures int
	// problem is nil while the failures are too few to report.
	problem *problem.Problem
	// The same writes are not sent again before notBefore, whatever wakes the pool.
	writes    map[hash]hash
	notBefore time.Time
}

// backOffError stands for a write that was not sent, because its time has not come.
type backOffError struct {
	problem *problem.Problem
	until   time.Time
}

func (e backOffError) Error() string { return e.problem.Error() }

// only forgets all that is no longer planned.
func (r retries) only(changes []model.Change) retries {
	kept := retries{}
	for _, change := range changes {
		if last, failed := r[change.Subject()]; failed {
			kept[change.Subject()] = last
		}
	}
	return kept
}

// note records a result, and returns what there is to report and when to try again. Either may be zero.
func (r retries) note(change model.Change, got result, now time.Time) (*problem.Problem, time.Time) {
	subject := change.Subject()
	last := r[subject]
	switch held, isHeld := errors.AsType[backOffError](got.err); {
	case isHeld:
		return held.problem, held.until
	case errors.Is(got.err, fence.ErrNotLeader), errors.Is(got.err, hub.ErrOvertaken):
		return last.problem, now.Add(resendWait)
	case got.err != nil:
		again := last.fail(change, got.err, now)
		r[subject] = last
		return last.problem, again
	case got.made == nil:
		return last.problem, time.Time{} // It stands until the attempt under way has ended.
	default:
		delete(r, subject)
		return nil, time.Time{}
	}
}

// fail counts one failure, and returns when to try again.
func (r *retry) fail(change model.Change, err error, now time.Time) time.Time {
	reason := model.SyncFailure(change.Object().Kind())
	_, notKept := errors.AsType[notKeptError](err)
	// Such writes can wake their own pool, or take long to fail, or be hundreds.
	strict := notKept || isPerMachine(change)
	switch fault, refused := errors.AsType[*problem.Problem](err); {
	case refused:
		r.problem, r.conflicts, r.cutOffs = fault, 0, 0
	case errors.Is(err, spoke.ErrStale):
		r.conflicts++
		if r.conflicts <= maxConflicts {
			return now.Add(conflictWait << r.conflicts)
		}
		strict = false
		r.problem = problem.New(reason, "%s changes again before each write to it.", change.Subject()).
			Fix("Find what else keeps writing to it.")
	default:
		r.cutOffs++
		if r.cutOffs <= maxCutOffs {
			return now.Add(resendWait)
		}
		strict = true
		r.problem = problem.New(reason, "The writes to %s keep being cut off before the cluster answers.",
			change.Subject()).
			Fix("Check the cluster's admission webhooks, and the time-outs of proxies on the way to it; " +
				"the write is retried with back-off.")
	}
	r.failures++
	again := now.Add(backoff.Delay(r.failures, maxRetryWait))
	if strict {
		r.writes, r.notBefore = writesOf(change), again
	}
	return again
}
