package vsphere

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/problem/invalid"
	"poolkeeper.io/poolkeeper/pkg/provider"
)

// Platform is vSphere's entry in the list of platforms.
func Platform() provider.Offline {
	return provider.Offline{
		Field:     "vsphere",
		InPool:    func(p hivev1.MachinePoolPlatform) bool { return p.VSphere != nil },
		InCluster: func(c hivev1.ClusterPlatform) bool { return c.VSphere != nil },
		Can:       provider.Capabilities{ScalesFromZero: true},
		Check:     check,
		Hive:      underHive,
		ReadPatch: readPatch,
		LayOut:    Layout,
	}
}

func check(p hivev1.MachinePoolPlatform, path *field.Path) field.ErrorList {
	return slices.Concat(
		invalid.IfBelow(path.Child("cpus"), p.VSphere.CPUs, 1),
		invalid.IfBelow(path.Child("coresPerSocket"), p.VSphere.CoresPerSocket, 1),
		invalid.IfBelow(path.Child("memoryMB"), p.VSphere.MemoryMB, 1),
		invalid.IfBelow(path.Child("osDisk", "diskSizeGB"), p.VSphere.OSDisk.DiskSizeGB, 1),
		invalid.IfAnyEmpty(path.Child("zones"), p.VSphere.Zones))
}
