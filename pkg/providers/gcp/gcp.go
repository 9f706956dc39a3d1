// Package gcp makes and compares the providerSpecs of pools on Google Cloud. It needs no credentials.
package gcp

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem/invalid"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/provider/pin"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/provider/zonal"
)

// shortZone also takes AI zones, such as us-central1-ai1a.
var shortZone = regexp.MustCompile(`^(ai\d+)?[a-z]$`)

// Platform returns GCP's entry in the list of platforms.
func Platform() provider.Platform {
	return zonal.Entry(zonal.Platform[hivev1.GCPFields, spec]{
		Field: "gcp", ZonesField: "zones", ScalesFromZero: true,
		Raw:  func(p hivev1.MachinePoolPlatform) (hivev1.RawFields, bool) { return zonal.RawOf(p.GCP) },
		Hive: underHive,
		PatchRules: stated.PatchRules{Disks: "disks", BootDisk: bootDiskIndex, Reserved: []string{
			"region", "zone", "networkInterfaces", "machineType", pathSecureBoot, pathMaintenance,
			"tags", "resourceManagerTags", "serviceAccounts",
			"disks.0.boot", "disks.0.image", "disks.0.type", "disks.0.sizeGb", "disks.0.encryptionKey",
		}},
		InCluster: func(c hivev1.ClusterPlatform) bool { return c.GCP != nil },
		Zones: func(scene model.Scene) zonal.Zones {
			region := zonal.RegionOf(scene, scene.Cluster.Spec.Platform.GCP)
			return zonal.Zones{
				Region: region, ZonePrefix: region + "-", Short: shortZone, Example: "b", OldWorkerName: "w",
			}
		},
		Faults: faults, Pinned: pinned, NewGenerator: newGenerator,
	})
}

func faults(f *hivev1.GCPFields, _ []string, path *field.Path) field.ErrorList {
	const minDiskGB, maxDiskGB = 16, 65536
	disk := path.Child("osDisk")
	errs := slices.Concat(
		invalid.IfEmpty(path.Child("type"), f.InstanceType),
		zonal.Between(disk.Child("diskSizeGB"), cmp.Or(f.OSDisk.DiskSizeGB, defaultDiskGB), minDiskGB, maxDiskGB),
		zonal.OneOf(disk.Child("diskType"), f.OSDisk.DiskType, bootDiskTypes(f.InstanceType)...),
		zonal.OneOf(path.Child("secureBoot"), f.SecureBoot, "Enabled", "Disabled"),
		zonal.OneOf(path.Child("onHostMaintenance"), f.OnHostMaintenance, "Migrate", "Terminate"),
		invalid.IfAnyEmpty(path.Child("tags"), f.Tags))
	if !canMigrate(f.InstanceType) && f.OnHostMaintenance == migrate {
		errs = append(errs, field.Invalid(path.Child("onHostMaintenance"), f.OnHostMaintenance,
			"must be Terminate for bare metal, and a type with GPUs"))
	}
	if key := f.OSDisk.EncryptionKey; key != (hivev1.GCPEncryptionKey{}) {
		at := disk.Child("encryptionKey", "kmsKey")
		errs = slices.Concat(errs,
			invalid.IfEmpty(at.Child("name"), key.KMSKey.Name),
			invalid.IfEmpty(at.Child("keyRing"), key.KMSKey.KeyRing),
			invalid.IfEmpty(at.Child("location"), key.KMSKey.Location))
	}
	return errs
}

func pinned(p *hivev1.MachinePool, _ *hivev1.GCPFields) pin.Image {
	return pin.Image(p.Annotations[annotations.Image])
}

func architectureOfImage(image string) string {
	switch name := image[strings.LastIndex(image, "/")+1:]; {
	case strings.Contains(name, "aarch64"), strings.Contains(name, "arm64"):
		return model.ARM64
	case strings.Contains(name, "x86-64"), strings.Contains(name, "amd64"):
		return model.AMD64
	default:
		return ""
	}
}
