package azure

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/provider/providerspec"
	"poolkeeper.io/poolkeeper/pkg/provider/zonal"
)

const accelerated = "Accelerated"

// network returns the virtual network of a new set, and its resource group.
func (g generator) network() (vnet, group string) {
	all := g.Sources().All()
	vnet = cmp.Or(g.Fields.VirtualNetwork, all.First(func(s *spec) string { return s.Vnet }), g.InfraID()+"-vnet")
	if g.Fields.VirtualNetwork != "" {
		group = g.Fields.NetworkResourceGroupName
	}
	return vnet, cmp.Or(group, all.Where(in(vnet)).First(func(s *spec) string { return s.NetworkResourceGroup }),
		g.resourceGroup())
}

func in(vnet string) func(*spec) bool {
	return func(s *spec) bool { return strings.EqualFold(s.Vnet, vnet) }
}

func subnetOf(s *spec) string { return s.Subnet }

// subnet returns the subnet for a zone's new set, or "" if it cannot be known. Any subnet works in any zone,
// but with a NAT gateway in each zone, only the zone's own keeps its traffic there.
func (g generator) subnet(zone, vnet string) string {
	zone = providerspec.Spelled(zone)
	own, workers := g.Sources().Own.Where(in(vnet)), g.Sources().Workers.Where(in(vnet))
	inZone := func(specs zonal.Specs[spec], zone string) string {
		return specs.Where(func(s *spec) bool { return s.Zone == zone }).First(subnetOf)
	}
	// These show that the pool has a subnet of its own.
	apart := own.Where(func(s *spec) bool {
		return !slices.ContainsFunc(workers, func(worker *spec) bool { return worker.Subnet == s.Subnet }) &&
			s.Subnet != g.zonalSubnet(s.Zone)
	})
	if known := cmp.Or(g.Fields.ComputeSubnet, inZone(own, zone), apart.First(subnetOf),
		inZone(workers, zone)); known != "" {
		return known
	}

	nodes := slices.Concat(own, workers)
	if !strings.EqualFold(vnet, g.InfraID()+"-vnet") {
		return nodes.First(subnetOf)
	}
	later := nodes.Where(func(s *spec) bool { return s.Zone > "1" })
	if slices.ContainsFunc(later, func(s *spec) bool { return s.Subnet == g.zonalSubnet(s.Zone) }) ||
		(len(later) == 0 && g.Fields.OutboundType == "NATGatewayMultiZone") {
		return g.zonalSubnet(zone)
	}
	return cmp.Or(nodes.First(subnetOf), g.zonalSubnet(""))
}

// zonalSubnet is the installer's name for a zone's subnet when each has its own.
// The first is also that of the only one.
func (g generator) zonalSubnet(zone string) string {
	if zone > "1" {
		return g.InfraID() + "-worker-subnet-" + zone
	}
	return g.InfraID() + "-worker-subnet"
}

// loadBalancer returns the public load balancer of a new set, if any.
func (g generator) loadBalancer() string {
	switch all := g.Sources().All(); {
	case g.Fields.OutboundType == userDefinedRouting:
		return ""
	case g.Fields.OutboundType == "" && len(all) > 0:
		return all[0].PublicLoadBalancer
	default:
		return cmp.Or(all.First(func(s *spec) string { return s.PublicLoadBalancer }), g.InfraID())
	}
}

const userDefinedRouting = "UserDefinedRouting"

// isAccelerated is for a new set. It carries the setting to no other size: on one that lacks it, every Machine fails.
func (g generator) isAccelerated() bool {
	sources := g.Sources()
	alike := slices.Concat(sources.Own, sources.Running, sources.Workers).Where(g.hasPoolsSize)
	return len(alike) > 0 && alike[0].AcceleratedNetworking
}

func (g generator) hasPoolsSize(s *spec) bool {
	return strings.EqualFold(s.VMSize, g.Fields.InstanceType)
}

// canAccelerate matches the D and E sizes from version 3 on that have at least four vCPUs, all of which support it.
var canAccelerate = regexp.MustCompile(`(?i)^standard_[de]([4-9]|\d{2,})[a-z]*_v[3-9]$`)

// staysAccelerated is for a set that changes its size. The setting goes unless the new size is known to support it,
// and comes back if the pool's running Machines of that size have it, as after a revert.
func (g generator) staysAccelerated(was bool) bool {
	if running := g.Sources().Running.Where(g.hasPoolsSize); len(running) > 0 && running[0].AcceleratedNetworking {
		return true
	}
	return was && (canAccelerate.MatchString(g.Fields.InstanceType) || g.isAccelerated())
}
