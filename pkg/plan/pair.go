package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

// action is what is done about a wanted zone.
type action int

const (
	// hold leaves the zone alone, whether it has a set or not.
	hold action = iota
	create
	adopt
	update
	// move is an update that takes the set to another subnet.
	move
)

// pairedZone is a wanted zone with its set.
type pairedZone struct {
	model.Placement

	action action
	// set is nil if none stands for the zone yet.
	set *model.MachineSet
	// cloned is true when the pool owns other sets in the zone.
	cloned bool
}

func (z pairedZone) held() bool { return z.action == hold }

// pair gives each wanted zone its set, one to one. It also returns the owned sets that no zone took.
func (p *planner) pair(found *problem.Findings) (zones []pairedZone, others []*model.MachineSet) {
	owned := p.Owned()
	byZone := map[string][]*model.MachineSet{}
	for _, set := range owned {
		zone := p.layout.zoneOf(set)
		byZone[zone] = append(byZone[zone], set)
	}
	// A set of unknown whereabouts may be the very one that a zone seems to lack.
	mayCreate := !slices.ContainsFunc(byZone[""], p.isKnown)

	for _, at := range p.layout.Placements {
		candidates := byZone[at.Zone]
		z := pairedZone{Placement: at, cloned: len(candidates) > 1}
		var fault *problem.Problem
		switch {
		case p.layout.inDoubt():
			if z.set = p.Original(candidates, p.layout.Locations); z.set != nil && p.InStatus(z.set) {
				z.action = update
			}
		case len(candidates) > 0:
			z.set, z.action, fault = p.pairOwned(at, candidates)
		case at.Problem != nil:
			fault = at.Problem
		case mayCreate:
			z.set, z.action, fault = p.adoptOrCreate(at)
		}
		if z.set != nil && !z.held() {
			fault = p.managedElsewhere(z.set)
		}
		if fault != nil {
			z.action = hold
			found.Report(fault)
		}
		zones = append(zones, z)
	}
	return zones, slices.DeleteFunc(owned, func(set *model.MachineSet) bool {
		return slices.ContainsFunc(zones, func(z pairedZone) bool { return z.set == set })
	})
}

// isKnown tells whether more than its label says that a set is the pool's.
func (p *planner) isKnown(set *model.MachineSet) bool {
	return p.InStatus(set) || p.layout.Locations[set.Name].UsualName
}

func (p *planner) pairOwned(
	at model.Placement, candidates []*model.MachineSet,
) (*model.MachineSet, action, *problem.Problem) {
	original := p.Original(candidates, p.layout.Locations)
	location := p.layout.Locations[original.Name]
	inSubnet := slices.DeleteFunc(slices.Clone(candidates),
		func(set *model.MachineSet) bool { return !p.layout.isAt(set, at) })
	switch {
	case at.Problem != nil || location.Problem != nil:
		return original, hold, cmp.Or(at.Problem, location.Problem)
	case len(inSubnet) > 0:
		return p.Original(inSubnet, p.layout.Locations), update, nil
	case p.options.Override, p.Turn.Held: // The annotation may be a part of the change that waits.
		return original, move, nil
	default:
		return original, hold, problem.New(problem.SubnetMismatch,
			"MachineSet %s is in %s, but the pool wants %s in %s.",
			original.Name, location.Subnet, at.Subnet, at.Zone).
			Fix("To move the set, annotate the pool " + annotations.Override + "=true. " +
				"To keep it where it is, list its subnet in the same edit that adds the annotation.")
	}
}

func (p *planner) adoptOrCreate(at model.Placement) (*model.MachineSet, action, *problem.Problem) {
	adoptable := model.Select(p.Spoke.Sets, func(set *model.MachineSet) bool {
		return set.Pool() == "" && !set.Deleting && p.layout.Locations[set.Name].UsualName && p.layout.isAt(set, at)
	})
	switch holder := p.Spoke.Sets[at.Name]; {
	case len(adoptable) > 0:
		return p.Original(adoptable, p.layout.Locations), adopt, nil
	case holder != nil:
		return nil, hold, problem.New(problem.NameConflict,
			"The set for %s would be named %s, but a MachineSet of that name %s.",
			at.Zone, at.Name, p.describeHolder(holder)).
			Fix("If that set is the pool's, give it the label " + model.LabelPool + "=" + p.Pool.Spec.Name +
				"; if not, remove it, or remove its zone from the pool.")
	case p.layout.Generator == nil:
		return nil, hold, problem.New(problem.UnsupportedPlatform,
			"The pool has no MachineSet in %s, and none can be made on this platform.", at.Zone).
			Fix("Create the set on the cluster with the label " + model.LabelPool + "=" + p.Pool.Spec.Name + ".")
	default:
		return nil, create, nil
	}
}

func (p *planner) describeHolder(holder *model.MachineSet) string {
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

// checkZones returns the refusals that show only once the zones are known.
func (p *planner) checkZones(zones []pairedZone) []*problem.Problem {
	var problems []*problem.Problem
	for _, z := range zones {
		switch {
		case z.set != nil:
			// Also in doubt, or the pool would be resized just before it is refused.
		case len(z.Name) > validation.LabelValueMaxLength:
			problems = append(problems,
				problem.New(problem.NameTooLong, "The MachineSet name %s has %d characters; the limit is %d.",
					z.Name, len(z.Name), validation.LabelValueMaxLength).Fix("Make a pool with a shorter spec.name."))
		case z.action == create && len(validation.IsDNS1123Subdomain(z.Name)) > 0:
			problems = append(problems,
				problem.New(problem.InvalidPool, "%q is not a valid name for a MachineSet.", z.Name).
					Fix("Make a new pool with only lower-case letters, digits and hyphens in spec.name and the zones."))
		}
	}
	if bounds := p.Pool.Spec.Autoscaling; bounds != nil &&
		p.layout.NoScaleFromZero && int(bounds.MinReplicas) < len(zones) {
		problems = append(problems, problem.New(problem.MinReplicasTooSmall,
			"minReplicas is %d, but this platform cannot autoscale a set from zero and the pool has %d.",
			bounds.MinReplicas, len(zones)).
			Fix("Raise minReplicas to the number of sets."))
	}
	return problems
}
