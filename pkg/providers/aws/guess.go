package aws

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// guessPlacements gives the zones over which to scale when the real placements are not known.
func (s *builder) guessPlacements(zones []string) []model.Placement {
	if len(zones) == 0 {
		zones = slices.DeleteFunc(s.ownedZones(), func(zone string) bool { return !s.mayHaveAShare(s.ownedIn(zone)) })
		inUse := slices.DeleteFunc(slices.Clone(zones),
			func(zone string) bool { return s.isEmptyWithoutSubnet(s.ownedIn(zone)) })
		if len(inUse) > 0 {
			zones = inUse
		}
	}
	return order.Map(zones, func(zone string) model.Placement {
		return model.Placement{Site: model.Site{Zone: zone}, Name: s.usualName(zone)}
	})
}

// mayHaveAShare tells a set whose zone is left alone from one in a zone that the pool's subnets exclude.
func (s *builder) mayHaveAShare(set *model.MachineSet) bool {
	if s.InStatus(set) || len(s.Pool.Spec.Platform.Subnets()) == 0 {
		return true
	}
	return s.locate(set).UsualName && !s.statusHoldsEveryReplica()
}

// statusHoldsEveryReplica is true when the last pass that was sure of the zones left no share to any other set.
// A surplus that waits to go counts too, or the growth that one guess causes would overturn it.
func (s *builder) statusHoldsEveryReplica() bool {
	var held int64
	for _, set := range s.owned {
		if s.InStatus(set) {
			held += int64(set.Size())
		}
	}
	return s.Pool.Spec.Replicas != nil && held >= *s.Pool.Spec.Replicas
}
