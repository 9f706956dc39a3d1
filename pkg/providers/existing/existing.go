// Package existing lays out a pool on Azure, GCP, OpenStack, IBM Cloud or Nutanix without making any MachineSet:
// the sets that it owns stand as its placements. A pool keeps this layout while its platform's own would resize it.
package existing

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider/providerspec"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Layout never excludes a zone: a set that cannot be made again is deleted only with its pool.
func Layout(scene model.Scene) model.Layout {
	platform := scene.Pool.Spec.Platform
	layout := model.Layout{
		Locations:       map[string]model.Location{},
		NoScaleFromZero: platform.IBMCloud != nil || platform.Nutanix != nil,
	}
	var served []string
	for _, set := range scene.Owned() {
		if zone := providerspec.ZoneOf(set.ProviderSpec); zone != "" {
			layout.Locations[set.Name] = model.Location{Site: model.Site{Zone: zone, FoundBy: "providerSpec"}}
			served = append(served, zone)
		}
	}
	slices.Sort(served)

	listed := platform.Zones()
	for _, zone := range order.Distinct(slices.Concat(listed, served)) {
		site := model.Site{Zone: zone}
		if !slices.Contains(served, zone) {
			site.Problem = unsupported(scene, "in "+zone)
		} else if len(listed) > 0 && !slices.Contains(listed, zone) {
			layout.Warnings = append(layout.Warnings, problem.New(problem.UnlistedZone,
				"The pool does not list %s but has a MachineSet there, which keeps its share of the replicas.", zone).
				Fix("Delete the set yourself, or list its zone."))
		}
		layout.Placements = append(layout.Placements, model.Placement{Site: site})
	}
	if len(layout.Placements) == 0 {
		layout.Problems = append(layout.Problems, unsupported(scene, "at all"))
	}
	return layout
}

func unsupported(scene model.Scene, where string) *problem.Problem {
	return problem.New(problem.UnsupportedPlatform, "The pool has no MachineSet %s, and none is made for it.", where).
		Fix("Create the set on the cluster with the label " + model.LabelPool + "=" + scene.Pool.Spec.Name + ".")
}
