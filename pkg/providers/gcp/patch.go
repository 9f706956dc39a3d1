package gcp

import (
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
)

func readPatch(p *hivev1.MachinePool) stated.Patch {
	return stated.ReadPatch[spec](p, stated.PatchRules{Disks: "disks", BootDisk: bootDiskIndex, Reserved: []string{
		"region", "zone", "networkInterfaces", "machineType", pathSecureBoot, pathMaintenance,
		"tags", "resourceManagerTags", "serviceAccounts",
		"disks.0.boot", "disks.0.image", "disks.0.type", "disks.0.sizeGb", "disks.0.encryptionKey",
	}})
}
