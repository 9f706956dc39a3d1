package aws

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// discoverSites finds the zones of a pool that lists neither zones nor subnets.
func (s *builder) discoverSites(layout *model.Layout) []model.Site {
	region, _ := s.ec2.Require(subnet.OrdinaryZones())
	own := s.ownedZones()
	hasSets := len(own) > 0 || slices.ContainsFunc(region.Zones, func(zone string) bool {
		_, ok := s.adoptable(zone)
		return ok
	})
	var sites []model.Site
	for _, zone := range order.Sorted(own, region.Zones) {
		switch site := s.siteIn(zone, !hasSets); {
		case site.Problem == nil, slices.Contains(own, zone):
			sites = append(sites, site)
		case site.Problem.Reason == problem.MoreThanOneSubnetForZone:
			// Worth telling, but a zone that the pool never had must not take a share from the others.
			layout.Problems = append(layout.Problems, site.Problem)
		}
	}
	if len(sites)+len(layout.Problems) == 0 && !s.ec2.Incomplete() {
		layout.Problems = append(layout.Problems,
			noSubnet("No zone of %s has a subnet with the installer's Name tag, or one that another set can lend.",
				s.Cluster.Spec.Platform.AWS.Region))
	}
	return sites
}

// isEmptyWithoutSubnet is also true while the subnet is not known.
func (s *builder) isEmptyWithoutSubnet(set *model.MachineSet) bool {
	return set.Replicas == 0 && s.locate(set).Subnet == "" &&
		s.config(set.ProviderSpec) != nil && len(s.Spoke.MachinesOf(set.Name)) == 0
}

// withoutUnusedZones drops the zones where the pool has only empty sets that find no subnet, as Hive leaves in the
// zones that a cluster does not use.
// It is for a pool that lists no zones, and changes nothing if no other zone remains.
func (s *builder) withoutUnusedZones(sites []model.Site, layout *model.Layout) []model.Site {
	unused := slices.DeleteFunc(s.ownedZones(), func(zone string) bool {
		return slices.ContainsFunc(sites, func(site model.Site) bool {
			return site.Zone == zone && site.Subnet != ""
		}) ||
			slices.ContainsFunc(s.owned, func(set *model.MachineSet) bool {
				at := s.locate(set)
				return at.Zone == zone && (!s.isEmptyWithoutSubnet(set) ||
					at.Problem == nil || at.Problem.Reason != problem.NoSubnetForAvailabilityZone)
			})
	})
	used := slices.DeleteFunc(slices.Clone(sites),
		func(site model.Site) bool { return slices.Contains(unused, site.Zone) })
	if len(used) == 0 {
		return sites
	}
	for _, set := range s.owned {
		location := s.locate(set)
		if !slices.Contains(unused, location.Zone) {
			continue
		}
		// A label would give the set a share again after a restart.
		location.Unused, location.StaleLabel, location.Annotations = true, true,
			map[string]string{annotations.SubnetRef: ""}
		s.locations[set.Name] = location
		layout.Warnings = append(layout.Warnings, problem.New(problem.UnusedMachineSet,
			"MachineSet %s is empty and has no subnet in %s, so it takes no share of the replicas.",
			set.Name, location.Zone).
			Fix("Delete the set, or give it a subnet to use the zone."))
	}
	return used
}

// withoutZonesLackingTheType drops the zones where a pool that lists none would create a set that cannot launch.
func (g *generator) withoutZonesLackingTheType(sites []model.Site, layout *model.Layout) []model.Site {
	isNew := func(site model.Site) bool {
		return site.Subnet != "" && g.ownedIn(site.Zone) == nil && g.Spoke.Sets[g.usualName(site.Zone)] == nil
	}
	present := slices.DeleteFunc(slices.Clone(sites), isNew)
	// A set may go only once every wanted zone has its own, and a skipped zone would count as having one.
	dropsASet := slices.ContainsFunc(g.owned, func(set *model.MachineSet) bool {
		at := g.locate(set)
		return layout.Exclusive && !at.Unused &&
			!slices.ContainsFunc(sites, func(site model.Site) bool { return site.Zone == at.Zone })
	})
	if len(present) == len(sites) || dropsASet || layout.Doubt || g.ec2.Incomplete() {
		return sites
	}

	c := &checker{generator: g}
	offering, answered := c.ask(subnet.ZonesOffering(g.spec.InstanceType))
	offers := func(site model.Site) bool { return slices.Contains(offering.Zones, site.Zone) }
	switch {
	case slices.ContainsFunc(sites, offers):
	case len(present) == 0, len(c.denials) > 0, c.pending && g.leavesRoom(present, len(sites)):
		return sites // Preflight has the word.
	case answered:
		layout.Problems = append(layout.Problems,
			c.notOffered(sites[slices.IndexFunc(sites, isNew)].Zone, offering.Zones))
		return present
	case c.failure != nil:
		layout.Problems = append(layout.Problems, c.failure)
		return present
	default:
		return present
	}

	var kept []model.Site
	var skipped []string
	for _, site := range sites {
		if isNew(site) && !offers(site) {
			skipped = append(skipped, site.Zone)
		} else {
			kept = append(kept, site)
		}
	}
	if len(skipped) > 0 {
		layout.Warnings = append(layout.Warnings, problem.New(problem.ZoneSkipped,
			"Instance type %.80s is not offered in %s, so the pool has no set there.",
			g.spec.InstanceType, phrase.List(skipped)).
			Fix("List the pool's zones to end this warning."))
	}
	return kept
}

// leavesRoom tells whether the present zones hold no more than their shares among that many. If so, the new zones may
// have theirs while EC2 is asked:
// no Machine is lost if they are then skipped, and none started for nothing if they are not.
func (s *builder) leavesRoom(present []model.Site, zones int) bool {
	total, bounds := s.Pool.Spec.Replicas, s.Pool.Spec.Autoscaling
	if bounds != nil {
		total = new(int64(bounds.MaxReplicas))
	}
	if total == nil {
		return true
	}
	share, remainder := *total/int64(zones), *total%int64(zones)
	for _, site := range present {
		set := s.ownedIn(site.Zone)
		if set == nil {
			set = s.Spoke.Sets[s.usualName(site.Zone)]
		}
		if set == nil {
			continue
		}
		held := int64(set.Size())
		for _, autoscaler := range s.Spoke.Autoscalers {
			if bounds != nil && autoscaler.Target == set.Name {
				held = max(held, int64(autoscaler.Max))
			}
		}
		remainder -= max(held-share, 0)
		if held > share+1 || remainder < 0 {
			return false
		}
	}
	return true
}
