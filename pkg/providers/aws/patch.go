package aws

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
)

// Patch implements provider.Platform.
func (Driver) Patch(p *hivev1.MachinePool) stated.Patch {
	const root = "blockDevices.0."
	reserved := []string{
		"placement.region", "placement.availabilityZone", "subnet", "instanceType", "ami", "spotMarketOptions",
		"tags", "securityGroups", pathIMDS, root + "deviceName",
		root + "ebs.volumeType", root + "ebs.volumeSize", root + "ebs.iops", root + "ebs.kmsKey",
	}
	if p.Spec.Platform.AWS.SpotMarketOptions != nil { // The spoke refuses these beside spot.
		reserved = append(reserved, "marketType", "capacityReservationId")
	}
	return stated.ReadPatch[machinev1.AWSMachineProviderConfig](p,
		stated.PatchRules{Reserved: reserved, Disks: "blockDevices", BootDisk: rootVolumeIndex})
}
