package plan

import (
	"cmp"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// sizedZone is a wanted zone with its part of the pool.
type sizedZone struct {
	pairedZone

	share   int32
	avoided bool
	// bounds is nil without autoscaling.
	bounds *Bounds
}

// avoidedZones joins the pool's list with its cluster's.
func (p *planner) avoidedZones() []string {
	zones := slices.Concat(p.options.AvoidZones, annotations.ReadClusterOptions(p.Cluster.Annotations).AvoidZones)
	for _, at := range p.layout.Placements {
		if at.Within != "" && slices.Contains(zones, at.Within) {
			zones = append(zones, at.Zone)
		}
	}
	return zones
}

// size gives each zone its share. A zone that is left alone keeps one, so that a fault moves no machines.
func (p *planner) size(paired []pairedZone, found *problem.Findings) []sizedZone {
	p.warnOfUnknownZones(paired, found)
	zones, avoided := make([]sizedZone, len(paired)), p.avoided
	isUsed := func(z pairedZone) bool { return !slices.Contains(avoided, z.Zone) }
	if len(paired) > 0 && !slices.ContainsFunc(paired, isUsed) {
		avoided = nil
		found.Warn(problem.New(problem.AvoidZonesIgnored,
			"Annotation %s names every zone of the pool, which therefore stays where it is.",
			annotations.AvoidZones).Fix("Add another zone to the pool."))
	}

	var sharing []*sizedZone
	for i, z := range paired {
		zones[i] = sizedZone{pairedZone: z, avoided: !isUsed(z)}
		if p.Pool.Spec.Autoscaling != nil {
			zones[i].bounds = &Bounds{}
		}
		if !zones[i].avoided {
			zones[i].share = z.size()
			sharing = append(sharing, &zones[i])
		}
	}
	switch spec := p.Pool.Spec; {
	case spec.Replicas != nil:
		for i, share := range p.spread(int32(*spec.Replicas), sharing, p.claim) {
			sharing[i].share = share
		}
	case spec.Autoscaling != nil:
		for i, bounds := range p.spreadBounds(spec.Autoscaling.MinReplicas, spec.Autoscaling.MaxReplicas, sharing) {
			sharing[i].bounds, sharing[i].share = &bounds, min(max(sharing[i].share, bounds.Min), bounds.Max)
		}
	}
	return zones
}

// size is the zone's present replicas without a surge.
func (z pairedZone) size() int32 {
	if z.set == nil {
		return 0
	}
	return z.set.Size()
}

// claim leaves out replicas that wait to be removed. They go in any order, which would pass the remainder around.
func (p *planner) claim(z *sizedZone) int32 { return z.size() - rebalanceOf(z.set).Surplus }

// warnOfUnknownZones looks at the pool's own list only: a cluster's is for all its pools, wherever they are.
func (p *planner) warnOfUnknownZones(paired []pairedZone, found *problem.Findings) {
	unknown := slices.DeleteFunc(slices.Clone(p.options.AvoidZones), func(zone string) bool {
		return slices.ContainsFunc(paired, func(z pairedZone) bool { return z.Zone == zone || z.Within == zone }) ||
			slices.ContainsFunc(p.Owned(), func(set *model.MachineSet) bool { return p.layout.zoneOf(set) == zone })
	})
	if len(unknown) > 0 && !p.layout.inDoubt() {
		found.Warn(problem.New(problem.AvoidZonesIgnored, "Annotation %s names %s, but the pool has no such zone.",
			annotations.AvoidZones, phrase.List(unknown)).Fix("Spell each zone as `poolkeeper plan` shows it."))
	}
}

// spreadBounds splits an autoscaling range by the bounds that exist.
// Live replicas would make the bounds wander with the load.
func (p *planner) spreadBounds(least, most int32, zones []*sizedZone) []Bounds {
	existing := func(z *sizedZone) Bounds { return p.boundsOf(z.setName(), Bounds{}) }
	maximums := p.spread(most, zones, func(z *sizedZone) int32 { return existing(z).Max })
	// Only a set with room below its maximum can take a part of the minimum's remainder.
	minimums := p.spread(least, zones, func(z *sizedZone) int32 {
		if maximums[slices.Index(zones, z)] <= least/int32(len(zones)) {
			return noRoom
		}
		return max(0, existing(z).Min)
	})
	bounds := make([]Bounds, len(zones))
	for i := range zones {
		bounds[i] = Bounds{Min: minimums[i], Max: maximums[i]}
	}
	return bounds
}

// expendable counts a set's Machines that are marked to go, cannot launch, or have failed or died.
func (p *planner) expendable(set *model.MachineSet) int32 {
	var count int32
	for _, m := range p.Spoke.MachinesOf(set.Name) {
		node := p.Spoke.Nodes[m.Node]
		dead := m.Node != "" && (node == nil || !node.Ready || node.Terminating)
		if dead || m.MarkedByOther || m.Failed() || (m.Node == "" && m.LaunchError != "") {
			count++
		}
	}
	return count
}

// protected counts a set's Machines that are not to be disrupted. It is 0 for nil.
func (p *planner) protected(set *model.MachineSet) int32 {
	return int32(len(p.Spoke.Machines.Select(func(m *model.Machine) bool {
		return set != nil && m.Set == set.Name && !m.Deleting && p.Spoke.IsProtected(m)
	})))
}

const noRoom = -1

// spread splits total evenly. The remainder goes first to the zones that have most, and then in their order.
// But where more zones could keep a part of it than it has parts, those give way that lose no sound Machine by that.
func (p *planner) spread(total int32, zones []*sizedZone, has func(*sizedZone) int32) []int32 {
	if len(zones) == 0 {
		return nil
	}
	base, remainder := total/int32(len(zones)), total%int32(len(zones))
	// A zone that is left alone does not follow its share, so an exact ranking would differ in the next pass.
	coarse := slices.ContainsFunc(zones, func(z *sizedZone) bool { return z.held() || z.KeepsShare })

	shares, claims, order := make([]int32, len(zones)), make([]int32, len(zones)), make([]int, len(zones))
	for i, z := range zones {
		shares[i], claims[i], order[i] = base, has(z), i
		if coarse && claims[i] != noRoom {
			claims[i] = min(max(claims[i], base), base+1)
		}
	}
	if coarse { // For the same reason, reordering the zones could otherwise pass its remainder on.
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(zones[a].Zone, zones[b].Zone) })
	}
	standing := make([]int, len(zones))
	for i, z := range zones {
		switch {
		case claims[i] <= base:
		case !coarse && p.protected(z.set) > base:
			standing[i] = 3
		case !coarse && z.size() > base && z.size()-p.expendable(z.set) <= base:
			standing[i] = 1
		default:
			standing[i] = 2
		}
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(standing[b], standing[a]), cmp.Compare(claims[b], claims[a]))
	})
	for _, i := range order[:remainder] {
		shares[i]++
	}
	return shares
}
