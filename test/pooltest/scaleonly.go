package pooltest

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider/providerspec"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// ScaleOnly lays a pool out as the first release did off AWS and vSphere: it scales its own sets, and makes none.
func ScaleOnly(scene model.Scene) model.Layout {
	platform := scene.Pool.Spec.Platform
	layout := model.Layout{
		Locations:       map[string]model.Location{},
		NoScaleFromZero: platform.IBMCloud != nil || platform.Nutanix != nil,
	}
	var served []string
	for _, set := range scene.Owned() {
		if zone := providerspec.ZoneOf(set.ProviderSpec); zone != "" {
			layout.Locations[set.Name] = model.Location{Site: model.Site{Zone: zone}}
			served = append(served, zone)
		}
	}
	slices.Sort(served)
	for _, zone := range order.Distinct(slices.Concat(platform.Zones(), served)) {
		site := model.Site{Zone: zone}
		if !slices.Contains(served, zone) {
			site.Problem = problem.New(problem.UnsupportedPlatform, "The pool has no MachineSet in %s.", zone)
		}
		layout.Placements = append(layout.Placements, model.Placement{Site: site})
	}
	return layout
}
