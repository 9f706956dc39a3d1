package plan

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

// certainty is how much is known of where the pool's sets should be.
type certainty int

const (
	// listed placements are the pool's own list, so that sets elsewhere are not wanted.
	listed certainty = iota
	// derived placements are right, but exclude no zone.
	derived
	// guessed placements allow only scaling.
	guessed
	// awaited placements are guessed until an answer that is on its way has come.
	awaited
)

// layout is a model.Layout that has been checked: it has one certainty, its zones are distinct and have names,
// and it is certain only if all of the pool's objects could be read.
type layout struct {
	model.Layout

	certainty certainty
}

func (l layout) inDoubt() bool { return l.certainty >= guessed }

func (p *planner) checkLayout(given model.Layout) layout {
	l := layout{Layout: given}
	l.Placements = nil
	faults := p.undecodable()
	for _, placement := range given.Placements {
		if placement.Zone == "" || slices.ContainsFunc(l.Placements,
			func(other model.Placement) bool { return other.Zone == placement.Zone }) {
			faults = append(faults,
				problem.New(problem.GenerationFailed, "The zone %q is nameless, or was found twice.", placement.Zone).
					Fix("List the pool's zones, each once."))
			continue
		}
		l.Placements = append(l.Placements, placement)
	}
	l.Problems = slices.Concat(l.Problems, faults)

	switch {
	case given.Pending:
		l.certainty = awaited
	case given.Doubt, len(faults) > 0:
		l.certainty = guessed
	case !given.Exclusive:
		l.certainty = derived
	}
	return l
}

// zoneOf trusts the subnet over the zone that a set names, as a cloud does.
func (l layout) zoneOf(set *model.MachineSet) string {
	location := l.Locations[set.Name]
	var zones []string
	for _, placement := range l.Placements {
		if location.Subnet != "" && location.Subnet == placement.Subnet {
			zones = append(zones, placement.Zone)
		}
	}
	if len(zones) == 1 {
		return zones[0]
	}
	return location.Zone
}

func (l layout) isAt(set *model.MachineSet, at model.Placement) bool {
	location, located := l.Locations[set.Name]
	return located && location.Problem == nil && location.Subnet == at.Subnet && l.zoneOf(set) == at.Zone
}
