package fakeaws

import (
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	available   = "available"
	minPageSize = 5
)

type tagItem struct {
	Key   string `xml:"key"`
	Value string `xml:"value"`
}

type subnetItem struct {
	ID    string    `xml:"subnetId"`
	ARN   string    `xml:"subnetArn"`
	VPC   string    `xml:"vpcId"`
	Zone  string    `xml:"availabilityZone"`
	Owner string    `xml:"ownerId"`
	State string    `xml:"state"`
	Tags  []tagItem `xml:"tagSet>item"`
}

func (s subnetItem) attributes() attributes {
	a := attributes{
		"subnet-id": {s.ID}, "subnet-arn": {s.ARN}, "vpc-id": {s.VPC}, "owner-id": {s.Owner}, "state": {s.State},
		"availability-zone": {s.Zone}, "availabilityZone": {s.Zone}, "tag-key": nil,
	}
	for _, tag := range s.Tags {
		a["tag-key"] = append(a["tag-key"], tag.Key)
		a["tag:"+tag.Key] = []string{tag.Value}
	}
	return a
}

type subnetsReply struct {
	XMLName   xml.Name     `xml:"DescribeSubnetsResponse"`
	Subnets   []subnetItem `xml:"subnetSet>item"`
	NextToken string       `xml:"nextToken,omitempty"`
}

func (s *state) describeSubnets(req request) (subnetsReply, *apiError) {
	ids := list(req.params, "SubnetId")
	if len(ids) > 0 && req.params.Has("MaxResults") {
		return subnetsReply{}, badRequest("InvalidParameterCombination", "SubnetIds cannot be used with MaxResults")
	}
	var items []subnetItem
	missing := slices.Clone(ids)
	// Describing every subnet of a large fleet for each call would take longer than what is being measured.
	filters, _ := parseFilters(req.params, subnetItem{}.attributes()) // filteredPage reports a fault.
	for _, subnet := range s.network.subnetsIn(req.Region) {
		if len(ids) > 0 && !slices.Contains(ids, subnet.ID) {
			continue
		}
		missing = slices.DeleteFunc(missing, func(id string) bool { return id == subnet.ID })
		if slices.ContainsFunc(filters, func(f filter) bool {
			return (f.name == "subnet-id" && !f.matches(subnet.ID)) || (f.name == "vpc-id" && !f.matches(subnet.VPC))
		}) {
			continue
		}
		item := subnetItem{
			ID: subnet.ID, ARN: subnetARN(req.Region, subnet.ID), VPC: subnet.VPC, Zone: subnet.Zone,
			Owner: Account, State: available,
		}
		for _, key := range slices.Sorted(maps.Keys(subnet.tags)) {
			item.Tags = append(item.Tags, tagItem{key, subnet.tags[key]})
		}
		items = append(items, item)
	}
	if len(missing) > 0 {
		message := fmt.Sprintf("The subnet ID '%s' does not exist", strings.Join(missing, ", "))
		return subnetsReply{}, badRequest("InvalidSubnetID.NotFound", message)
	}
	items, next, err := filteredPage(items, req, s.paging, 1000)
	return subnetsReply{Subnets: items, NextToken: next}, err
}

type routeItem struct {
	Destination string `xml:"destinationCidrBlock"`
	Gateway     string `xml:"gatewayId,omitempty"`
	NATGateway  string `xml:"natGatewayId,omitempty"`
}

type associationItem struct {
	Subnet string `xml:"subnetId,omitempty"`
	Main   bool   `xml:"main"`
}

type routeTableItem struct {
	ID           string            `xml:"routeTableId"`
	VPC          string            `xml:"vpcId"`
	Routes       []routeItem       `xml:"routeSet>item"`
	Associations []associationItem `xml:"associationSet>item"`
}

func (t routeTableItem) attributes() attributes {
	a := attributes{"route-table-id": {t.ID}, "vpc-id": {t.VPC}, "association.subnet-id": nil, "association.main": nil}
	for _, association := range t.Associations {
		a["association.main"] = append(a["association.main"], strconv.FormatBool(association.Main))
		if !association.Main {
			a["association.subnet-id"] = append(a["association.subnet-id"], association.Subnet)
		}
	}
	return a
}

type routeTablesReply struct {
	XMLName   xml.Name         `xml:"DescribeRouteTablesResponse"`
	Tables    []routeTableItem `xml:"routeTableSet>item"`
	NextToken string           `xml:"nextToken,omitempty"`
}

// describeRouteTables gives each VPC a private main table, and each public subnet a table of its own.
func (s *state) describeRouteTables(req request) (routeTablesReply, *apiError) {
	var items []routeTableItem
	hasMain := map[string]bool{}
	for _, subnet := range s.network.subnetsIn(req.Region) {
		if !hasMain[subnet.VPC] {
			hasMain[subnet.VPC] = true
			items = append(items, routeTable(subnet.VPC, associationItem{Main: true}))
		}
		if subnet.Public {
			items = append(items, routeTable(subnet.VPC, associationItem{Subnet: subnet.ID}))
		}
	}
	items, next, err := filteredPage(items, req, s.paging, 100)
	return routeTablesReply{Tables: items, NextToken: next}, err
}

func routeTable(vpc string, association associationItem) routeTableItem {
	suffix := strings.TrimPrefix(vpc, "vpc-")
	outward := routeItem{Destination: "0.0.0.0/0", NATGateway: "nat-" + suffix}
	if !association.Main {
		outward.NATGateway, outward.Gateway = "", "igw-"+suffix
		suffix = strings.TrimPrefix(association.Subnet, "subnet-")
	}
	return routeTableItem{
		ID: "rtb-" + suffix, VPC: vpc,
		Routes:       []routeItem{{Destination: "10.0.0.0/16", Gateway: "local"}, outward},
		Associations: []associationItem{association},
	}
}

type zoneItem struct {
	Name   string `xml:"zoneName"`
	Region string `xml:"regionName"`
	Type   string `xml:"zoneType"`
	State  string `xml:"zoneState"`
	OptIn  string `xml:"optInStatus"`
}

func (z zoneItem) attributes() attributes {
	return attributes{
		"zone-name": {z.Name}, "region-name": {z.Region}, "zone-type": {z.Type}, "state": {z.State},
		"opt-in-status": {z.OptIn},
	}
}

type zonesReply struct {
	XMLName xml.Name   `xml:"DescribeAvailabilityZonesResponse"`
	Zones   []zoneItem `xml:"availabilityZoneInfo>item"`
}

func (s *state) describeAvailabilityZones(req request) (zonesReply, *apiError) {
	names := list(req.params, "ZoneName")
	var items []zoneItem
	for _, zone := range s.network.zones {
		if !strings.HasPrefix(zone.Name, req.Region) || len(names) > 0 && !slices.Contains(names, zone.Name) {
			continue
		}
		item := zoneItem{Name: zone.Name, Region: req.Region, Type: "availability-zone", State: available,
			OptIn: "opt-in-not-required"}
		if zone.Local {
			item.Type, item.OptIn = "local-zone", "opted-in"
		}
		items = append(items, item)
	}
	for _, name := range names {
		if !slices.ContainsFunc(items, func(z zoneItem) bool { return z.Name == name }) {
			return zonesReply{}, badRequest("InvalidParameterValue", "Invalid availability zone: ["+name+"]")
		}
	}
	items, err := filtered(items, req.params)
	return zonesReply{Zones: items}, err
}

func filteredPage[T filterable](items []T, req request, paging Paging, maxPageSize int) ([]T, string, *apiError) {
	limit, err := strconv.Atoi(req.params.Get("MaxResults"))
	if req.params.Has("MaxResults") && (err != nil || limit < minPageSize || limit > maxPageSize) {
		message := fmt.Sprintf("MaxResults must be between %d and %d", minPageSize, maxPageSize)
		return nil, "", badRequest("InvalidParameterValue", message)
	}
	items, failure := filtered(items, req.params)
	if failure != nil {
		return nil, "", failure
	}
	items, next, ok := page(items, paging, limit, req.params.Get("NextToken"))
	if !ok {
		return nil, "", badRequest("InvalidPaginationToken", "The token is not valid")
	}
	return items, next, nil
}
