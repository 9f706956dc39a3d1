package vsphere

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// underHive takes the spoke's failure domains, by which Hive matches, to be the ClusterDeployment's.
func underHive(_ context.Context, scene model.Scene) provider.HiveLayout {
	spec, domains := scene.Pool.Spec.Platform.VSphere, domainsOf(scene)
	if cluster := scene.Cluster.Spec.Platform.VSphere; len(domains) == 0 ||
		(cluster.Infrastructure == nil && cluster.VCenter == "") {
		return provider.HiveRefuses("the ClusterDeployment names no failure domain",
			"Set the ClusterDeployment's spec.platform.vsphere.infrastructure.")
	}
	layout := provider.HiveLayout{Domain: provider.HiveField(func(c *machinev1.VSphereMachineProviderSpec) string {
		return hiveDomain(domains, c.Workspace)
	})}
	if spec.ResourcePool != "" && len(domains) > 1 {
		layout.Remedy = "Hive takes all sets in the pool's own resourcePool for one. Stay on poolkeeper, " +
			"or make one pool for each zone."
	}

	zones := spec.Zones
	if len(zones) == 0 {
		zones = order.Map(domains, func(d domain) string { return d.name })
	}
	for i, zone := range zones {
		at := slices.IndexFunc(domains, func(d domain) bool { return d.name == zone })
		if at < 0 {
			return provider.HiveRefuses("the cluster has no failure domain "+zone,
				"Correct the pool's zones."+provider.EditHint)
		}
		workspace := domains[at].workspace
		workspace.ResourcePool = cmp.Or(spec.ResourcePool, workspace.ResourcePool)
		layout.Wanted = append(layout.Wanted,
			provider.HiveSet{Name: scene.NamePrefix() + "-" + strconv.Itoa(i), Domain: hiveDomain(domains, &workspace)})
	}
	return layout
}

// hiveDomain expands no short name. Workspaces that fit no domain all have the empty one, and so match each other.
func hiveDomain(domains []domain, w *machinev1.Workspace) string {
	if w == nil || len(domains) == 1 {
		return ""
	}
	for _, d := range domains {
		own := d.workspace
		if w.Server == own.Server && w.Datacenter == own.Datacenter && w.Datastore == own.Datastore &&
			w.VMGroup == own.VMGroup && path.Clean(w.ResourcePool) == own.ResourcePool {
			return d.name
		}
	}
	return ""
}
