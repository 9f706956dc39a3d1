package vsphere

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
)

func readPatch(p *hivev1.MachinePool) stated.Patch {
	return stated.ReadPatch[machinev1.VSphereMachineProviderSpec](p, stated.PatchRules{Reserved: []string{
		"workspace.server", "workspace.datacenter", "workspace.datastore", "workspace.vmGroup", pathResourcePool,
		"network", "numCPUs", "numCoresPerSocket", "memoryMiB", "diskGiB", pathTags, "dataDisks",
	}})
}
