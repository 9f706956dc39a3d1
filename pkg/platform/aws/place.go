package aws

import (
	"fmt"
	"maps"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"poolkeeper.io/poolkeeper/pkg/internal/order"
	"poolkeeper.io/poolkeeper/pkg/platform/aws/subnet"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

// survey works out one Layout from a scene and from what EC2 has said so far. It does no I/O.
type survey struct {
	pool.Scene

	ec2       knowledge
	owned     []*pool.MachineSet
	configs   map[pool.ProviderSpec]*machinev1.AWSMachineProviderConfig
	locations map[string]pool.Location
}

func newSurvey(scene pool.Scene, known func(subnet.Question) (subnet.Answer, bool)) *survey {
	return &survey{
		Scene: scene, ec2: knowledge{known: known}, owned: scene.Owned(),
		configs:   map[pool.ProviderSpec]*machinev1.AWSMachineProviderConfig{},
		locations: map[string]pool.Location{},
	}
}

func (s *survey) usualName(zone string) string { return s.NamePrefix() + "-" + zone }

func (s *survey) layout() pool.Layout {
	zones, ids := order.Distinct(s.Pool.Spec.Platform.Zones()), order.Distinct(s.Pool.Spec.Platform.Subnets())
	layout := pool.Layout{Locations: s.locations, MachineSubnets: map[string]string{}, Exclusive: len(zones)+len(ids) > 0}
	for _, set := range s.owned {
		if s.locate(set).FoundBy == foundByARN {
			layout.Warnings = append(layout.Warnings, pool.Problemf(pool.SubnetARNIgnored,
				"MachineSet %s names its subnet by ARN, which the spoke ignores: its Machines can start in any subnet of the zone.", set.Name).
				Fix("Put the ID in the set's subnet.id."))
		}
		if len(ids) > 0 {
			s.locateMachines(set, layout.MachineSubnets)
		}
	}

	var sites []pool.Site
	switch {
	case len(ids) > 0:
		sites = s.listedSites(zones, ids, &layout)
	case len(zones) > 0:
		for _, zone := range zones {
			sites = append(sites, s.siteIn(zone))
		}
	default:
		sites = s.discoverSites(&layout)
	}
	for _, site := range sites {
		layout.Placements = append(layout.Placements, s.placement(site))
	}
	s.addGenerator(&layout)

	if len(s.ec2.needed) > 0 {
		layout.Doubt, layout.Pending = true, s.ec2.failure == nil
	}
	if err := s.ec2.failure; err != nil {
		layout.Problems = append(layout.Problems, pool.Problemf(pool.CloudLookupFailed,
			"AWS cannot be asked about subnets: %v. Sets in status are still scaled; none is created or deleted.", err).Fix(subnet.Remedy(err)))
	}
	if layout.Doubt {
		layout.Placements = s.guessPlacements(zones)
	}
	return layout
}

func (s *survey) placement(site pool.Site) pool.Placement {
	name := s.usualName(site.Zone)
	if site.Subnet == "" {
		return pool.Placement{Site: site, Name: name}
	}
	s.adoptable(site.Zone)
	ref := reference{zone: site.Zone, AWSResourceReference: machinev1.AWSResourceReference{ID: &site.Subnet}}
	site.Notes = map[string]string{annotationSubnetRef: ref.digest(site.Subnet)}
	return pool.Placement{Site: site, Name: name, Move: pool.Fields{
		"subnet":    pool.Fields{"id": site.Subnet, "arn": nil, "filters": nil},
		"placement": pool.Fields{"availabilityZone": site.Zone},
	}}
}

func (s *survey) ownedZones() []string {
	zones := map[string]bool{}
	for _, set := range s.owned {
		zones[s.locate(set).Zone] = true
	}
	delete(zones, "")
	return slices.Sorted(maps.Keys(zones))
}

func (s *survey) ownedIn(zone string) *pool.MachineSet {
	inZone := slices.DeleteFunc(slices.Clone(s.owned), func(set *pool.MachineSet) bool { return s.locate(set).Zone != zone })
	return s.Original(inZone, s.locations)
}

// adoptable locates the set that has the zone's usual name and no owner, if the pool has none of its own there.
func (s *survey) adoptable(zone string) (pool.Location, bool) {
	set := s.Spoke.Sets[s.usualName(zone)]
	if set == nil || set.Pool() != "" || set.Deleting || s.ownedIn(zone) != nil {
		return pool.Location{}, false
	}
	location := s.locate(set)
	return location, location.Zone == zone && location.Problem == nil
}

// siteIn finds a zone's subnet for a pool that lists none.
func (s *survey) siteIn(zone string) pool.Site {
	if set := s.ownedIn(zone); set != nil {
		return s.locate(set).Site
	}
	if location, ok := s.adoptable(zone); ok {
		return location.Site
	}

	site := pool.Site{Zone: zone}
	names := []string{s.InfraID() + "-private-" + zone, s.InfraID() + "-subnet-private-" + zone}
	answer, answered := s.ec2.ask(subnet.ByName(zone, names...))
	if !answered {
		return site
	}
	hits, what := answer.Subnets, "have the installer's Name tag"
	site.FoundBy = reference{AWSResourceReference: machinev1.AWSResourceReference{Filters: []machinev1.Filter{subnet.NameFilter(names...)}}}.describeFilters()
	if len(hits) == 0 {
		hits, what, site.FoundBy = s.workerSubnets(zone), "are used by the worker sets", "the worker sets"
	}
	switch hits, sure := s.narrow(hits); {
	case !sure:
	case len(hits) == 1:
		site.Subnet = hits[0].ID
	case len(hits) == 0:
		site.Problem = noSubnet("No subnet in %s is named %s or %s, and no worker set uses one there.", zone, names[0], names[1])
	default:
		site.Problem = severalSubnets(fmt.Sprintf("Several subnets in %s %s", zone, what), hits)
	}
	return site
}

// workerSubnets returns the subnets that the worker sets use in a zone. A broken set is skipped.
func (s *survey) workerSubnets(zone string) []subnet.Subnet {
	var ids []string
	for _, set := range s.workerSets() {
		if referenceIn(s.config(set.ProviderSpec)).zone == zone {
			ids = append(ids, s.locate(set).Subnet)
		}
	}
	slices.Sort(ids)
	var subnets []subnet.Subnet
	for _, id := range slices.Compact(ids) {
		if id == "" {
			continue
		}
		if answer, _ := s.ec2.ask(subnet.ByID(id)); len(answer.Subnets) == 1 && answer.Subnets[0].Zone == zone {
			subnets = append(subnets, answer.Subnets[0])
		}
	}
	return subnets
}

// discoverSites finds the zones of a pool that lists neither zones nor subnets.
func (s *survey) discoverSites(layout *pool.Layout) []pool.Site {
	region, _ := s.ec2.ask(subnet.OrdinaryZones())
	own := s.ownedZones()
	var sites []pool.Site
	for _, zone := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(own, region.Zones)))) {
		switch site := s.siteIn(zone); {
		case site.Problem == nil, slices.Contains(own, zone):
			sites = append(sites, site)
		case site.Problem.Reason == pool.MoreThanOneSubnetForZone:
			// Worth telling, but a zone that the pool never had must not take a share from the others.
			layout.Problems = append(layout.Problems, site.Problem)
		}
	}
	if len(sites)+len(layout.Problems)+len(s.ec2.needed) == 0 {
		layout.Problems = append(layout.Problems,
			noSubnet("No zone of %s has a subnet with the installer's Name tag, or one that a worker set uses.", s.Cluster.Spec.Platform.AWS.Region))
	}
	return sites
}
