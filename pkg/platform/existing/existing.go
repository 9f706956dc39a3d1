// Package existing lays out pools on the platforms for which poolkeeper cannot make MachineSets:
// Azure, GCP, OpenStack, IBM Cloud and Nutanix. The sets that such a pool owns stand as its placements.
package existing

import (
	"cmp"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/internal/order"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

// noZone stands for the one failure domain of a cluster that has no zones.
const noZone = "(no zone)"

// zonal holds the fields in which these platforms name a failure domain.
type zonal struct {
	Zone             string `json:"zone"`
	AvailabilityZone string `json:"availabilityZone"`
	FailureDomain    struct {
		Name string `json:"name"`
	} `json:"failureDomain"`
	RootVolume struct {
		AvailabilityZone string `json:"availabilityZone"`
	} `json:"rootVolume"`
}

func (z zonal) name() string {
	name := cmp.Or(z.Zone, z.AvailabilityZone, z.FailureDomain.Name, noZone)
	if z.RootVolume.AvailabilityZone != "" {
		return name + "/" + z.RootVolume.AvailabilityZone
	}
	return name
}

// Layout never excludes a zone: a set that cannot be made again is deleted only with its pool.
func Layout(scene pool.Scene) pool.Layout {
	platform := scene.Pool.Spec.Platform
	layout := pool.Layout{
		Locations:       map[string]pool.Location{},
		NoScaleFromZero: platform.IBMCloud != nil || platform.Nutanix != nil,
	}
	var served []string
	for _, set := range scene.Owned() {
		if spec, err := pool.Decode[zonal](set.ProviderSpec); err == nil {
			layout.Locations[set.Name] = pool.Location{Site: pool.Site{Zone: spec.name(), FoundBy: "providerSpec"}}
			served = append(served, spec.name())
		}
	}
	slices.Sort(served)

	listed := platform.Zones()
	for _, zone := range order.Distinct(slices.Concat(listed, served)) {
		site := pool.Site{Zone: zone}
		if !slices.Contains(served, zone) {
			site.Problem = unsupported(scene, "in "+zone)
		} else if len(listed) > 0 && !slices.Contains(listed, zone) {
			layout.Warnings = append(layout.Warnings, pool.Problemf(pool.UnlistedZone,
				"The pool does not list %s but has a MachineSet there, which keeps its share of the replicas.", zone).
				Fix("Delete the set yourself: on this platform poolkeeper could not make it again."))
		}
		layout.Placements = append(layout.Placements, pool.Placement{Site: site})
	}
	if len(layout.Placements) == 0 {
		layout.Problems = append(layout.Problems, unsupported(scene, "at all"))
	}
	return layout
}

func unsupported(scene pool.Scene, where string) *pool.Problem {
	return pool.Problemf(pool.UnsupportedPlatform, "The pool has no MachineSet %s, and poolkeeper makes them only on AWS and vSphere.", where).
		Fix("Create the set on the cluster with the label " + pool.LabelPool + "=" + scene.Pool.Spec.Name + ".")
}
