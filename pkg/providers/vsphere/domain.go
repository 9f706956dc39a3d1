package vsphere

import (
	"cmp"
	"path"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// onlyDomain is Hive's name for the domain of a cluster that was installed without any.
const onlyDomain = "generated-failure-domain"

// domain is a failure domain with every path in full.
type domain struct {
	name      string
	workspace machinev1.Workspace
	topology  hivev1.VSphereTopology
}

// expand turns a short name into its inventory path, below /<datacenter>/<branch>.
func expand(datacenter, branch, name string) string {
	switch {
	case name == "":
		return ""
	case strings.HasPrefix(name, "/"):
		return path.Clean(name)
	default:
		return path.Join("/", datacenter, branch, name)
	}
}

func newDomain(infraID string, from hivev1.VSphereFailureDomain) domain {
	t := from.Topology
	t.ComputeCluster = expand(t.Datacenter, "host", t.ComputeCluster)
	d := domain{name: from.Name, topology: t, workspace: machinev1.Workspace{
		Server:       from.Server,
		Datacenter:   t.Datacenter,
		Datastore:    expand(t.Datacenter, "datastore", t.Datastore),
		Folder:       expand(t.Datacenter, "vm", cmp.Or(t.Folder, infraID)),
		ResourcePool: path.Clean(cmp.Or(t.ResourcePool, t.ComputeCluster+"/Resources")),
	}}
	if from.ZoneType == "HostGroup" {
		d.workspace.VMGroup = infraID + "-" + from.Name
	}
	return d
}

// domainsOf reads the ClusterDeployment's list, else its older flat fields, else the place of a master.
func domainsOf(scene model.Scene) []domain {
	cluster := scene.Cluster.Spec.Platform.VSphere
	var listed []hivev1.VSphereFailureDomain
	if cluster.Infrastructure != nil {
		listed = cluster.Infrastructure.FailureDomains
	}
	if len(listed) == 0 && cluster.VCenter != "" && cluster.Cluster != "" && cluster.Network != "" {
		listed = append(listed,
			hivev1.VSphereFailureDomain{Name: onlyDomain, Server: cluster.VCenter, Topology: hivev1.VSphereTopology{
				Datacenter: cluster.Datacenter, ComputeCluster: cluster.Cluster, Datastore: cluster.DefaultDatastore,
				Folder: cluster.Folder, Networks: []string{cluster.Network},
			}})
	}
	if master := firstMaster(scene.Spoke); len(listed) == 0 && master != nil {
		w := master.Workspace
		t := hivev1.VSphereTopology{
			Datacenter: w.Datacenter, Datastore: w.Datastore, Folder: w.Folder, ResourcePool: w.ResourcePool,
		}
		for _, device := range master.Network.Devices {
			t.Networks = append(t.Networks, device.NetworkName)
		}
		listed = append(listed, hivev1.VSphereFailureDomain{Name: onlyDomain, Server: w.Server, Topology: t})
	}
	return order.Map(listed, func(from hivev1.VSphereFailureDomain) domain { return newDomain(scene.InfraID(), from) })
}

// decode returns nil for a providerSpec that is broken or says nothing of its place.
func decode(spec model.ProviderSpec) *machinev1.VSphereMachineProviderSpec {
	config, err := model.Decode[machinev1.VSphereMachineProviderSpec](spec)
	if err != nil || config.Workspace == nil {
		return nil
	}
	return config
}

func firstMaster(spoke model.Snapshot) *machinev1.VSphereMachineProviderSpec {
	for _, spec := range spoke.MachineSpecs((*model.Machine).IsControlPlane) {
		if config := decode(spec); config != nil {
			return config
		}
	}
	return nil
}

// holds tells whether a workspace has the domain's server, datacenter and datastore.
func (d domain) holds(w *machinev1.Workspace) bool {
	return strings.EqualFold(w.Server, d.workspace.Server) &&
		strings.Trim(w.Datacenter, "/") == strings.Trim(d.workspace.Datacenter, "/") &&
		expand(w.Datacenter, "datastore", w.Datastore) == d.workspace.Datastore
}
