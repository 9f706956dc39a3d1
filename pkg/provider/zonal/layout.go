package zonal

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider/providerspec"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Scene is a model.Scene whose sets have been located.
type Scene struct {
	model.Scene

	Zones Zones

	listed []string
	// sets holds the pool's own sets and those that it might adopt, in name order, without those being deleted.
	sets      []*model.MachineSet
	locations map[string]model.Location
	// unsure holds the zones of sets that may be in a listed zone after all, and so must stay.
	unsure []string
}

func newScene(observed model.Scene, zones Zones) Scene {
	s := Scene{Scene: observed, Zones: zones, listed: order.Distinct(observed.Pool.Spec.Platform.Zones()),
		locations: map[string]model.Location{}}
	if zones.Sorted {
		slices.Sort(s.listed)
	}
	var sites map[string]model.Site
	s.sets, sites = s.setsOf(s.Pool.Spec.Name)
	if zones.Match != nil {
		s.unsure = zones.Match(s.sets, sites, s.listed)
	}
	for name, site := range sites {
		s.locations[name] = model.Location{Site: site, UsualName: s.isUsual(name, s.Pool.Spec.Name, site.Zone)}
	}
	return s
}

// setsOf returns the sets that have a pool's label, or no pool's label and one of its usual names, and where they are.
func (s Scene) setsOf(poolName string) ([]*model.MachineSet, map[string]model.Site) {
	sites, prefixes := map[string]model.Site{}, s.prefixes(poolName)
	sets := model.Select(s.Spoke.Sets, func(set *model.MachineSet) bool {
		owned := set.Pool() == poolName
		alike := set.Pool() == "" &&
			slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(set.Name, prefix) })
		if set.Deleting || !owned && !alike {
			return false
		}
		zone := providerspec.ZoneOf(set.ProviderSpec)
		if !owned && (zone == "" || !s.isUsual(set.Name, poolName, zone)) {
			return false
		}
		sites[set.Name] = model.Site{Zone: zone, FoundBy: "providerSpec"}
		return true
	})
	return sets, sites
}

func (s Scene) owns(set *model.MachineSet) bool { return set.Pool() == s.Pool.Spec.Name }

// zonesOf returns the known zones of some of the sets, in order.
func (s Scene) zonesOf(fits func(*model.MachineSet) bool) []string {
	var zones []string
	for _, set := range s.sets {
		if zone := s.locations[set.Name].Zone; zone != "" && fits(set) {
			zones = append(zones, zone)
		}
	}
	return order.Sorted(zones)
}

// setIn returns the set that the planner pairs with a zone, or nil.
func (s Scene) setIn(zone string) *model.MachineSet {
	here := order.Keep(s.sets, func(set *model.MachineSet) bool { return s.locations[set.Name].Zone == zone })
	if own := order.Keep(here, s.owns); len(own) > 0 {
		here = own
	}
	return s.Original(here, s.locations)
}

// layout places the pool. With faults no set can be made, and so none is dropped either.
func (s Scene) layout(zonesField *field.Path, faults []*problem.Problem) model.Layout {
	layout := model.Layout{Locations: maps.Clone(s.locations)}
	served := s.zonesOf(s.owns)
	var wanted []string
	var lost map[string]string
	switch {
	case len(s.listed) == 0:
		wanted, lost = s.ownZones()
	case annotations.IsTrue(s.Pool.Annotations[annotations.Override]) && len(faults) == 0:
		layout.Exclusive = true
		unsure := order.Keep(served, func(zone string) bool { return slices.Contains(s.unsure, zone) })
		wanted = order.Distinct(slices.Concat(s.listed, unsure))
	default:
		wanted = order.Distinct(slices.Concat(s.listed, served))
	}
	if len(wanted) == 0 && len(s.Owned()) == 0 {
		layout.Problems = append(layout.Problems, problem.New(problem.GenerationFailed,
			"The pool lists no zones, and neither the cluster's workers nor its masters show one.").
			Fix("Set "+zonesField.String()+"."))
	}

	taken := slices.Collect(maps.Values(lost))
	for _, zone := range wanted {
		placement := model.Placement{Site: model.Site{Zone: zone, FoundBy: "the pool's zones"}}
		if compute, _, hasVolumeZone := strings.Cut(zone, "/"); hasVolumeZone {
			placement.Within = compute
		}
		placement.KeepsShare = len(s.Pool.Status.MachineSets) > 0 && !slices.Contains(served, zone)
		switch set := s.setIn(zone); {
		case set != nil && (s.owns(set) || len(faults) == 0):
			placement.Name = set.Name
		case len(faults) > 0:
			placement.Name, placement.Problem = lost[zone], faults[0]
		case !s.Zones.numbered() && s.Zones.Region == "":
			placement.Problem = Unknown(zone, "its region", "Set the region in the ClusterDeployment's spec.platform.")
		case !s.Zones.isValid(zone):
			placement.Problem = problem.New(problem.GenerationFailed,
				"%s is not a zone of %s, whose zones are spelled like %s.",
				zone, s.Zones.Region, s.Zones.ZonePrefix+s.Zones.Example).Fix("Correct " + zonesField.String() + ".")
		default:
			placement.Name = cmp.Or(lost[zone], s.newName(zone, taken))
			taken = append(taken, placement.Name)
		}
		placement.Lost = placement.Name != "" && placement.Name == lost[zone]
		if len(s.listed) > 0 && !slices.Contains(s.listed, zone) {
			layout.Warnings = append(layout.Warnings, s.unlisted(zone))
		}
		layout.Placements = append(layout.Placements, placement)
	}
	s.recordSets(&layout)
	return layout
}

func (s Scene) unlisted(zone string) *problem.Problem {
	remedy := "List the zone, or annotate the pool " + annotations.Override + "=true to have the set removed."
	if slices.Contains(s.unsure, zone) {
		remedy = "It cannot be told whether the set is in a listed one: " +
			"name its failure domain in its providerSpec, or delete it."
	}
	return problem.New(problem.UnlistedZone,
		"The pool does not list %s but has a MachineSet there, which keeps its share of the replicas.", zone).
		Fix(remedy)
}

// ownZones returns the zones of a pool that lists none, and by zone the names of the sets that it has lost.
func (s Scene) ownZones() (zones []string, lost map[string]string) {
	paired, lost := s.Pool.Status.MachineSets, s.lostSets()
	zones = s.zonesOf(func(set *model.MachineSet) bool { return s.owns(set) || len(paired) == 0 })
	zones = slices.AppendSeq(zones, maps.Keys(lost))
	if len(zones) > 0 || len(s.Owned()) > 0 {
		return order.Sorted(zones), lost
	}
	if zones = s.zonesOf(func(*model.MachineSet) bool { return true }); len(zones) > 0 {
		return zones, lost
	}
	zones = s.startingZones()
	if len(paired) > 0 && s.Zones.numbered() { // All of its sets are gone, and their numbers do not say from where.
		zones = zones[:min(len(paired), len(zones))]
		for i, zone := range zones {
			if name := paired[i].Name; s.Spoke.Sets[name] == nil && s.isUsual(name, s.Pool.Spec.Name, zone) {
				lost[zone] = name
			}
		}
	}
	return zones, lost
}

// startingZones returns the workers' zones, or on a cluster without workers the masters'.
func (s Scene) startingZones() []string {
	if s.Zones.StartWithoutZone {
		return []string{providerspec.NoZone}
	}
	workers, sites := s.workers()
	if s.Zones.Match != nil {
		s.Zones.Match(workers, sites, nil)
	}
	zones := order.Map(workers, func(set *model.MachineSet) string { return sites[set.Name].Zone })
	if len(workers) == 0 {
		zones = order.Map(s.Spoke.MachineSpecs((*model.Machine).IsControlPlane), providerspec.ZoneOf)
	}
	return slices.DeleteFunc(order.Sorted(zones), func(zone string) bool { return zone == "" })
}
