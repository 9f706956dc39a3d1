package fakeaws

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Subnet is a subnet to add.
type Subnet struct {
	// ID is made up if empty.
	ID string
	// VPC is an ID from AddVPC, or any other: a VPC exists once it has a subnet.
	VPC string
	// Zone is a full name, such as us-west-2a. Only calls to its region see the subnet.
	Zone string
	// Name is short for the tag Name.
	Name string
	Tags map[string]string
	// Public associates the subnet with a route table that leads to an internet gateway.
	// Other subnets use their VPC's main table implicitly, so no association names them.
	Public bool
}

// Zone is a zone to add.
type Zone struct {
	Name string
	// Local makes it a Local Zone.
	Local bool
	// NotOptedIn hides it from calls that don't ask for all zones.
	NotOptedIn bool
}

type network struct {
	subnets    []Subnet
	zones      []Zone
	publicMain map[string]bool
	lastID     int
}

func newNetwork() network {
	n := network{publicMain: map[string]bool{}}
	for _, letter := range "abcd" {
		n.zones = append(n.zones, Zone{Name: Region + string(letter)})
	}
	return n
}

func (n *network) newID(kind string) string {
	n.lastID++
	return fmt.Sprintf("%s-%017x", kind, n.lastID)
}

func (n *network) subnetsIn(region string) []Subnet {
	return slices.DeleteFunc(slices.Clone(n.subnets), func(s Subnet) bool { return !strings.HasPrefix(s.Zone, region) })
}

// SubnetARN returns the ARN of a subnet in Region.
func SubnetARN(id string) string {
	return subnetARN(Region, id)
}

func subnetARN(region, id string) string {
	return fmt.Sprintf("arn:aws:ec2:%s:%s:subnet/%s", region, Account, id)
}

// AddVPC returns the ID of a new VPC.
func (s *Server) AddVPC() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.network.newID("vpc")
}

// MakeMainRouteTablePublic routes the VPC's main table to an internet gateway, which makes all its subnets public.
func (s *Server) MakeMainRouteTablePublic(vpc string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.network.publicMain[vpc] = true
}

// AddSubnet returns the new subnet's ID.
func (s *Server) AddSubnet(subnet Subnet) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if subnet.ID == "" {
		subnet.ID = s.network.newID("subnet")
	}
	tags := map[string]string{}
	maps.Copy(tags, subnet.Tags)
	if subnet.Name != "" {
		tags["Name"] = subnet.Name
	}
	subnet.Tags = tags
	s.network.subnets = append(s.network.subnets, subnet)
	return subnet.ID
}

// TagSubnet sets one tag, or removes it if the value is empty. It panics if there is no such subnet.
func (s *Server) TagSubnet(id, key, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	tags := s.network.subnets[s.network.mustFind(id)].Tags
	if value == "" {
		delete(tags, key)
	} else {
		tags[key] = value
	}
}

// RemoveSubnet panics if there is no such subnet.
func (s *Server) RemoveSubnet(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.network.mustFind(id)
	s.network.subnets = slices.Delete(s.network.subnets, i, i+1)
}

func (n *network) mustFind(id string) int {
	i := slices.IndexFunc(n.subnets, func(s Subnet) bool { return s.ID == id })
	if i < 0 {
		panic("fakeaws: no subnet " + id)
	}
	return i
}

// AddZone adds a zone to the region that its name starts with, or replaces the zone of that name.
func (s *Server) AddZone(zone Zone) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.network.zones = slices.DeleteFunc(s.network.zones, func(z Zone) bool { return z.Name == zone.Name })
	s.network.zones = append(s.network.zones, zone)
}
