package azure

import (
	"cmp"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/provider/zonal"
)

// underHive matches by zone and subnet, and takes the subnet from the pool alone.
func underHive(scene model.Scene, fields *hivev1.AzureFields) provider.HiveLayout {
	switch {
	case scene.Cluster.Spec.ClusterMetadata.Platform.Azure.ResourceGroupName == "":
		return provider.HiveRefuses("the ClusterDeployment names no resource group",
			"Set its spec.clusterMetadata.platform.azure.resourceGroupName.")
	case fields.OutboundType == "NATGatewayMultiZone":
		return provider.HiveRefuses("it fails on the outboundType NATGatewayMultiZone",
			"Stay on poolkeeper, or make one pool for each zone, with its computeSubnet.")
	}
	domain := func(zone, subnet string) string { return "zone " + cmp.Or(zone, "none") + " of subnet " + subnet }
	zones, warnings := provider.HiveZones(scene)
	layout := provider.HiveLayout{
		Domain: provider.HiveField(func(c *machinev1.AzureMachineProviderSpec) string {
			return domain(c.Zone, c.Subnet)
		}),
		Remedy: "List the set's zone, and set the pool's virtualNetwork and computeSubnet to the set's." +
			provider.EditHint,
		Warnings: warnings,
	}
	region := zonal.RegionOf(scene, scene.Cluster.Spec.Platform.Azure)
	for _, zone := range slices.Sorted(slices.Values(zones)) {
		layout.Wanted = append(layout.Wanted, provider.HiveSet{
			Name:   scene.NamePrefix() + "-" + region + zone,
			Domain: domain(zone, cmp.Or(fields.ComputeSubnet, scene.InfraID()+"-worker-subnet")),
		})
	}
	return layout
}
