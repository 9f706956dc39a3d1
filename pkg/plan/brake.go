package plan

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers"
)

// An annotation that is not understood may be a misspelt brake, such as a pause or a deletion policy. So the pool is
// braked: it grows and ends the steps that are under way, but it keeps its templates and its ready Machines.

// CheckAnnotations returns a problem for each poolkeeper.io/ annotation of a pool or its cluster that is not
// understood.
func CheckAnnotations(p *hivev1.MachinePool, cluster *hivev1.ClusterDeployment) []*problem.Problem {
	options := annotations.ReadOptions(p.Annotations)
	problems := slices.Concat(options.Invalid, providers.CheckFallbackTypes(p, options.FallbackTypes),
		providers.CheckPatch(p))
	for _, fault := range annotations.ReadClusterOptions(cluster.Annotations).Invalid {
		problems = append(problems,
			problem.New(fault.Reason, "On ClusterDeployment %s: %s", cluster.Name, fault.Message).Fix(fault.Remedy))
	}
	return problems
}

func (p *planner) braked() bool { return len(p.badAnnotations) > 0 }

// onlyGrow takes nothing from any zone.
// So that no Machines are moved either, a fixed size adds only what the pool lacks.
func (p *planner) onlyGrow(sized []sizedZone, others []*model.MachineSet) []sizedZone {
	zones := slices.Clone(sized)
	for i, z := range sized {
		zones[i].avoided, zones[i].share = false, z.size()
		if z.bounds == nil {
			continue
		}
		// A first autoscaler must not be free to remove what the set has.
		zones[i].share = max(z.share, z.size())
		zones[i].bounds = p.unlowered(z, Bounds{Min: z.size(), Max: z.size()})
	}
	if p.Pool.Spec.Replicas == nil {
		return zones
	}

	lacking := int32(*p.Pool.Spec.Replicas)
	for _, z := range zones {
		lacking -= z.share
	}
	for _, set := range others {
		if p.isKnown(set) {
			lacking -= set.Size()
		}
	}
	for ; lacking > 0; lacking-- {
		neediest, most := -1, int32(0)
		for i, z := range zones {
			if short := sized[i].share - z.share; short > most && !z.held() {
				neediest, most = i, short
			}
		}
		if neediest < 0 {
			break
		}
		zones[neediest].share++
	}
	return zones
}

// unlowered returns the zone's bounds, but no lower than those of its autoscaler, or than floor if it has none.
func (p *planner) unlowered(z sizedZone, floor Bounds) *Bounds {
	floor = p.boundsOf(z.setName(), floor)
	return &Bounds{Min: max(z.bounds.Min, floor.Min), Max: max(z.bounds.Max, floor.Max)}
}
