package provider

import (
	"strings"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Reasons for what Hive's controller would make of a pool.
const (
	HiveWouldRefuse problem.Reason = "HiveWouldRefuse"
	// ZonesAssumed is a warning.
	ZonesAssumed problem.Reason = "ZonesAssumed"
)

// EditHint ends each remedy that edits a pool's platform, which admission otherwise refuses.
const EditHint = " To edit spec.platform, first annotate the pool " + annotations.Override + "=true."

// HiveLayout is where Hive's controller would want a pool's sets, and where it would take the present ones to be.
type HiveLayout struct {
	// Wanted is in the order in which Hive spreads replicas.
	Wanted []HiveSet
	// Domain returns a set's failure domain, as Hive compares it.
	Domain func(model.ProviderSpec) string
	// SkipsEmpty is true if Hive wants no set where the share is 0.
	SkipsEmpty bool
	// Remedy, if set, is how to make Hive match the sets that poolkeeper matches.
	Remedy string
	// With Problems, Hive would stop before it changes anything, or it is not known what it would do.
	Problems, Warnings []*problem.Problem
}

// HiveSet is a set that Hive would generate. The Name is empty if Hive picks one at random.
type HiveSet struct{ Name, Domain string }

// HiveRefuses returns the layout of a pool for which Hive generates nothing.
func HiveRefuses(why, remedy string) HiveLayout {
	return HiveLayout{Problems: []*problem.Problem{
		problem.New(HiveWouldRefuse, "Hive would stop managing the pool: %s.", why).Fix(remedy),
	}}
}

// HiveField reads a part of a providerSpec for HiveLayout.Domain. A spec that cannot be decoded has only empty fields.
func HiveField[T any](read func(*T) string) func(model.ProviderSpec) string {
	return func(spec model.ProviderSpec) string {
		config, err := model.Decode[T](spec)
		if err != nil {
			config = new(T)
		}
		return read(config)
	}
}

// zoneOf reads the field in which Azure, GCP and IBM Cloud name a zone.
func zoneOf(spec model.ProviderSpec) string {
	type zonal struct {
		Zone string `json:"zone"`
	}
	return HiveField(func(z *zonal) string { return z.Zone })(spec)
}

// HiveZones returns the pool's zones. Where it lists none Hive asks the cloud, so those of its sets have to stand in.
func HiveZones(scene model.Scene) (zones []string, warnings []*problem.Problem) {
	if zones = scene.Pool.Spec.Platform.Zones(); len(zones) > 0 {
		return zones, nil
	}
	return SortedDomains(scene, zoneOf), []*problem.Problem{problem.New(ZonesAssumed,
		"The pool lists no zones, so Hive spreads it over all that the cloud offers. "+
			"Those were assumed to be the zones of its sets.").
		Fix("List the zones." + EditHint)}
}

// HiveByZone is the layout on platforms where the zone alone tells sets apart, and its last part ends their names.
func HiveByZone(scene model.Scene) HiveLayout {
	zones, warnings := HiveZones(scene)
	layout := HiveLayout{Domain: zoneOf, Warnings: warnings}
	for _, zone := range zones {
		layout.Wanted = append(layout.Wanted,
			HiveSet{Name: scene.NamePrefix() + "-" + zone[strings.LastIndex(zone, "-")+1:], Domain: zone})
	}
	return layout
}

// SortedDomains returns those of the pool's sets, each once.
func SortedDomains(scene model.Scene, domain func(model.ProviderSpec) string) []string {
	return order.Sorted(order.Map(scene.Owned(),
		func(set *model.MachineSet) string { return domain(set.ProviderSpec) }))
}
