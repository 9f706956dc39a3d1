package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"poolkeeper.io/poolkeeper/pkg/pool"
)

// slot is one wanted zone on its way through the planner.
type slot struct {
	pool.Placement

	// verb is Update, Adopt or Create, and empty when the zone is left alone.
	verb pool.Verb
	// set stands for the zone now, if any does. want is what it is to become.
	set, want *pool.MachineSet
	// site is where the set is, or is to be.
	site pool.Site
	// moved is true when the set is in another subnet and is to be patched.
	moved bool
	// cloned is true when the pool owns other sets in the zone.
	cloned bool

	size, surge int32
	bounds      *Bounds
	outdated    []*pool.Machine
	victims     []*pool.Machine
}

func (s *slot) leftAlone() bool { return s.verb == "" }

// pair gives each wanted zone its set, one to one. It also returns the owned sets that no zone took.
func (p *planner) pair() (slots []*slot, others []*pool.MachineSet) {
	owned := p.Owned()
	byZone := map[string][]*pool.MachineSet{}
	for _, set := range owned {
		zone := p.zoneOf(set)
		byZone[zone] = append(byZone[zone], set)
	}
	// A set of unknown whereabouts may be the very one that a zone seems to lack.
	mayCreate := !slices.ContainsFunc(byZone[""], p.isKnown)

	for _, placement := range p.layout.Placements {
		candidates := byZone[placement.Zone]
		s := &slot{Placement: placement, site: placement.Site, cloned: len(candidates) > 1}
		switch {
		case p.layout.Doubt:
			p.pairInDoubt(s, candidates)
		case len(candidates) > 0:
			p.pairOwned(s, candidates)
		case placement.Problem != nil:
			p.report(placement.Problem)
		case mayCreate:
			p.adoptOrCreate(s)
		}
		if s.set != nil && !s.leftAlone() {
			p.yieldToOthers(s)
		}
		slots = append(slots, s)
	}
	return slots, slices.DeleteFunc(owned, func(set *pool.MachineSet) bool {
		return slices.ContainsFunc(slots, func(s *slot) bool { return s.set == set })
	})
}

// zoneOf trusts the subnet over the zone that a set names, as EC2 does.
func (p *planner) zoneOf(set *pool.MachineSet) string {
	location := p.layout.Locations[set.Name]
	var zones []string
	for _, placement := range p.layout.Placements {
		if location.Subnet != "" && location.Subnet == placement.Subnet {
			zones = append(zones, placement.Zone)
		}
	}
	if len(zones) == 1 {
		return zones[0]
	}
	return location.Zone
}

// isKnown tells whether more than its label says that a set is the pool's.
func (p *planner) isKnown(set *pool.MachineSet) bool {
	return p.InStatus(set) || p.layout.Locations[set.Name].UsualName
}

func (p *planner) take(s *slot, set *pool.MachineSet) {
	s.set, s.site = set, p.layout.Locations[set.Name].Site
}

func (p *planner) pairInDoubt(s *slot, candidates []*pool.MachineSet) {
	if set := p.Original(candidates, p.layout.Locations); set != nil {
		p.take(s, set)
		if p.InStatus(set) {
			s.verb = pool.Update
		}
	}
}

func (p *planner) pairOwned(s *slot, candidates []*pool.MachineSet) {
	p.take(s, p.Original(candidates, p.layout.Locations))
	if problem := cmp.Or(s.Problem, s.site.Problem); problem != nil {
		p.report(problem)
		return
	}
	inSubnet := slices.DeleteFunc(slices.Clone(candidates), func(set *pool.MachineSet) bool { return !p.isAt(set, s) })
	switch {
	case len(inSubnet) > 0:
		p.take(s, p.Original(inSubnet, p.layout.Locations))
		s.verb = pool.Update
	case p.options.Override:
		s.verb, s.moved = pool.Update, true
	default:
		p.report(pool.Problemf(pool.SubnetMismatch, "MachineSet %s is in %s, but the pool wants %s in %s.",
			s.set.Name, s.site.Subnet, s.Subnet, s.Zone).
			Fix("To move the set, annotate the pool " + pool.AnnotationOverride + "=true. " +
				"To keep it where it is, list its subnet in the same edit that adds the annotation."))
	}
}

func (p *planner) isAt(set *pool.MachineSet, s *slot) bool {
	location, located := p.layout.Locations[set.Name]
	return located && location.Problem == nil && location.Subnet == s.Subnet && p.zoneOf(set) == s.Zone
}

func (p *planner) adoptOrCreate(s *slot) {
	adoptable := pool.Select(p.Spoke.Sets, func(set *pool.MachineSet) bool {
		return set.Pool() == "" && !set.Deleting && p.layout.Locations[set.Name].UsualName && p.isAt(set, s)
	})
	switch holder := p.Spoke.Sets[s.Name]; {
	case len(adoptable) > 0:
		p.take(s, p.Original(adoptable, p.layout.Locations))
		s.verb = pool.Adopt
	case holder != nil:
		p.report(pool.Problemf(pool.NameConflict, "The set for %s would be named %s, but a MachineSet of that name %s.",
			s.Zone, s.Name, p.describeHolder(holder)).
			Fix("If that set is the pool's, give it the label " + pool.LabelPool + "=" + p.Pool.Spec.Name +
				"; if not, remove it, or remove its zone from the pool."))
	default:
		s.verb = pool.Create
	}
}

func (p *planner) describeHolder(holder *pool.MachineSet) string {
	location := p.layout.Locations[holder.Name]
	switch {
	case holder.Deleting:
		return "is still being deleted"
	case holder.Pool() != "" && holder.Pool() != p.Pool.Spec.Name:
		return "belongs to pool " + holder.Pool()
	case location.Problem != nil || location.Zone == "":
		return "exists, and its place cannot be determined"
	default:
		return "is in " + cmp.Or(location.Subnet, location.Zone)
	}
}

// yieldToOthers leaves a zone alone when another controller is in charge of its set.
func (p *planner) yieldToOthers(s *slot) {
	if problem := p.managedElsewhere(s.set); problem != nil {
		p.report(problem)
		s.verb, s.moved = "", false
	}
}

// annotationAutoscaler is how the spoke marks a set that an autoscaler is in charge of.
const annotationAutoscaler = "autoscaling.openshift.io/machineautoscaler"

func (p *planner) managedElsewhere(set *pool.MachineSet) *pool.Problem {
	if set.ClusterAPI {
		return pool.Problemf(pool.ManagedElsewhere, "Cluster API is in charge of MachineSet %s.", set.Name).
			Fix("Set its spec.authoritativeAPI to MachineAPI, or manage it through Cluster API alone.")
	}
	if why, unreadable := p.Spoke.Unreadable[pool.KindAutoscaler]; unreadable && set.Annotations[annotationAutoscaler] != "" {
		return pool.Problemf(pool.AutoscalerSyncFailed, "MachineSet %s has a MachineAutoscaler, but those cannot be listed: %s.", set.Name, why).
			Fix("Let the kubeconfig list them; if the autoscaler is gone, remove the set's annotation " + annotationAutoscaler + ".")
	}
	foreign := pool.Select(p.Spoke.Autoscalers, func(a *pool.Autoscaler) bool {
		return a.Target == set.Name && a.Pool() != p.Pool.Spec.Name && !a.Deleting
	})
	if len(foreign) == 0 {
		return nil
	}
	return pool.Problemf(pool.ManagedElsewhere, "MachineAutoscaler %s, which is not the pool's, is in charge of MachineSet %s.",
		foreign[0].Name, set.Name).
		Fix("Delete that autoscaler, or give it the label " + pool.LabelPool + "=" + p.Pool.Spec.Name + ".")
}

// checkSlots returns the refusals that show only once the zones are known.
func (p *planner) checkSlots(slots []*slot) []*pool.Problem {
	var problems []*pool.Problem
	for _, s := range slots {
		switch {
		case s.set != nil:
		case len(s.Name) > validation.LabelValueMaxLength: // Also in doubt, or the pool would be resized just before it is refused.
			problems = append(problems, pool.Problemf(pool.NameTooLong, "The MachineSet name %s has %d characters; the limit is %d.",
				s.Name, len(s.Name), validation.LabelValueMaxLength).Fix("Make a pool with a shorter spec.name."))
		case s.verb == pool.Create && len(validation.IsDNS1123Subdomain(s.Name)) > 0:
			problems = append(problems, pool.Problemf(pool.InvalidPool, "%q is not a valid name for a MachineSet.", s.Name).
				Fix("Use lower-case letters, digits and hyphens in spec.name and the zones."))
		}
	}
	if bounds := p.Pool.Spec.Autoscaling; bounds != nil && p.layout.NoScaleFromZero && int(bounds.MinReplicas) < len(slots) {
		problems = append(problems, pool.Problemf(pool.MinReplicasTooSmall,
			"minReplicas is %d, but this platform cannot autoscale a set from zero and the pool has %d.", bounds.MinReplicas, len(slots)).
			Fix("Raise minReplicas to the number of sets."))
	}
	return problems
}
