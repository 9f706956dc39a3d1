package simulation

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

// Machines come in sizes, whatever the platform. One of them never launches.
const (
	firstSize  = 4
	brokenSize = 13
)

func (c *cluster) setUpPlatform() {
	if !c.vSphere {
		c.deployment.Spec.Platform.AWS = &hivev1.AWSCluster{Region: "r"}
		c.pool.Spec.Platform.AWS = &hivev1.AWSPool{RootVolume: hivev1.AWSRootVolume{Size: 120, Type: "gp3"}}
	} else {
		c.h.seen["vSphere"]++
		infrastructure := &hivev1.VSphereInfrastructure{VCenters: []hivev1.VSphereVCenter{{Server: "vc"}}}
		for _, zone := range strings.Split(realZones, "") {
			infrastructure.FailureDomains = append(infrastructure.FailureDomains, hivev1.VSphereFailureDomain{
				Name: zone, Server: "vc",
				Topology: hivev1.VSphereTopology{Datacenter: "dc", ComputeCluster: zone, Datastore: zone, Networks: []string{"net"}},
			})
		}
		c.deployment.Spec.Platform.VSphere = &hivev1.VSphereCluster{Infrastructure: infrastructure}
		c.pool.Spec.Platform.VSphere = &hivev1.VSpherePool{CoresPerSocket: 1, MemoryMB: 8192, OSDisk: hivev1.VSphereOSDisk{DiskSizeGB: 120}}
	}
	setSize(c.pool, firstSize)
	setPlaces(c.pool, []string{"a", "b", "c"}, nil)
}

func setSize(p *hivev1.MachinePool, size int) {
	if p.Spec.Platform.AWS != nil {
		p.Spec.Platform.AWS.InstanceType = "size" + strconv.Itoa(size)
	} else {
		p.Spec.Platform.VSphere.CPUs = int32(size)
	}
}

func setPlaces(p *hivev1.MachinePool, zones, subnets []string) {
	if p.Spec.Platform.AWS != nil {
		p.Spec.Platform.AWS.Zones, p.Spec.Platform.AWS.Subnets = zones, subnets
	} else {
		p.Spec.Platform.VSphere.Zones = zones
	}
}

func (c *cluster) usualName(zone string, index int) string {
	if c.vSphere {
		return fmt.Sprintf("%s-%s-%d", c.name, poolName, index)
	}
	return c.name + "-" + poolName + "-" + zone
}

// providerSpec is as an installer writes it. Without a subnet ID, it has a filter.
func (c *cluster) providerSpec(zone, subnetID string) pool.ProviderSpec {
	if c.vSphere {
		return pool.ProviderSpec(fmt.Sprintf(`{"numCPUs":%d,"numCoresPerSocket":1,"memoryMiB":8192,"diskGiB":120,"template":"t",`+
			`"workspace":{"server":"vc","datacenter":"dc","datastore":%q}}`, firstSize, zone))
	}
	subnet := fmt.Sprintf(`{"id":%q}`, subnetID)
	if subnetID == "" {
		subnet = fmt.Sprintf(`{"filters":[{"name":"tag:Name","values":["%s-subnet-private-%s"]}]}`, c.name, zone)
	}
	return pool.ProviderSpec(fmt.Sprintf(`{"instanceType":"size%d","ami":{"id":"ami-1"},"placement":{"availabilityZone":%q},`+
		`"subnet":%s,"blockDevices":[{"ebs":{"volumeSize":120,"volumeType":"gp3"}}]}`, firstSize, zone, subnet))
}

// The checks read providerSpecs in their own way, so that they share no mistake with the product.
var (
	zonePattern   = regexp.MustCompile(`"(?:availabilityZone|datastore)":"[^"]*(.)"`)
	subnetPattern = regexp.MustCompile(`"id":"(subnet-\w+)"`)
	sizePattern   = regexp.MustCompile(`(?:"size|"numCPUs":)(\d+)`)
)

func zoneOf(spec pool.ProviderSpec) string { return zonePattern.FindStringSubmatch(string(spec))[1] }

func subnetOf(spec pool.ProviderSpec) string {
	if match := subnetPattern.FindStringSubmatch(string(spec)); match != nil {
		return match[1]
	}
	return mainSubnet(zoneOf(spec))
}

func sizeOf(spec pool.ProviderSpec) int {
	size, _ := strconv.Atoi(sizePattern.FindStringSubmatch(string(spec))[1])
	return size
}
