package rollout

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// KeptSurge is the part of a set's surge that is still of use on the way to its Target. The rest is surplus.
func (r *Rollout) KeptSurge(s *Set) int32 {
	switch {
	case s.Object == nil:
		return 0
	case s.Held:
		return s.Object.Surge()
	case r.Surge != nil && !r.autoscales() && r.halt() == nil:
		kept := min(s.Object.Surge(), int32(len(r.replaceable(s))-len(s.unusable)), s.Target)
		if s.stored.Step.Surge == 0 { // Without a step on record, only replicas that are there bear a surge out.
			kept = max(0, min(kept, s.Object.Replicas-s.Target))
		}
		return kept
	default:
		return 0
	}
}

// Floor is for a pool whose size only its sets tell. A surge that is left over from another time is no extra at all,
// so it returns how many of a set's replicas are its size whatever surge it claims.
func (r *Rollout) Floor(s *Set) int32 {
	switch {
	case s.Object == nil || s.Held || s.Object.Surge() == 0:
		return 0
	case s.stored.Step.Surge == 0 && (r.autoscales() || len(s.Outdated) == 0):
		return s.Object.Replicas
	case len(s.Outdated) == 0:
		return min(s.Object.Replicas, int32(len(where(s.machines, hasNode))))
	default:
		return 0
	}
}

// endSurges lowers the surges as far as their replacements are ready, and starts the clock for those that wait.
func (r *Rollout) endSurges() {
	halted := r.trouble() != ""
	for _, s := range r.sets {
		lowered := s.standsStill() && r.lowerSurge(s, halted)
		if !lowered && !s.Held && s.Surge > 0 && s.Surge == s.record.Step.Surge {
			s.deadline = r.deadlineOf(s, r.Grace())
		}
	}
}

// raiseSurge begins up to room steps, and returns how many.
func (r *Rollout) raiseSurge(s *Set, room int32) int32 {
	raise := max(0, min(room, int32(len(r.due(s)))-s.Surge, s.Target-s.Surge))
	s.Surge, s.Replicas = s.Surge+raise, s.Replicas+raise
	return raise
}

// lowerSurge removes the outdated Machines whose replacements are ready, and tells whether there were any.
func (r *Rollout) lowerSurge(s *Set, halted bool) (lowered bool) {
	// A step that upkeep has begun must not end with a Machine whose turn has not come.
	due := r.due(s)
	goes := func(m *model.Machine) bool {
		if !s.isOutdated(m) || (len(due) > 0 && !slices.Contains(due, m)) || m.ClusterAPI {
			return false
		}
		if m.Node == "" {
			return !s.isReplacement(m)
		}
		return !halted && (r.Spoke.IsReady(m) || slices.Contains(s.Sick, m)) &&
			r.standIns(s, m, r.budget.Staying(s.Object.Name)) >= s.Target
	}
	for !r.SparesWorkers && s.Surge > 0 && r.budget.Remove(s.Object.Name, goes) != nil {
		s.Surge, s.Replicas, lowered = s.Surge-1, s.Replicas-1, true
	}
	return lowered
}
