package aws

import (
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/utils/lru"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// builder works out one Layout from a scene and from what EC2 has said so far. It does no I/O.
type builder struct {
	model.Scene

	ec2  *ec2Reader
	boot *bootReader

	owned     []*model.MachineSet
	decoded   *lru.Cache
	configs   map[model.ProviderSpec]*machinev1.AWSMachineProviderConfig
	locations map[string]model.Location
	// ofMasters is nil until masterSubnets has been asked.
	ofMasters []subnet.Question
}

func newBuilder(scene model.Scene, ec2 *ec2Reader, boot *bootReader, decoded *lru.Cache) *builder {
	return &builder{
		Scene: scene, ec2: ec2, boot: boot, decoded: decoded, owned: scene.Owned(),
		configs:   map[model.ProviderSpec]*machinev1.AWSMachineProviderConfig{},
		locations: map[string]model.Location{},
	}
}

func (s *builder) usualName(zone string) string { return s.NamePrefix() + "-" + zone }

func (s *builder) layout() model.Layout {
	zones, ids := order.Distinct(s.Pool.Spec.Platform.Zones()), order.Distinct(s.Pool.Spec.Platform.Subnets())
	layout := model.Layout{
		Locations: s.locations, MachineSubnets: map[string]string{}, Exclusive: len(zones)+len(ids) > 0,
	}
	for _, set := range s.owned {
		if s.locate(set).FoundBy == foundByARN {
			layout.Warnings = append(layout.Warnings, problem.New(problem.SubnetARNIgnored,
				"MachineSet %s names its subnet by ARN, which the spoke ignores: "+
					"its Machines can start in any subnet of the zone.", set.Name).
				Fix("Put the ID in the set's subnet.id."))
		}
		if len(ids) > 0 {
			s.locateMachines(set, layout.MachineSubnets)
		}
	}

	var sites []model.Site
	switch {
	case len(ids) > 0:
		sites = s.listedSites(zones, ids, &layout)
	case len(zones) > 0:
		sites = order.Map(zones, func(zone string) model.Site { return s.siteIn(zone, true) })
	default:
		sites = s.discoverSites(&layout)
	}
	g := newGenerator(s, s.Pool)
	if len(zones) == 0 {
		sites = s.withoutUnusedZones(sites, &layout)
		sites = g.withoutZonesLackingTheType(sites, &layout)
	}
	layout.Placements = order.Map(sites, s.placement)
	g.addTo(&layout)

	if s.ec2.Incomplete() {
		layout.Doubt, layout.Pending = true, s.ec2.Failure() == nil
	}
	if err := s.ec2.Failure(); err != nil {
		layout.Problems = append(layout.Problems, problem.New(problem.CloudLookupFailed,
			"AWS cannot be asked about subnets: %v. Sets in status are still scaled; none is created or deleted.", err).
			Fix(subnet.Remedy(err)))
	}
	if layout.Doubt {
		layout.Placements = s.guessPlacements(zones)
	}
	return layout
}

func (s *builder) placement(site model.Site) model.Placement {
	name := s.usualName(site.Zone)
	if site.Subnet == "" {
		return model.Placement{Site: site, Name: name}
	}
	s.adoptable(site.Zone)
	ref := reference{zone: site.Zone, AWSResourceReference: machinev1.AWSResourceReference{ID: &site.Subnet}}
	site.Annotations = map[string]string{annotations.SubnetRef: ref.digest(site.Subnet)}
	return model.Placement{Site: site, Name: name, Move: func() model.Fields {
		return model.Fields{
			"subnet":    model.Fields{"id": site.Subnet, "arn": nil, "filters": nil},
			"placement": model.Fields{"availabilityZone": site.Zone},
		}
	}}
}

func (s *builder) ownedZones() []string {
	zones := order.Map(s.owned, func(set *model.MachineSet) string { return s.locate(set).Zone })
	return slices.DeleteFunc(order.Sorted(zones), func(zone string) bool { return zone == "" })
}

func (s *builder) ownedIn(zone string) *model.MachineSet {
	inZone := order.Keep(s.owned, func(set *model.MachineSet) bool { return s.locate(set).Zone == zone })
	return s.Original(inZone, s.locations)
}

// adoptable locates the set that has the zone's usual name and no owner, if the pool has none of its own there.
func (s *builder) adoptable(zone string) (model.Location, bool) {
	set := s.Spoke.Sets[s.usualName(zone)]
	if set == nil || set.Pool() != "" || set.Deleting || s.ownedIn(zone) != nil {
		return model.Location{}, false
	}
	location := s.locate(set)
	return location, location.Zone == zone && location.Problem == nil
}

// siteIn finds a zone's subnet for a pool that lists none.
// Wanted is false if finding one would add the zone to the pool.
func (s *builder) siteIn(zone string, wanted bool) model.Site {
	if set := s.ownedIn(zone); set != nil {
		return s.locate(set).Site
	}
	if location, ok := s.adoptable(zone); ok {
		return location.Site
	}

	site := model.Site{Zone: zone}
	names := []string{s.InfraID() + "-private-" + zone, s.InfraID() + "-subnet-private-" + zone}
	answer, answered := s.ec2.Require(subnet.ByName(zone, names...))
	if !answered {
		return site
	}
	hits, what := answer.Subnets, "have the installer's Name tag"
	site.FoundBy = reference{
		AWSResourceReference: machinev1.AWSResourceReference{Filters: []machinev1.Filter{subnet.NameFilter(names...)}},
	}.describeFilters()
	if len(hits) == 0 {
		var from source
		hits, from = s.borrowSubnets(zone, wanted)
		what, site.FoundBy = "are used by "+from.name, from.name
	}
	switch hits, sure := s.narrow(hits); {
	case !sure:
	case len(hits) == 1:
		site.Subnet = hits[0].ID
	case len(hits) == 0:
		site.Problem = noSubnet("No subnet in %s is named %s or %s, and no other set there has one to lend.",
			zone, names[0], names[1])
	default:
		site.Problem = severalSubnets(fmt.Sprintf("Several subnets in %s %s", zone, what), hits)
	}
	return site
}
