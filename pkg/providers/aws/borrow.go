package aws

import (
	"slices"

	"k8s.io/utils/ptr"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// borrowSubnets returns the subnets that other sets use in a zone, and whose sets those are.
// Sets that are not the workers', such as a gateway, lend no public subnet, and lend only if the zone is wanted anyway.
func (s *builder) borrowSubnets(zone string, wanted bool) ([]subnet.Subnet, source) {
	_, workers, others := s.sources()
	if subnets := s.subnetsOf(workers.sets, zone); len(subnets) > 0 || !wanted || s.ec2.Incomplete() {
		return subnets, workers
	}
	private := slices.DeleteFunc(others.sets, s.hasPublicIP)
	return slices.DeleteFunc(s.subnetsOf(private, zone), func(candidate subnet.Subnet) bool {
		routes, answered := s.ec2.Require(subnet.RoutesOf(candidate.VPC))
		return !answered || routes.IsPublic(candidate)
	}), others
}

// subnetsOf skips a broken set.
func (s *builder) subnetsOf(sets []*model.MachineSet, zone string) []subnet.Subnet {
	var ids []string
	for _, set := range sets {
		if referenceIn(s.config(set.ProviderSpec)).zone == zone {
			ids = append(ids, s.locate(set).Subnet)
		}
	}
	var subnets []subnet.Subnet
	for _, id := range order.Sorted(ids) {
		if id == "" {
			continue
		}
		if answer, _ := s.ec2.Require(subnet.ByID(id)); len(answer.Subnets) == 1 && answer.Subnets[0].Zone == zone {
			subnets = append(subnets, answer.Subnets[0])
		}
	}
	return subnets
}

func (s *builder) hasPublicIP(set *model.MachineSet) bool {
	return ptr.Deref(s.config(set.ProviderSpec).PublicIP, false)
}

// publicIPSource names the sets from which a new set inherits publicIp, or is empty if it gets none.
// Sets in the very same subnet show how it is used; without any, others with a public address will do.
func (c *checker) publicIPSource(at model.Placement) string {
	own, workers, _ := c.sources()
	inSubnet := func(set *model.MachineSet) bool {
		return at.Subnet == c.locations[set.Name].Subnet || at.Subnet == c.labelOf(set) ||
			at.Subnet == ptr.Deref(c.config(set.ProviderSpec).Subnet.ID, "")
	}
	neighbours := order.Keep(slices.Concat(own.sets, workers.sets), inSubnet)
	for _, from := range []source{own, workers} {
		if !slices.ContainsFunc(from.sets, func(set *model.MachineSet) bool {
			return c.hasPublicIP(set) && (len(neighbours) == 0 || inSubnet(set))
		}) {
			continue
		}
		if public, known := c.isPublic(at.Subnet); public || (!known && len(neighbours) > 0) {
			return from.name
		}
	}
	return ""
}

func (c *checker) isPublic(id string) (public, known bool) {
	answer, _ := c.ask(subnet.ByID(id))
	if len(answer.Subnets) == 0 {
		return false, false
	}
	routes, known := c.ask(subnet.RoutesOf(answer.Subnets[0].VPC))
	return routes.IsPublic(answer.Subnets[0]), known
}
