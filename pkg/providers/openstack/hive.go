package openstack

import (
	"cmp"
	"fmt"

	machinev1alpha1 "github.com/openshift/api/machine/v1alpha1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider"
)

// underHive wants one set, in no zone, and matches by the root volume's zone and type too.
func underHive(scene model.Scene, fields *hivev1.OpenStackFields) provider.HiveLayout {
	domain := func(zone string, volume machinev1alpha1.RootVolume) string {
		return fmt.Sprintf("zone %s (volume zone %s, volume type %s)",
			cmp.Or(zone, "none"), cmp.Or(volume.Zone, "none"), cmp.Or(volume.VolumeType, "none"))
	}
	volume := cmp.Or(fields.RootVolume, &hivev1.OpenStackRootVolume{})
	return provider.HiveLayout{
		Wanted: []provider.HiveSet{
			{Name: scene.NamePrefix() + "-0", Domain: domain("", machinev1alpha1.RootVolume{VolumeType: volume.Type})},
		},
		Domain: provider.HiveField(func(c *machinev1alpha1.OpenstackProviderSpec) string {
			return domain(c.AvailabilityZone, *cmp.Or(c.RootVolume, &machinev1alpha1.RootVolume{}))
		}),
		Remedy: "Hive keeps one set, in no zone and with the pool's volume type. " +
			"Stay on poolkeeper, or keep the sets without a pool: delete this one with the deletion policy Orphan.",
	}
}
