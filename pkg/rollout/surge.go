package rollout

import (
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
		return min(s.Object.Surge(), int32(len(r.replaceable(s))-len(s.unusable)), s.Target)
	default:
		return 0
	}
}

// Doubts tells whether the surge that a set claims may be left over from another time, and so be no extra at all.
func (r *Rollout) Doubts(s *Set) bool {
	return s.Object != nil && !s.Held && s.Object.Surge() > 0 &&
		(len(s.Outdated) == 0 || (r.autoscales() && s.stored.Step.Surge == 0))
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
	raise := max(0, min(room, int32(len(r.replaceable(s)))-s.Surge, s.Target-s.Surge))
	s.Surge, s.Replicas = s.Surge+raise, s.Replicas+raise
	return raise
}

// lowerSurge removes the outdated Machines whose replacements are ready, and tells whether there were any.
func (r *Rollout) lowerSurge(s *Set, halted bool) (lowered bool) {
	goes := func(m *model.Machine) bool {
		if !s.isOutdated(m) || m.ClusterAPI {
			return false
		}
		if m.Node == "" {
			return !s.isReplacement(m)
		}
		return !halted && r.Spoke.IsReady(m) && r.standIns(s, m, r.budget.Staying(s.Object.Name)) >= s.Target
	}
	for !r.SparesWorkers && s.Surge > 0 && r.budget.Remove(s.Object.Name, goes) != nil {
		s.Surge, s.Replicas, lowered = s.Surge-1, s.Replicas-1, true
	}
	return lowered
}
