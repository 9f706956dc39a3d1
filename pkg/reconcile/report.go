package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/stages"
	"poolkeeper.io/poolkeeper/pkg/status"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// conclude sums up a pass that made a plan.
func (r *Runner) conclude(
	m *Memory, pool *hivev1.MachinePool, seen observation, planned decision, done applied,
) ending {
	end := ending{
		zones: planned.Zones, wrote: len(done.Made) > 0, again: order.Earliest(seen.again, planned.Again, done.Again),
	}
	switch {
	case done.Hub.Overtaken:
		end.err = hub.ErrOvertaken
	case done.CutShort:
	case pool.DeletionTimestamp != nil && len(planned.Problems)+len(done.Failures) == 0:
		end.removed = true
	default:
		found, now := status.Findings{
			After: done.after, Plan: planned.Plan, Failures: done.Failures, Ownership: m.unsaved,
			Health: m.judge(planned.Plan, done.after),
		}, time.Now()
		end.status = new(status.Reached(found, now))
		end.problems = slices.Concat(planned.Problems, done.Failures, planned.Warnings)
		end.urgency = urgencyOf(pool.Status, found, done.Made)
		end.settled = end.urgency == routine && isSettled(found)
		end.again = order.Earliest(end.again, found.Health.Expires,
			order.IfAfter(stages.StandingOf(*end.status).SoakEnds(found.After.Turn.Soak), now))
	}
	return end
}

func (m *Memory) judge(planned plan.Plan, after model.Scene) (verdict health.Verdict) {
	after.Now = time.Now()
	in := planned.Health(after)
	verdict, m.health = health.Judge(in, m.health)
	m.machines = &MachineCounts{Wanted: in.Wanted, Ready: verdict.ReadyMachines}
	if planned.Drift != nil {
		m.machines.Outdated, m.machines.ByCause = new(planned.Drift.Outdated), planned.Drift.ByCause()
	}
	return verdict
}

// report tells the hub how a pass ended, and returns what Run does.
func (r *Runner) report(
	ctx context.Context, m *Memory, pool *hivev1.MachinePool, cluster *hivev1.ClusterDeployment, end ending,
) (time.Time, error) {
	if end.removed {
		r.Spokes.Leave(client.ObjectKeyFromObject(pool))
		var refused *ending
		pool, refused = r.updateFinalizer(ctx, m, pool, removeFinalizer)
		end = *cmp.Or(refused, &ending{})
	}
	overtaken := errors.Is(end.err, hub.ErrOvertaken)
	if overtaken {
		end = m.awaitHubCache(end.again, time.Now())
	} else {
		m.overtakenSince = time.Time{}
	}
	end.again = order.Earliest(end.again,
		order.IfAfter(annotations.ReadOptions(pool.Annotations).ReplaceBefore, time.Now()))

	pool, again, err := r.reportStatus(ctx, m, pool, cluster, end)
	if err = errors.Join(end.err, err); err == nil && !overtaken {
		err = r.annotate(ctx, m, pool, cluster, end.zones) // Last, so that a refusal holds up nothing.
	}
	// It is kept only for a pass that is sure to come: for an echo, or when the status is due.
	if m.settled = nil; end.settled && err == nil && (m.written != nil || !again.IsZero()) {
		m.settled = &settledPass{ending: end, version: cmp.Or(m.written, pool).ResourceVersion}
	}
	if isConflict(err) {
		err = nil
	}
	return order.Earliest(end.again, again), err
}

// awaitHubCache ends a pass that the hub overtook. It is silent unless the cache stays behind.
func (m *Memory) awaitHubCache(again, now time.Time) ending {
	m.overtakenSince = order.Earliest(m.overtakenSince, now)
	lag := now.Sub(m.overtakenSince)
	end := ending{again: order.Earliest(again, now.Add(min(max(lag, 50*time.Millisecond), watchLag)))}
	if lag >= watchLag {
		end.obstacle = problem.New(hub.ReadFailed,
			"The controller's watch of the hub is behind the hub, so nothing is deleted.").
			Fix("If this lasts, check the hub's API server, or restart the controller.")
	}
	return end
}

// reportStatus writes the status once it is due. It returns the pool as it then is, and when the status is due,
// or changes with no event.
func (r *Runner) reportStatus(
	ctx context.Context, m *Memory, pool *hivev1.MachinePool, cluster *hivev1.ClusterDeployment, end ending,
) (_ *hivev1.MachinePool, again time.Time, err error) {
	var next hivev1.MachinePoolStatus
	problems, now := end.problems, time.Now()
	switch {
	case end.obstacle != nil:
		next, again = status.Unreached(m.withUnsaved(pool), end.obstacle, r.UnreachableGrace, now)
		status.UnseenTurn(&next, pool, cluster, end.obstacle, r.Permit(ctx, pool, cluster), now)
		problems, m.machines = []*problem.Problem{end.obstacle}, nil
	case end.status != nil:
		next = *end.status
	default:
		return pool, again, nil
	}
	next.Undecodable = "" // So a stored status that needs repair differs.
	differs := !equality.Semantic.DeepEqual(next, pool.Status)
	if due := r.statusDue(m, pool, end, differs, now); now.Before(due) {
		return pool, order.Earliest(again, due), nil
	}
	r.announceProblems(ctx, m, pool, problems)
	if differs {
		pool, err = r.writeStatus(ctx, m, pool, next)
	}
	if err == nil {
		m.unsaved, m.statusRefusal = plan.Ownership{}, ""
	}
	return pool, again, err
}
