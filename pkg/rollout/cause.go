package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Cause is why a Machine is to be replaced. Every cause takes the same steps, budget, pause and window.
type Cause string

const (
	// Drift is a difference from the Machine that the pool describes, which only a new one can cure.
	Drift Cause = "Drift"
	// Requested is for a Machine that someone has asked to have replaced.
	Requested Cause = "Requested"
	// Expired is for one that is older than its pool's max-age.
	Expired Cause = "Expired"
	// SpotReturn is for an on-demand Machine of a fallback, once its set launches spot ones again.
	SpotReturn Cause = "SpotReturn"
)

// Causes lists them all.
func Causes() []Cause { return []Cause{Drift, Requested, Expired, SpotReturn} }

// grounds is all that speaks for replacing one Machine.
type grounds struct {
	// cause is the one that is named. It is empty for a Machine that may stay.
	cause Cause
	// change is true if the pool's edit calls for it, and upkeep if it is due in any case, and so needs no turn.
	// With neither, it has drifted in a pool that does not ask for that to be cured.
	change, upkeep bool
}

// causeOf is the one place where a Machine is chosen for replacement.
func (r *Rollout) causeOf(m *model.Machine, s *Set) (g grounds) {
	switch {
	case r.Spoke.IsUnwanted(m):
		g.cause = Requested
	case r.isExpired(m):
		g.cause = Expired
	case slices.Contains(s.OnDemand, m) && r.Surge != nil && !r.Implied:
		g.cause = SpotReturn
	}
	g.upkeep = g.cause != ""
	if r.Options.Requests(m.Created, r.Now) {
		g.cause, g.change = Requested, true
	}
	if _, drifted := s.Drifted[m]; (drifted || slices.Contains(s.LackTaint, m)) && (!r.Implied || g.cause == "") {
		g.cause, g.change = Drift, !r.Implied
	}
	return g
}

// isExpired asks for a pass at an expiry that is to come. A Machine that never joins is a fault, and no matter of age.
func (r *Rollout) isExpired(m *model.Machine) bool {
	if r.Options.MaxAge == 0 || m.Node == "" {
		return false
	}
	expiry := order.IfAfter(m.Created.Add(r.Options.MaxAge), r.Now)
	r.writes.AgainAt(expiry)
	return expiry.IsZero()
}

// noteCause files a Machine that has one. It is called outdated if a rollout may take it.
func (r *Rollout) noteCause(m *model.Machine, s *Set) {
	g := r.causeOf(m, s)
	if g.cause == "" {
		return
	}
	switch r.grounds[m.Name] = g; {
	case !g.change && !g.upkeep:
	case r.Spoke.IsProtected(m):
		r.protected = append(r.protected, m.Name)
	default:
		s.Outdated = append(s.Outdated, m)
		if r.Spoke.IsUnwanted(m) || r.isExpired(m) {
			s.renewed = append(s.renewed, m)
		}
		if r.Spoke.IsUnwanted(m) && m.Node != "" && !m.Failed() && !r.Spoke.IsReady(m) {
			s.Sick = append(s.Sick, m)
		}
	}
}

// replaceable returns the outdated Machines that a step could still begin with.
func (r *Rollout) replaceable(s *Set) []*model.Machine {
	return where(s.Outdated, func(m *model.Machine) bool {
		return !s.Held && m.Set != "" && !m.ClusterAPI && (!r.autoscales() || !r.wouldBeAdopted(m))
	})
}

// due returns those that a step may begin with now. Sick ones go before any other of the pool.
func (r *Rollout) due(s *Set) []*model.Machine {
	sick := r.sick() > 0
	return where(r.replaceable(s), func(m *model.Machine) bool {
		return (r.Wait == Stall{} || r.grounds[m.Name].upkeep) && (!sick || slices.Contains(s.Sick, m))
	})
}

// sick counts the Machines that are not ready, and that someone has asked to have replaced.
func (r *Rollout) sick() (count int32) {
	for _, s := range r.sets {
		count += int32(len(s.Sick))
	}
	return count
}

// isIll tells whether the pool is not Ready for more than the Machines whose replacement is the cure.
func (r *Rollout) isIll() bool {
	return r.last.Ready == corev1.ConditionFalse && (r.sick() == 0 || r.budget.Spare()+r.sick() < 0)
}

// byUrgency puts first the sets with a Machine that is due in any case, by the oldest of those.
func (r *Rollout) byUrgency() []*Set {
	oldest := map[*Set]time.Time{}
	for _, s := range r.sets {
		for _, m := range s.renewed {
			oldest[s] = order.Earliest(oldest[s], m.Created)
		}
	}
	return slices.SortedStableFunc(slices.Values(r.sets), func(a, b *Set) int {
		return cmp.Or(order.TrueFirst(len(a.renewed) > 0, len(b.renewed) > 0), oldest[a].Compare(oldest[b]))
	})
}

// CausesOf names those of a set's Machines, for events.
func (r *Rollout) CausesOf(machines ...*model.Machine) string {
	var causes []string
	for _, m := range machines {
		if cause := r.grounds[m.Name].cause; cause != "" {
			causes = append(causes, string(cause))
		}
	}
	if len(causes) == 0 {
		return ""
	}
	return " (" + strings.Join(order.Distinct(causes), ", ") + ")"
}

// ByCause counts the Machines that have each.
func (r Report) ByCause() map[Cause]int {
	counts := map[Cause]int{}
	for _, cause := range r.Causes {
		counts[cause]++
	}
	return counts
}

// DescribeCauses is a sentence that begins with a space, or empty.
func (r Report) DescribeCauses() string {
	var parts []string
	counts := r.ByCause()
	for _, cause := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[cause], cause))
	}
	if len(parts) == 0 {
		return ""
	}
	return " By cause: " + strings.Join(parts, ", ") + "."
}

// count sorts the Machines that have a cause, or lack a patch, by what they mean for the pool.
func (r *Rollout) count() Report {
	report := Report{Causes: map[string]Cause{}}
	for _, s := range r.sets {
		for _, m := range s.all {
			g, unpatched := r.grounds[m.Name], slices.Contains(s.Unpatched, m)
			if g.cause != "" {
				report.Causes[m.Name] = g.cause
			}
			_, drifted := s.Drifted[m]
			if g.cause == Drift || g.cause == Requested || drifted || unpatched {
				report.Outdated++
			}
			if (g.change && s.isOutdated(m)) || (unpatched && !r.Implied) {
				report.Changing++
			}
		}
	}
	return report
}

// hasChange tells whether a Machine that may be taken is outdated by the pool's edit.
func (r *Rollout) hasChange() bool {
	return slices.ContainsFunc(r.sets, func(s *Set) bool {
		return slices.ContainsFunc(s.Outdated, func(m *model.Machine) bool { return r.grounds[m.Name].change })
	})
}
