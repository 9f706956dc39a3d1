package nutanix

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/problem/invalid"
	"poolkeeper.io/poolkeeper/pkg/provider/zonal"
)

// The spoke admits less memory or a smaller boot disk, and then fails every Machine.
const (
	minMemoryMiB = 2048
	minOSDiskGiB = 20
)

func faults(f *hivev1.NutanixFields, _ []string, path *field.Path) field.ErrorList {
	errs := slices.Concat(
		invalid.IfBelow(path.Child("cpus"), f.CPUs, 1),
		invalid.IfBelow(path.Child("coresPerSocket"), f.CoresPerSocket, 1),
		invalid.IfBelow(path.Child("memoryMiB"), f.MemoryMiB, minMemoryMiB),
		zonal.OneOf(path.Child("bootType"), f.BootType, "Legacy", "UEFI", "SecureBoot"),
		identifierFaults(path.Child("project"), f.Project))
	if size := f.OSDisk.DiskSizeGiB; size != 0 {
		errs = append(errs, invalid.IfBelow(path.Child("osDisk", "diskSizeGiB"), size, minOSDiskGiB)...)
	}
	for i, category := range f.Categories {
		const maxLength = 64
		if min(len(category.Key), len(category.Value)) == 0 || max(len(category.Key), len(category.Value)) > maxLength {
			errs = append(errs, field.Invalid(path.Child("categories").Index(i), field.OmitValueType{},
				"key and value must have 1 to 64 characters"))
		}
	}
	for i, gpu := range f.GPUs {
		if (gpu.Type != "Name" || gpu.Name == "") && (gpu.Type != "DeviceID" || gpu.DeviceID == nil) {
			errs = append(errs, field.Required(path.Child("gpus").Index(i),
				"set name for the type Name, or deviceID for the type DeviceID"))
		}
	}
	for i, disk := range f.DataDisks {
		errs = append(errs, diskFaults(path.Child("dataDisks").Index(i), disk)...)
	}
	return errs
}

func identifierFaults(path *field.Path, id hivev1.NutanixIdentifier) field.ErrorList {
	switch {
	case id == hivev1.NutanixIdentifier{}:
		return nil
	case id.Type == "uuid":
		return invalid.IfEmpty(path.Child("uuid"), id.UUID)
	case id.Type == "name":
		return invalid.IfEmpty(path.Child("name"), id.Name)
	default:
		return field.ErrorList{field.NotSupported(path.Child("type"), id.Type, []string{"uuid", "name"})}
	}
}

func diskFaults(path *field.Path, disk hivev1.NutanixDataDisk) field.ErrorList {
	errs := identifierFaults(path.Child("dataSource"), disk.DataSource)
	if disk.DiskSize.CmpInt64(gibibyte) < 0 {
		errs = append(errs, field.Invalid(path.Child("diskSize"), disk.DiskSize.String(), "must be at least 1Gi"))
	}
	if device, at := disk.DeviceProperties, path.Child("deviceProperties"); device != nil {
		adapters := []string{"SCSI", "IDE", "PCI", "SATA", "SPAPR"}
		if device.DeviceType == "CDRom" {
			adapters = []string{"IDE", "SATA"}
		}
		errs = slices.Concat(errs,
			zonal.OneOf(at.Child("deviceType"), device.DeviceType, "Disk", "CDRom"),
			invalid.IfEmpty(at.Child("adapterType"), device.AdapterType),
			zonal.OneOf(at.Child("adapterType"), device.AdapterType, adapters...),
			invalid.IfBelow(at.Child("deviceIndex"), device.DeviceIndex, 0))
	}
	if storage, at := disk.StorageConfig, path.Child("storageConfig"); storage != nil {
		errs = append(errs, zonal.OneOf(at.Child("diskMode"), storage.DiskMode, "Standard", "Flash")...)
		if storage.StorageContainer != (hivev1.NutanixStorageContainer{}) {
			errs = append(errs, invalid.IfEmpty(at.Child("storageContainer", "uuid"), storage.StorageContainer.UUID)...)
		}
	}
	return errs
}
