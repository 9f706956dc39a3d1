package simulation

import (
	"context"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

const region, image = fakeaws.Region, "ami-1"

// Each real zone has an installer's subnet and a spare. The last letter of the ID is the zone.
func mainSubnet(zone string) string  { return "subnet-main" + zone }
func spareSubnet(zone string) string { return "subnet-spare" + zone }

func installersTag(infraID, zone string) string { return infraID + "-subnet-private-" + region + zone }

// cloud is one cluster's AWS account. Its access key is the infraID.
type cloud struct {
	*fakeaws.Server

	infraID string
	fault   fakeaws.Fault
	// twin is the zone whose spare subnet has the installer's Name tag too.
	twin    string
	hadTwin bool
}

func newCloud(infraID string) *cloud {
	c := &cloud{Server: fakeaws.New(), infraID: infraID}
	vpc := c.AddVPC()
	c.AddZone(fakeaws.Zone{Name: region + typoZone})
	c.AddImage(image, fakeaws.X86)
	for _, size := range append(sizes(), mendedSize, lastSize, fallbackSizes()[1]) {
		c.AddInstanceType(
			fakeaws.InstanceType{Name: instanceType(size), Architecture: fakeaws.X86, VCPUs: size, MemoryMiB: 8192})
	}
	for _, zone := range realZones() {
		c.AddSubnet(
			fakeaws.Subnet{ID: mainSubnet(zone), VPC: vpc, Zone: region + zone, Name: installersTag(infraID, zone)})
		c.AddSubnet(fakeaws.Subnet{ID: spareSubnet(zone), VPC: vpc, Zone: region + zone})
	}
	return c
}

func (c *cloud) isDown() bool { return c.fault != fakeaws.Healthy }

func (c *cloud) setFault(fault fakeaws.Fault) {
	c.fault = fault
	c.SetFault(c.infraID, fault)
}

func (c *cloud) setTwin(zone string) {
	if c.twin != "" {
		c.TagSubnet(spareSubnet(c.twin), "Name", "")
	}
	c.twin, c.hadTwin = zone, c.hadTwin || zone != ""
	if zone != "" {
		c.TagSubnet(spareSubnet(zone), "Name", installersTag(c.infraID, zone))
	}
}

func (h *history) account(_ context.Context, deployment *hivev1.ClusterDeployment) (subnet.Account, error) {
	c := h.cluster(deployment.Namespace)
	connect := func(context.Context) (subnet.EC2, error) { return c.cloud.EC2(region, c.name), nil }
	return subnet.Account{Key: c.name, Budget: c.name, Connect: connect}, nil
}
