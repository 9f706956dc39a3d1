package aws_test

import (
	"strings"

	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

const region, accessKey = "us-east-1", "KEY"

func newEC2() *fakeaws.Server {
	server := fakeaws.New()
	server.AddZone(fakeaws.Zone{Name: localZone, Local: true})
	for _, zone := range []string{d, c, a, b} {
		server.AddZone(fakeaws.Zone{Name: zone})
	}
	return server
}

// addSubnet replaces a subnet with the same ID.
func (w *cluster) addSubnet(id, zone, vpc, name string) {
	w.removeSubnet(id)
	w.ec2.AddSubnet(fakeaws.Subnet{ID: id, Zone: zone, VPC: vpc, Name: name, Public: strings.Contains(id, "public")})
}

func (w *cluster) removeSubnet(id string) { w.ec2.RemoveSubnet(id) }

func (w *cluster) removeSubnets() {
	for _, s := range w.ec2.Subnets() {
		w.removeSubnet(s.ID)
	}
}

func (w *cluster) tag(zone, name string) { w.addSubnet(private(zone), zone, clusterVPC, name) }

func (w *cluster) untagAll() {
	for _, zone := range []string{a, b, c} {
		w.tag(zone, "renamed")
	}
}

// deny takes an action, or "Describe" for all of them.
func (w *cluster) deny(action string) {
	if action == "Describe" {
		w.ec2.SetFault(accessKey, fakeaws.Denied)
	} else {
		w.ec2.SetFault(accessKey, fakeaws.Denied, action)
	}
}

func (w *cluster) callCount() int { return w.ec2.Count() - w.earlierCalls }
