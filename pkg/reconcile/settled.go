package reconcile

import (
	"slices"
	"time"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/status"
)

// isSettled tells a pool that has nothing to do but wait for Machines to join.
// Rollouts, moves and turns keep state in the status, so their next step can follow from a write to it.
func isSettled(f status.Findings) bool {
	p, turn, progress := f.Plan, f.After.Turn, f.Health.Progressing.Reason
	return len(p.Changes)+len(p.Problems)+len(f.Failures) == 0 && !p.Pending && !p.AwaitsPreflight &&
		!slices.ContainsFunc(p.Sets, func(set plan.Set) bool { return set.Role != plan.Paired }) &&
		p.Drift != nil && p.Drift.Outdated+len(p.Drift.Causes) == 0 &&
		!turn.Begun && !turn.Held && (progress == health.Steady || progress == health.MachinesJoining)
}

// settledPass is the ending of a settled pool's pass, and the version at which that left the pool.
type settledPass struct {
	ending

	version string
}

func (s settledPass) holdsFor(pool *hivev1.MachinePool, now time.Time) bool {
	return s.version == pool.ResourceVersion && (s.again.IsZero() || now.Before(s.again))
}
