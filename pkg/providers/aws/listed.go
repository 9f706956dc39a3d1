package aws

import (
	"maps"
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// listedSites finds the sites of a pool that lists subnets.
func (s *builder) listedSites(zones, ids []string, layout *model.Layout) []model.Site {
	byZone, unknown := s.sortByZone(zones, ids)
	if len(unknown) > 0 {
		layout.Problems = append(layout.Problems, problem.New(problem.SubnetsNotFound,
			"EC2 has no subnet %s in %s.", phrase.List(unknown), s.Cluster.Spec.Platform.AWS.Region).
			Fix("Correct the pool's subnets, or share them with the cluster's account."))
		// Without zones, there is no telling which zone an unknown ID was meant for.
		layout.Doubt = len(zones) == 0
	}
	if len(zones) == 0 {
		zones = slices.Sorted(maps.Keys(byZone))
	}
	return order.Map(zones,
		func(zone string) model.Site { return s.chooseListed(zone, byZone[zone], len(unknown) > 0) })
}

// sortByZone asks only for the subnets whose zone no label tells.
func (s *builder) sortByZone(zones, ids []string) (byZone map[string][]subnet.Subnet, unknown []string) {
	told := s.labelledZones(zones, ids)
	byZone = map[string][]subnet.Subnet{}
	for _, id := range ids {
		lookUp := s.ec2.Require
		if told[id] != "" {
			lookUp = s.confirm
		}
		switch answer, answered := lookUp(subnet.ByID(id)); {
		case len(answer.Subnets) > 0:
			found := answer.Subnets[0]
			byZone[found.Zone] = append(byZone[found.Zone], found)
		case answered:
			unknown = append(unknown, id)
		case told[id] != "":
			byZone[told[id]] = append(byZone[told[id]], subnet.Subnet{ID: id, Zone: told[id]})
		}
	}
	return byZone, unknown
}

// labelledZones returns the zones of the listed subnets that the pool's own sets are labelled with.
// A set can misstate its zone, so whatever does not fit the pool's lists is left for EC2 to decide.
func (s *builder) labelledZones(zones, ids []string) map[string]string {
	told, inZone := map[string]string{}, map[string]string{}
	for _, set := range s.owned {
		id, zone := s.labelOf(set), s.locate(set).Zone
		if !slices.Contains(ids, id) || (len(zones) > 0 && !slices.Contains(zones, zone)) {
			continue
		}
		if (told[id] != "" && told[id] != zone) || (inZone[zone] != "" && inZone[zone] != id) {
			return nil
		}
		told[id], inZone[zone] = zone, id
	}
	// Where the subnets' zones decide that a set has to go, only EC2's word will do.
	if len(zones) == 0 && slices.ContainsFunc(s.ownedZones(), func(zone string) bool { return inZone[zone] == "" }) {
		return nil
	}
	return told
}

// chooseListed picks the zone's subnet from those listed there: the one, or of two the private one.
func (s *builder) chooseListed(zone string, listed []subnet.Subnet, othersUnknown bool) model.Site {
	site := model.Site{Zone: zone, FoundBy: "the pool's list"}
	switch own := s.ownedIn(zone); {
	case len(listed) == 0:
		site.Problem = noSubnet("None of the pool's subnets is in %s.", zone).
			Fix("List a subnet for the zone, or remove the zone.")
		return site
	case len(listed) == 1 && (!othersUnknown || (own != nil && s.locate(own).Subnet == listed[0].ID)):
		site.Subnet = listed[0].ID
		return site
	}

	listed, sure := s.inFull(listed)
	if sure {
		listed, sure = s.narrow(listed)
	}
	private := slices.DeleteFunc(slices.Clone(listed), func(candidate subnet.Subnet) bool {
		if !sure || (len(listed) == 1 && !othersUnknown) {
			return false
		}
		routes, answered := s.ec2.Require(subnet.RoutesOf(candidate.VPC))
		sure = answered
		return routes.IsPublic(candidate)
	})
	switch {
	case !sure:
	case len(private) == 1 && len(listed) <= 2:
		site.Subnet = private[0].ID
	case len(listed) == 1:
		// The unknown ID may well be this subnet's private twin.
		site.Problem = noSubnet("Only the public %s was found in %s.", listed[0].ID, zone)
	default:
		site.Problem = severalSubnets("The pool's subnets in "+zone+" are not one private and one public", listed)
	}
	return site
}

// inFull replaces what labels told of subnets with all that EC2 says.
func (s *builder) inFull(subnets []subnet.Subnet) (full []subnet.Subnet, sure bool) {
	for _, partial := range subnets {
		answer, _ := s.ec2.Require(subnet.ByID(partial.ID))
		full = append(full, answer.Subnets...)
	}
	slices.SortFunc(full, func(a, b subnet.Subnet) int { return strings.Compare(a.ID, b.ID) })
	return full, len(full) == len(subnets)
}
