package rollout

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// Cause is why a Machine is to be replaced. Every cause takes the same steps, budget, pause and window.
type Cause string

const (
	// Drift is a difference from the Machine that the pool describes, which only a new one can cure.
	Drift Cause = "Drift"
	// Requested is for a Machine that someone has asked to have replaced.
	Requested Cause = "Requested"
)

// causeOf is the one place where a Machine is chosen for replacement. It is empty for one that may stay.
// A Machine that has a cause is called outdated.
func (r *Rollout) causeOf(m *model.Machine, s *Set) Cause {
	if _, drifted := s.Drifted[m]; drifted || slices.Contains(s.LackTaint, m) {
		return Drift
	}
	if r.Requests(m) {
		return Requested
	}
	return ""
}

// replaceable returns the outdated Machines that a step could still begin with.
func (r *Rollout) replaceable(s *Set) []*model.Machine {
	return where(s.Outdated, func(m *model.Machine) bool {
		return !s.Held && m.Set != "" && !m.ClusterAPI && (!r.autoscales() || !r.wouldBeAdopted(m))
	})
}
