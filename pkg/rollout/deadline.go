package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// isLate asks for a pass at a deadline that is still to come.
func (r *Rollout) isLate(deadline time.Time) bool {
	if r.Now.Before(deadline) {
		r.writes.AgainAt(deadline)
	}
	return !r.Now.Before(deadline)
}

// resumed is when the spoke last came back from hibernation, a pause or an outage. No time before that counts
// against a step: its Machines may have been stopped.
func (r *Rollout) resumed() time.Time {
	if r.last.Reachable != "" && r.last.Reachable != corev1.ConditionTrue {
		return r.Stamp()
	}
	return r.Believable(r.last.ReachableSince)
}

// began is when the step that a set has under way did. One whose records are lost begins anew.
func (r *Rollout) began(s *Set) (at time.Time) {
	for _, m := range s.Released {
		at = order.Earliest(at, r.Believable(m.Released.At))
	}
	return cmp.Or(at, s.record.Step.At, r.Stamp())
}

func (r *Rollout) deadlineOf(s *Set, limit time.Duration) time.Time {
	return order.Latest(r.began(s), r.resumed()).Add(limit)
}

// isResuming tells whether a step that was interrupted is still within its new grace.
func (r *Rollout) isResuming() bool {
	return slices.ContainsFunc(r.sets, func(s *Set) bool {
		return (s.Surge > 0 || len(s.Released) > 0) && r.began(s).Before(r.resumed()) &&
			!r.isLate(r.resumed().Add(r.Grace()))
	})
}

// overdue says why a step gets no further. It is empty if all do. This halt is not stored, and ends with its cause.
func (r *Rollout) overdue() string {
	for _, s := range r.sets {
		if s.deadline.IsZero() || r.SparesWorkers || r.Spoke.AwaitsRules {
			continue
		}
		marked := where(s.machines, func(m *model.Machine) bool { return m.MarkedByOther && !s.isOutdated(m) })
		if len(marked) > 0 && s.Surge > 0 {
			return "The rollout is halted, because someone has marked Machine " + marked[0].Name + ", which would go " +
				"in place of an outdated one; delete it, or remove its annotation " + annotations.DeleteMachine + "."
		}
		if r.isLate(s.deadline) {
			return fmt.Sprintf("The rollout is halted, because a step has not ended within %s: %s. "+
				"It goes on once that is over; or revert the pool.", r.Grace(), r.awaits(s))
		}
	}
	return ""
}

// awaits says what a set's step waits for.
func (r *Rollout) awaits(s *Set) string {
	awaited := where(s.machines, func(m *model.Machine) bool { return !r.Spoke.IsReady(m) || s.isUnproven(m) })
	switch {
	case len(awaited) > 0:
		m := slices.MaxFunc(awaited, func(a, b *model.Machine) int { return a.Created.Compare(b.Created) })
		text := r.mention(m)
		if m.Node == "" && m.Created.After(r.began(s).Add(r.Grace()/2)) {
			text += "; see whether a MachineHealthCheck deletes replacements before they can join"
		}
		return text
	case len(s.machines) < int(s.Object.Replicas):
		return s.Object.Name + " has not made a replacement; see its events, and whether Machines are being deleted"
	default:
		return "the pool cannot spare the Machine that " + s.Object.Name + " would give up"
	}
}

func (r *Rollout) mention(m *model.Machine) string {
	return fmt.Sprintf("%s (%s)",
		m.Name, cmp.Or(health.Describe(r.Spoke, m), "its Node is cordoned, or does not meet a NodeReadinessRule"))
}
