package plan

import (
	"cmp"
	"slices"
)

// size gives each zone its share. A zone that is left alone keeps one, so that a fault moves no machines.
func (p *planner) size(slots []*slot) {
	for _, s := range slots {
		if s.set != nil {
			s.size, s.surge = s.set.Size(), s.set.Surge()
		}
	}
	switch spec := p.Pool.Spec; {
	case spec.Replicas != nil:
		for i, share := range spread(int32(*spec.Replicas), slots, func(s *slot) int32 { return s.size }) {
			slots[i].size = share
		}
	case spec.Autoscaling != nil:
		p.bound(slots, spec.Autoscaling.MinReplicas, spec.Autoscaling.MaxReplicas)
	}
}

// bound spreads an autoscaling range by the bounds that exist. Live replicas would make the bounds wander with the load.
func (p *planner) bound(slots []*slot, least, most int32) {
	existing := func(s *slot) Bounds {
		if s.set != nil {
			if own := p.autoscalersOf(s.set.Name); len(own) > 0 {
				return Bounds{Min: own[0].Min, Max: own[0].Max}
			}
		}
		return Bounds{}
	}
	for i, share := range spread(most, slots, func(s *slot) int32 { return existing(s).Max }) {
		slots[i].bounds = &Bounds{Max: share}
	}
	// Only a set with room below its maximum can take a part of the minimum's remainder.
	minimums := spread(least, slots, func(s *slot) int32 {
		if s.bounds.Max <= least/int32(len(slots)) {
			return noRoom
		}
		return max(0, existing(s).Min)
	})
	for i, s := range slots {
		s.bounds.Min = minimums[i]
		s.size = min(max(s.size, s.bounds.Min), s.bounds.Max)
	}
}

const noRoom = -1

// spread splits total evenly. The remainder goes first to the zones that have most, and then in their order.
func spread(total int32, slots []*slot, has func(*slot) int32) []int32 {
	if len(slots) == 0 {
		return nil
	}
	base, remainder := total/int32(len(slots)), total%int32(len(slots))
	// A zone that is left alone does not follow its share, so an exact ranking would differ in the next pass.
	coarse := slices.ContainsFunc(slots, (*slot).leftAlone)

	shares, claims, order := make([]int32, len(slots)), make([]int32, len(slots)), make([]int, len(slots))
	for i, s := range slots {
		shares[i], claims[i], order[i] = base, has(s), i
		if coarse && claims[i] != noRoom {
			claims[i] = min(max(claims[i], base), base+1)
		}
	}
	if coarse { // For the same reason, reordering the zones could otherwise pass its remainder on.
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(slots[a].Zone, slots[b].Zone) })
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(claims[b], claims[a]) })
	for _, i := range order[:remainder] {
		shares[i]++
	}
	return shares
}
