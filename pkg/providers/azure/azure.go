// Package azure makes and compares the providerSpecs of pools on Azure. It needs no credentials.
package azure

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem/invalid"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/provider/zonal"
)

// shortZone is empty in a region without zones.
var shortZone = regexp.MustCompile(`^[1-9]?$`)

// Platform returns Azure's entry in the list of platforms.
func Platform() provider.Platform {
	return zonal.Entry(zonal.Platform[hivev1.AzureFields, spec]{
		Field: "azure", ZonesField: "zones", ScalesFromZero: true,
		Raw:  func(p hivev1.MachinePoolPlatform) (hivev1.RawFields, bool) { return zonal.RawOf(p.Azure) },
		Hive: underHive,
		PatchRules: stated.PatchRules{Reserved: []string{
			"location", "zone", "vmSize", "image", "osDisk.diskSizeGB", pathDiskType, pathKey,
			"vnet", "subnet", "networkResourceGroup", "acceleratedNetworking", "publicLoadBalancer",
		}},
		InCluster: func(c hivev1.ClusterPlatform) bool { return c.Azure != nil },
		Zones: func(scene model.Scene) zonal.Zones {
			region := zonal.RegionOf(scene, scene.Cluster.Spec.Platform.Azure)
			return zonal.Zones{Region: region, NamePrefix: region, Short: shortZone, Example: "1", Sorted: true}
		},
		Faults: faults, Pinned: pinned, NewGenerator: newGenerator,
	})
}

func faults(f *hivev1.AzureFields, _ []string, path *field.Path) field.ErrorList {
	const maxDiskGB = 32767
	disk := path.Child("osDisk")
	errs := slices.Concat(
		invalid.IfEmpty(path.Child("type"), f.InstanceType),
		zonal.Between(disk.Child("diskSizeGB"), f.OSDisk.DiskSizeGB, 1, maxDiskGB),
		zonal.OneOf(disk.Child("diskType"), f.OSDisk.DiskType, "Standard_LRS", defaultDiskType, "StandardSSD_LRS"),
		zonal.OneOf(path.Child("vmNetworkingType"), f.VMNetworkingType, accelerated, "Basic"))
	if key := f.OSDisk.DiskEncryptionSet; key != nil {
		at := disk.Child("diskEncryptionSet")
		errs = slices.Concat(errs, invalid.IfEmpty(at.Child("resourceGroup"), key.ResourceGroup),
			invalid.IfEmpty(at.Child("name"), key.Name))
	}
	switch image, at := f.OSImage, path.Child("osImage"); {
	case f.OSImageID != "" && pinnedImage(f) == nil:
		errs = append(errs,
			field.Invalid(path.Child("osImageID"), f.OSImageID, "must be a resource ID or publisher:offer:sku:version"))
	case f.OSImageID == "" && pinnedImage(f) != nil:
		errs = slices.Concat(errs,
			invalid.IfEmpty(at.Child("offer"), image.Offer),
			invalid.IfEmpty(at.Child("sku"), image.SKU),
			invalid.IfEmpty(at.Child("version"), image.Version),
			zonal.OneOf(at.Child("plan"), image.Plan, "WithPurchasePlan", noPurchasePlan))
	}
	return errs
}
