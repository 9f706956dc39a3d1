package zonal

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers/existing"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// keepSizesOnUpgrade leaves a pool with the layout that it has had so far, if the new one would resize a set that
// exists. Only a layout with a generator replaces the reason that shows this, so it lasts until someone decides.
func (s Scene) keepSizesOnUpgrade(layout model.Layout) model.Layout {
	upToDate := hivev1.FindCondition(s.Pool.Status.Conditions, model.UpToDate)
	if upToDate.Reason != string(problem.UnsupportedPlatform) ||
		annotations.IsTrue(s.Pool.Annotations[annotations.Override]) {
		return layout
	}
	earlier := existing.Layout(s.Scene)
	earlier.Warnings = layout.Warnings

	var adopted, matched []string
	for _, placement := range layout.Placements {
		switch set := s.setIn(placement.Zone); {
		case set == nil:
		case !s.owns(set):
			adopted = append(adopted, set.Name)
		case earlier.Locations[set.Name].Zone != placement.Zone:
			matched = append(matched, set.Name)
		}
	}
	var fault *problem.Problem
	const override = "annotate the pool " + annotations.Override + "=true, which also applies its other fields."
	switch {
	case len(adopted) > 0:
		fault = problem.New(problem.UnsupportedPlatform, "The pool would now adopt %s, and an upgrade resizes no set.",
			phrase.List(adopted)).
			Fix("Give each the label " + model.LabelPool + "=" + s.Pool.Spec.Name + ", or " + override)
	case len(matched) > 0 &&
		(len(earlier.Placements) != len(layout.Placements) || len(s.zonesOf(s.owns)) != countZones(earlier)):
		fault = problem.New(problem.UnsupportedPlatform,
			"The failure domain of %s is now known, which would change the sets' shares, "+
				"and an upgrade resizes no set.", phrase.List(matched)).
			Fix("Name the domain in each set's providerSpec, or " + override)
	default:
		return layout
	}
	earlier.Problems = []*problem.Problem{fault}
	for i, placement := range earlier.Placements {
		if placement.Problem != nil {
			earlier.Placements[i].Problem = fault
		}
	}
	return earlier
}

func countZones(layout model.Layout) int {
	var zones []string
	for _, location := range layout.Locations {
		zones = append(zones, location.Zone)
	}
	slices.Sort(zones)
	return len(slices.Compact(zones))
}
