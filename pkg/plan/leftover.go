package plan

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/rollout"
)

// leftover is an owned set that no wanted zone took.
type leftover struct {
	set  *model.MachineSet
	zone string
	// role is Stray or Retiring.
	role     Role
	inStatus bool
	avoided  bool
	// disowned is true for a set that has been reported as not the pool's own.
	disowned bool
	// mayGo is true when nothing but the capacity budget stands between the set and its deletion.
	mayGo bool

	rollout.Step
	// victims have to be marked before the replicas are lowered.
	victims []*model.Machine
}

// sortLeftovers is the only place that lets a set of a living pool go.
func (p *planner) sortLeftovers(others []*model.MachineSet, zones []shapedZone, found *problem.Findings) []leftover {
	// A set that is yet to be created counts, because StageRetire waits for every earlier change.
	everyZoneHasItsSet := len(zones) > 0 &&
		!slices.ContainsFunc(zones, func(z shapedZone) bool { return z.held() || z.misplaced })
	certain := everyZoneHasItsSet && len(p.layout.Problems) == 0 && !p.braked()

	var left []leftover
	for _, set := range others {
		zone := p.layout.zoneOf(set)
		l := leftover{set: set, zone: zone, role: Stray, avoided: slices.Contains(p.avoided, zone)}
		taken := slices.IndexFunc(zones, func(z shapedZone) bool { return z.Zone == zone })
		elsewhere := p.managedElsewhere(set)
		switch {
		case p.HasOtherOwner(set):
			found.Report(elsewhere)
		case p.layout.inDoubt():
			l.inStatus, l.disowned = p.InStatus(set), set.Annotations[annotations.Stray] != ""
		case p.layout.Locations[set.Name].Unused: // The layout has warned of it.
		case zone == "":
			l.inStatus, l.disowned = p.InStatus(set), !p.isKnown(set)
			found.Report(stray(set, "its zone cannot be determined, so no set is created that might repeat it"))
		case taken >= 0:
			l.disowned = true
			found.Report(stray(set, "MachineSet "+zones[taken].set.Name+" already serves "+zone))
		case p.layout.certainty != listed || !p.isKnown(set):
			l.disowned = true
			found.Report(stray(set, "the pool has no use for it in "+zone))
		default:
			// Without a usual name, only the status remembers that this set may go.
			l.role, l.inStatus, l.mayGo = Retiring, !p.layout.Locations[set.Name].UsualName, certain && elsewhere == nil
			found.Report(elsewhere)
		}
		l.Replicas = set.Replicas
		if !l.mayGo {
			l.Surge = set.Surge()
			if l.role != Retiring || p.Pool.Spec.Replicas == nil { // Else the other zones have its share already.
				l.Target = set.Size()
			}
		}
		left = append(left, l)
	}
	return left
}

func stray(set *model.MachineSet, why string) *problem.Problem {
	return problem.New(problem.DuplicateMachineSets, "MachineSet %s has the pool's label, but %s.", set.Name, why).
		Fix("Remove the label " + model.LabelPool + " from each such set, or delete the set.")
}
