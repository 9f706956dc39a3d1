package providers_test

import (
	"context"
	"testing"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/providers"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/test/lab/day0"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// fixture is a platform's part of the conformance suite: a cluster with three zones, and a valid pool that lists them.
type fixture struct {
	*pooltest.World

	clouds providers.Clouds
	zones  []string
	// list replaces the pool's zones. It is nil where a pool cannot list any.
	list func(zones []string)
	// resize has the pool describe another machine. It is needed where providerSpecs are generated.
	resize func()
	// in returns the providerSpec of a set in a zone. It is needed where a pool cannot list zones.
	in func(zone string) model.ProviderSpec
	// breakCloud makes every look-up fail. It is nil where there are none.
	breakCloud func()
}

// fixtureFor has a case for every platform in the list.
func fixtureFor(t *testing.T, name string) *fixture {
	switch name {
	case "aws":
		return awsFixture()
	case "vsphere":
		return vsphereFixture()
	}
	for _, cloud := range day0.Clouds() {
		if cloud.Name == name {
			return cloudFixture(t, cloud)
		}
	}
	t.Fatalf("platform %s has no fixture for the conformance suite", name)
	return nil
}

func awsFixture() *fixture {
	const key = "KEY"
	spec := &hivev1.AWSPool{InstanceType: "m6i.xlarge", RootVolume: hivev1.AWSRootVolume{Type: "gp3", Size: 120}}
	ec2 := fakeaws.New()
	for _, letter := range []string{"a", "b", "c"} {
		zone := fakeaws.Region + letter
		spec.Zones = append(spec.Zones, zone)
		ec2.AddSubnet(
			fakeaws.Subnet{ID: "subnet-" + letter, VPC: "vpc-1", Zone: zone, Name: pooltest.Infra + "-private-" + zone})
	}
	w := pooltest.New(hivev1.MachinePoolPlatform{AWS: spec},
		hivev1.ClusterPlatform{AWS: &hivev1.AWSCluster{Region: fakeaws.Region}})
	w.AddMaster(`{"instanceType":"m6i.xlarge","ami":{"id":"ami-1"},"subnet":{"id":"subnet-a"}}`)
	account := subnet.Account{
		Connect: func(context.Context) (subnet.EC2, error) { return ec2.EC2(fakeaws.Region, key), nil },
	}
	return &fixture{
		World: w, zones: spec.Zones,
		clouds: providers.NewClouds(
			func(context.Context, *hivev1.ClusterDeployment) (subnet.Account, error) { return account, nil }, nil, nil),
		list:       func(zones []string) { spec.Zones = zones },
		resize:     func() { spec.InstanceType = "m6i.2xlarge" },
		breakCloud: func() { ec2.SetFault(key, fakeaws.Throttle) },
	}
}

func vsphereFixture() *fixture {
	spec := &hivev1.VSpherePool{Zones: []string{
		"a", "b", "c",
	}, CPUs: 4, CoresPerSocket: 2, MemoryMB: 16384, OSDisk: hivev1.VSphereOSDisk{DiskSizeGB: 120}}
	infrastructure := &hivev1.VSphereInfrastructure{VCenters: []hivev1.VSphereVCenter{{Server: "vcenter"}}}
	for _, name := range spec.Zones {
		infrastructure.FailureDomains = append(infrastructure.FailureDomains, hivev1.VSphereFailureDomain{
			Name: name, Server: "vcenter", Topology: hivev1.VSphereTopology{
				Datacenter: "dc", ComputeCluster: "/dc/host/" + name, Datastore: "/dc/datastore/" + name,
				Networks: []string{"vlan"}, Template: "rhcos",
			},
		})
	}
	return &fixture{
		World: pooltest.New(hivev1.MachinePoolPlatform{VSphere: spec},
			hivev1.ClusterPlatform{VSphere: &hivev1.VSphereCluster{Infrastructure: infrastructure}}),
		zones:  spec.Zones,
		list:   func(zones []string) { spec.Zones = zones },
		resize: func() { spec.CPUs = 8 },
	}
}
