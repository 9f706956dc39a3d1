package nutanix

import (
	"slices"

	machinev1 "github.com/openshift/api/machine/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider"
)

// underHive matches by the name of the failure domain alone, and numbers new sets at random.
func underHive(scene model.Scene, fields *hivev1.NutanixFields) provider.HiveLayout {
	asked := scene.Pool.Spec
	switch {
	case asked.Replicas == nil && asked.Autoscaling == nil:
		return provider.HiveRefuses("it fails on a pool with neither replicas nor autoscaling", "Set one of the two.")
	case slices.ContainsFunc(fields.DataDisks, func(d hivev1.NutanixDataDisk) bool {
		return d.DataSource.UUID == "" || (d.StorageConfig != nil && d.StorageConfig.StorageContainer.UUID != "")
	}):
		return provider.HiveRefuses("it takes no data disk that lacks dataSource.uuid or has a storageContainer",
			"Change the pool's dataDisks."+provider.EditHint)
	}
	layout := provider.HiveLayout{
		Domain: provider.HiveField(func(c *machinev1.NutanixMachineProviderConfig) string {
			if c.FailureDomain == nil {
				return ""
			}
			return c.FailureDomain.Name
		}),
		SkipsEmpty: asked.Autoscaling == nil,
		Remedy: "Ask for at least one replica for each failure domain, " +
			"and give each set's providerSpec the failureDomain.name that the pool lists.",
	}
	for _, domain := range asked.Platform.Zones() {
		layout.Wanted = append(layout.Wanted, provider.HiveSet{Domain: domain})
	}
	if len(layout.Wanted) == 0 {
		layout.Wanted = []provider.HiveSet{{Name: scene.NamePrefix()}}
	}
	return layout
}
