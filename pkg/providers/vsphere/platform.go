package vsphere

import (
	"context"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/problem/invalid"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
)

// Platform is vSphere's entry in the list of platforms.
func Platform() provider.Platform {
	return provider.Platform{
		Name:       "vsphere",
		HasCluster: func(c hivev1.ClusterPlatform) bool { return c.VSphere != nil },
		Can:        provider.Capabilities{ScalesFromZero: true},
		Validate:   validate, Patch: readPatch, UnderHive: underHive,
		Layout: func(_ context.Context, scene model.Scene, _ *lookup.Schedule) (model.Layout, lookup.Readers) {
			return Layout(scene), nil
		},
	}
}

func validate(pool *hivev1.MachinePool, path *field.Path) []*problem.Problem {
	spec := pool.Spec.Platform.VSphere
	return invalid.Problems(slices.Concat(
		invalid.IfBelow(path.Child("cpus"), spec.CPUs, 1),
		invalid.IfBelow(path.Child("coresPerSocket"), spec.CoresPerSocket, 1),
		invalid.IfBelow(path.Child("memoryMB"), spec.MemoryMB, 1),
		invalid.IfBelow(path.Child("osDisk", "diskSizeGB"), spec.OSDisk.DiskSizeGB, 1),
		invalid.IfAnyEmpty(path.Child("zones"), spec.Zones)))
}

func readPatch(p *hivev1.MachinePool) stated.Patch {
	return stated.ReadPatch[machinev1.VSphereMachineProviderSpec](p, stated.PatchRules{Reserved: []string{
		"workspace.server", "workspace.datacenter", "workspace.datastore", "workspace.vmGroup", pathResourcePool,
		"network", "numCPUs", "numCoresPerSocket", "memoryMiB", "diskGiB", pathTags, "dataDisks",
	}})
}
