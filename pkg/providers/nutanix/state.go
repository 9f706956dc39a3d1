package nutanix

import (
	"cmp"
	"encoding/json"
	"fmt"

	machinev1 "github.com/openshift/api/machine/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const (
	mebibyte, gibibyte = 1 << 20, 1 << 30
	defaultDiskGiB     = 120
	pathDisk           = "systemDiskSize"
)

func (g generator) Inheritance(string) []stated.Inheritance {
	return []stated.Inheritance{{From: g.Sources().Siblings, Values: append(stated.Secrets(), []stated.Inherited{
		{Path: "categories", Rule: stated.Shared},
		{Path: "project"},
		{Path: "bootType", Safest: `"SecureBoot"`, OwnOnly: true},
		{Path: pathDisk, OwnOnly: true},
	}...)}}
}

func (g generator) State(e *stated.Editor) {
	f := g.Fields
	stated.Set(e, "vcpuSockets", f.CPUs)
	stated.Set(e, "vcpusPerSocket", f.CoresPerSocket)
	setBytes(e, "memorySize", int64(f.MemoryMiB)*mebibyte)
	e.Optional("osDisk.diskSizeGiB", f.OSDisk.DiskSizeGiB != 0,
		func() { setBytes(e, pathDisk, int64(f.OSDisk.DiskSizeGiB)*gibibyte) },
		func() { setBytes(e, pathDisk, defaultDiskGiB*gibibyte) })
	e.ProtectedValue("bootType", "bootType", f.BootType, string(machinev1.NutanixLegacyBoot))
	e.ProtectedField("project", "project", f.Project.Type != "", func() {
		var have machinev1.NutanixResourceIdentifier
		err := json.Unmarshal([]byte(e.Get("project").Raw), &have)
		if err != nil || keyOf(have) != keyOf(identifierOf(f.Project)) {
			stated.Set(e, "project", identifierOf(f.Project))
		}
	})

	stated.List[hivev1.NutanixCategory]{
		Name: "categories", Path: "categories",
		Key: func(category hivev1.NutanixCategory) string { return category.Key },
	}.State(e, f.Categories)

	var gpus []machinev1.NutanixGPU
	for _, from := range f.GPUs {
		gpu := machinev1.NutanixGPU{Type: machinev1.NutanixGPUIdentifierDeviceID, DeviceID: from.DeviceID}
		if from.Type == "Name" {
			gpu = machinev1.NutanixGPU{Type: machinev1.NutanixGPUIdentifierName, Name: &from.Name}
		}
		gpus = append(gpus, gpu)
	}
	stated.List[machinev1.NutanixGPU]{Name: "gpus", Path: "gpus", Key: gpuKey}.State(e, gpus)

	stated.List[machinev1.NutanixVMDisk]{
		Name: "dataDisks", Path: "dataDisks", Key: diskKey,
		Same: func(have, want machinev1.NutanixVMDisk) bool { return describeDisk(have) == describeDisk(want) },
	}.State(e, order.Map(f.DataDisks, dataDisk))
}

// Adjust mends a boot disk of no size, which is what Hive writes for a pool that omits it.
func (generator) Adjust(e *stated.Editor) {
	if bytesAt(e, pathDisk) == 0 {
		setBytes(e, pathDisk, defaultDiskGiB*gibibyte)
	}
}

func bytesAt(e *stated.Editor, path string) int64 {
	quantity, _ := resource.ParseQuantity(e.Get(path).String()) // What is absent is zero.
	return quantity.Value()
}

func setBytes(e *stated.Editor, path string, bytes int64) {
	if bytesAt(e, path) != bytes {
		stated.Set(e, path, resource.NewQuantity(bytes, resource.BinarySI).String())
	}
}

func identifierOf(from hivev1.NutanixIdentifier) machinev1.NutanixResourceIdentifier {
	id := machinev1.NutanixResourceIdentifier{Type: machinev1.NutanixIdentifierType(from.Type)}
	switch id.Type {
	case machinev1.NutanixIdentifierUUID:
		id.UUID = &from.UUID
	case machinev1.NutanixIdentifierName:
		id.Name = &from.Name
	}
	return id
}

func dataDisk(from hivev1.NutanixDataDisk) machinev1.NutanixVMDisk {
	disk := machinev1.NutanixVMDisk{DiskSize: from.DiskSize}
	if device := from.DeviceProperties; device != nil {
		disk.DeviceProperties = &machinev1.NutanixVMDiskDeviceProperties{
			DeviceType: cmp.Or(machinev1.NutanixDiskDeviceType(device.DeviceType),
				machinev1.NutanixDiskDeviceTypeDisk),
			AdapterType: machinev1.NutanixDiskAdapterType(device.AdapterType), DeviceIndex: device.DeviceIndex,
		}
	}
	if storage := from.StorageConfig; storage != nil {
		disk.StorageConfig = &machinev1.NutanixVMStorageConfig{
			DiskMode: cmp.Or(machinev1.NutanixDiskMode(storage.DiskMode), machinev1.NutanixDiskModeStandard),
		}
		if uuid := storage.StorageContainer.UUID; uuid != "" {
			disk.StorageConfig.StorageContainer = &machinev1.NutanixStorageResourceIdentifier{
				Type: machinev1.NutanixIdentifierUUID, UUID: &uuid,
			}
		}
	}
	if from.DataSource.Type != "" {
		disk.DataSource = new(identifierOf(from.DataSource))
	}
	return disk
}

func gpuKey(gpu machinev1.NutanixGPU) string {
	return cmp.Or(ptr.Deref(gpu.Name, ""), fmt.Sprint(ptr.Deref(gpu.DeviceID, 0)))
}

// diskKey is a disk's address. One without has no name at all, and is told by all that it has.
func diskKey(disk machinev1.NutanixVMDisk) string {
	if device := disk.DeviceProperties; device != nil {
		return fmt.Sprintf("%s:%d", device.AdapterType, device.DeviceIndex)
	}
	return describeDisk(disk)
}

func describeDisk(disk machinev1.NutanixVMDisk) string {
	storage := ptr.Deref(disk.StorageConfig, machinev1.NutanixVMStorageConfig{})
	return fmt.Sprintf("%d,%s,%s,%s,%s", disk.DiskSize.Value(),
		ptr.Deref(disk.DeviceProperties, machinev1.NutanixVMDiskDeviceProperties{}).DeviceType,
		cmp.Or(storage.DiskMode, machinev1.NutanixDiskModeStandard),
		ptr.Deref(ptr.Deref(storage.StorageContainer, machinev1.NutanixStorageResourceIdentifier{}).UUID, ""),
		keyOf(ptr.Deref(disk.DataSource, machinev1.NutanixResourceIdentifier{})))
}
