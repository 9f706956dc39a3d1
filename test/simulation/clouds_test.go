package simulation

import (
	"context"
	"regexp"
	"slices"
	"strings"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	platformlist "poolkeeper.io/poolkeeper/pkg/providers"
	"poolkeeper.io/poolkeeper/test/lab/day0"
)

// noZone is where the machines are of a set that leaves the choice to the cloud.
const noZone = "-"

// onOtherClouds returns the platforms that need no credentials.
func onOtherClouds() []platform {
	const zone = `"zone":"[^"]*(.)"`
	openStack := onCloud(day0.OpenStack(), `"availabilityZone":"[^"]*(.)"`, `"flavor":"cores-(\d+)"`)
	openStack.noZoneList = true
	ibmCloud := onCloud(day0.IBMCloud(), zone, `"profile":"bx2-(\d+)x(\d+)`)
	nutanix := onCloud(day0.Nutanix(), `"failureDomain":{"name":"[^"]*(.)"`, `"vcpuSockets":(\d+)`)
	ibmCloud.noScaleFromZero, nutanix.noScaleFromZero = true, true
	return []platform{
		onCloud(day0.Azure(), zone, `"vmSize":"Standard_D(\d+)s`),
		onCloud(day0.GCP(), zone, `"machineType":"n2-standard-(\d+)"`),
		openStack, ibmCloud, nutanix,
	}
}

func onCloud(cloud day0.Cloud, zone, size string) platform {
	zoneName := func(zone string) string {
		if i := slices.Index(realZones(), zone); i >= 0 {
			return cloud.Zones[i]
		}
		return "typo"
	}
	return platform{
		name: cloud.Name, keepsUnlisted: true, zoneName: zoneName, zone: regexp.MustCompile(zone),
		size:      regexp.MustCompile(size),
		readSpoke: cloud.ReadInfrastructure, master: cloud.Master,
		cluster: func() hivev1.ClusterPlatform { return cloud.Cluster },
		pool: func(s shape) hivev1.MachinePoolPlatform {
			return cloud.Pool(s.size, zoneNames(zoneName, s.zones)...)
		},
		setName: func(infraID, poolName, zone string) string {
			return cloud.SetName(infraID, poolName, zoneName(zone))
		},
		providerSpec: func(infraID, zone, _ string) model.ProviderSpec {
			return model.ProviderSpec(cloud.Worker(infraID, zoneName(zone)))
		},
	}
}

// letterOf reads the last character of a zone's name, which some clouds number.
func letterOf(last string) string {
	if i := strings.Index("1234", last); i >= 0 {
		return realZones()[i]
	}
	return last
}

// possible leaves out what a pool on the platform cannot say.
func (p platform) possible(s shape) shape {
	if p.noZoneList {
		s.zones = nil
	}
	return s
}

// wantedZones returns the zones that a version of the pool lists, and those that it may not drop.
// It is empty if it lists none.
func (p *machinePool) wantedZones(version *hivev1.MachinePool) []string {
	zones := p.shapeOf(version).listedZones()
	if len(zones) == 0 || !p.platform.keepsUnlisted || version.Annotations[override] != "" {
		return zones
	}
	for _, set := range p.spoke.setsOf(p.poolName) {
		if zone := p.zoneOf(set); !slices.Contains(zones, zone) {
			zones = append(zones, zone)
		}
	}
	return zones
}

func (h *history) clouds() platformlist.Clouds {
	readSpoke := func(context.Context, *hivev1.ClusterDeployment, string) ([]byte, error) {
		return h.main.platform.readSpoke()
	}
	return platformlist.NewClouds(h.account, readSpoke, nil)
}
