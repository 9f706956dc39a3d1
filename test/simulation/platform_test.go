package simulation

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// platforms lists those that histories run on, AWS first.
func platforms() []platform { return append([]platform{onAWS(), onVSphere()}, onOtherClouds()...) }

// platform translates between the simulation's terms and one platform's. A zone is a letter, and a size a number.
type platform struct {
	name string
	// hasSubnets is true if a pool can list subnets, which EC2 has to find.
	hasSubnets bool
	// noScaleFromZero is true if minReplicas has to cover every set.
	noScaleFromZero bool
	// noZoneList is true if a pool cannot list zones, and keepsUnlisted if only the override drops one.
	noZoneList, keepsUnlisted bool

	cluster func() hivev1.ClusterPlatform
	pool    func(shape) hivev1.MachinePoolPlatform
	// readSpoke, if set, gives what else the platform reads of a spoke.
	readSpoke func() ([]byte, error)
	zoneName  func(zone string) string
	// setName and providerSpec are as an installer writes them, for firstSize. The subnet's ID may be empty.
	setName      func(infraID, poolName, zone string) string
	providerSpec func(infraID, zone, subnetID string) model.ProviderSpec
	// master, if set, is the providerSpec of a master, where that differs from a worker's.
	master func(infraID, zoneName string) string
	// zone and size each find one thing in a providerSpec, so that the checks share no mistake with the product.
	zone, size *regexp.Regexp
}

// shape is what a pool says of its machines.
type shape struct {
	size           int
	zones, subnets []string
	// spot has an effect only on AWS.
	spot bool
}

// Machines come in sizes, whatever the platform. One of them never launches.
const (
	firstSize  = 4
	brokenSize = 12
	mendedSize = 32
	lastSize   = 48
)

func sizes() []int { return []int{firstSize, 8, 16, brokenSize} }

// fallbackSizes are listed as fallback types, in this order.
func fallbackSizes() []int { return []int{16, 24} }

// Zone e is a typing mistake.
const typoZone = "e"

func realZones() []string { return []string{"a", "b", "c", "d"} }

func zoneNames(name func(string) string, zones []string) (names []string) {
	for _, zone := range zones {
		names = append(names, name(zone))
	}
	return names
}

// instance is what a providerSpec says.
type instance struct {
	size         int
	zone, subnet string
	spot         bool
}

var subnetPattern = regexp.MustCompile(`"id":"(subnet-\w+)"`)

func (c *cluster) instanceOf(spec model.ProviderSpec) instance {
	is, known := c.specs[spec]
	if !known {
		is.zone = noZone
		if match := c.platform.zone.FindStringSubmatch(string(spec)); match != nil {
			is.zone = letterOf(match[1])
		}
		is.size, _ = strconv.Atoi(c.platform.size.FindStringSubmatch(string(spec))[1])
		is.subnet, is.spot = mainSubnet(is.zone), strings.Contains(string(spec), `"spotMarketOptions"`)
		if match := subnetPattern.FindStringSubmatch(string(spec)); match != nil {
			is.subnet = match[1]
		}
		c.specs[spec] = is
	}
	return is
}

func (c *cluster) zoneOf(set *model.MachineSet) string { return c.instanceOf(set.ProviderSpec).zone }

func onAWS() platform {
	zoneName := func(zone string) string { return region + zone }
	return platform{
		name: "AWS", hasSubnets: true, zoneName: zoneName,
		zone: regexp.MustCompile(`"availabilityZone":"[^"]*(.)"`),
		size: regexp.MustCompile(`"instanceType":"m6i\.(\d+)xlarge"`),
		cluster: func() hivev1.ClusterPlatform {
			return hivev1.ClusterPlatform{AWS: &hivev1.AWSCluster{Region: region}}
		},
		pool: func(s shape) hivev1.MachinePoolPlatform {
			pool := &hivev1.AWSPool{
				InstanceType: instanceType(s.size), Zones: zoneNames(zoneName, s.zones), Subnets: s.subnets,
				RootVolume: hivev1.AWSRootVolume{Size: 120, Type: "gp3"},
			}
			if s.spot {
				pool.SpotMarketOptions = &hivev1.AWSSpotMarketOptions{}
			}
			return hivev1.MachinePoolPlatform{AWS: pool}
		},
		setName: func(infraID, poolName, zone string) string { return infraID + "-" + poolName + "-" + zoneName(zone) },
		providerSpec: func(infraID, zone, subnetID string) model.ProviderSpec {
			subnet := fmt.Sprintf(`{"id":%q}`, subnetID)
			if subnetID == "" {
				subnet = fmt.Sprintf(`{"filters":[{"name":"tag:Name","values":[%q]}]}`, installersTag(infraID, zone))
			}
			return model.ProviderSpec(
				fmt.Sprintf(`{"instanceType":%q,"ami":{"id":%q},"placement":{"availabilityZone":%q},`+
					`"subnet":%s,"blockDevices":[{"ebs":{"volumeSize":120,"volumeType":"gp3"}}]}`,
					instanceType(firstSize),
					image, zoneName(zone), subnet))
		},
	}
}

func instanceType(size int) string { return fmt.Sprintf("m6i.%dxlarge", size) }

func onVSphere() platform {
	return platform{
		name: "vSphere", zoneName: func(zone string) string { return zone },
		zone: regexp.MustCompile(`"datastore":"[^"]*(.)"`), size: regexp.MustCompile(`"numCPUs":(\d+)`),
		cluster: func() hivev1.ClusterPlatform {
			infrastructure := &hivev1.VSphereInfrastructure{VCenters: []hivev1.VSphereVCenter{{Server: "vc"}}}
			for _, zone := range realZones() {
				infrastructure.FailureDomains = append(infrastructure.FailureDomains, hivev1.VSphereFailureDomain{
					Name: zone, Server: "vc",
					Topology: hivev1.VSphereTopology{
						Datacenter: "dc", ComputeCluster: zone, Datastore: zone, Networks: []string{"net"},
					},
				})
			}
			return hivev1.ClusterPlatform{VSphere: &hivev1.VSphereCluster{Infrastructure: infrastructure}}
		},
		pool: func(s shape) hivev1.MachinePoolPlatform {
			return hivev1.MachinePoolPlatform{VSphere: &hivev1.VSpherePool{
				CPUs: int32(s.size), CoresPerSocket: 1, MemoryMB: 8192,
				OSDisk: hivev1.VSphereOSDisk{DiskSizeGB: 120}, Zones: s.zones,
			}}
		},
		setName: func(infraID, poolName, zone string) string {
			return fmt.Sprintf("%s-%s-%d", infraID, poolName, strings.Index("abcd", zone))
		},
		providerSpec: func(_, zone, _ string) model.ProviderSpec {
			return model.ProviderSpec(
				fmt.Sprintf(`{"numCPUs":%d,"numCoresPerSocket":1,"memoryMiB":8192,"diskGiB":120,"template":"t",`+
					`"workspace":{"server":"vc","datacenter":"dc","datastore":%q}}`, firstSize, zone))
		},
	}
}
