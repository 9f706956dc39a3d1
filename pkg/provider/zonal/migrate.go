package zonal

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider/providerspec"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// migrate is for a pool that was stored by the first release, which only scaled the pool's own sets, each in the zone
// that its providerSpec names. The pool keeps that layout for as long as today's would resize a set.
// Only a layout with a generator replaces the reason that marks such a pool.
func (s Scene) migrate(layout model.Layout) model.Layout {
	upToDate := hivev1.FindCondition(s.Pool.Status.Conditions, model.UpToDate)
	if upToDate.Reason != string(problem.UnsupportedPlatform) ||
		annotations.IsTrue(s.Pool.Annotations[annotations.Override]) {
		return layout
	}
	locations := map[string]model.Location{}
	var served []string
	for _, set := range s.Owned() {
		if zone := providerspec.ZoneOf(set.ProviderSpec); zone != "" {
			locations[set.Name] = model.Location{Site: model.Site{Zone: zone, FoundBy: "providerSpec"}}
			served = append(served, zone)
		}
	}
	served = order.Sorted(served)
	zones := order.Distinct(slices.Concat(s.Pool.Spec.Platform.Zones(), served))
	sharesChange := len(zones) != len(layout.Placements) || len(served) != len(s.zonesOf(s.owns))

	var resized []string
	for _, at := range layout.Placements {
		if set := s.setIn(at.Zone); set != nil &&
			(!s.owns(set) || sharesChange && locations[set.Name].Zone != at.Zone) {
			resized = append(resized, set.Name)
		}
	}
	if len(resized) == 0 {
		return layout
	}
	fault := problem.New(problem.UnsupportedPlatform,
		"The pool would now adopt %s or find it in another failure domain, and an upgrade resizes no set.",
		phrase.List(resized)).
		Fix("Give each the label " + model.LabelPool + "=" + s.Pool.Spec.Name + " and name its domain in its " +
			"providerSpec, or annotate the pool " + annotations.Override +
			"=true, which also applies its other fields.")
	kept := model.Layout{
		Locations: locations, NoScaleFromZero: layout.NoScaleFromZero,
		Problems: []*problem.Problem{fault}, Warnings: layout.Warnings,
	}
	for _, zone := range zones {
		site := model.Site{Zone: zone}
		if !slices.Contains(served, zone) {
			site.Problem = fault
		}
		kept.Placements = append(kept.Placements, model.Placement{Site: site})
	}
	return kept
}
