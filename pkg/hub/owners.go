package hub

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// NamesOtherOwner tells whether a set's owner annotation is there, and is not the pool's.
func NamesOtherOwner(set *model.MachineSet, p *hivev1.MachinePool) bool {
	owner := set.Annotations[annotations.Owner]
	return owner != "" && owner != client.ObjectKeyFromObject(p).String()
}

// OtherOwners returns the value for scene.OtherOwners, sorted. It reads nothing unless a set names another owner.
func OtherOwners(ctx context.Context, hub Source, scene model.Scene) ([]string, error) {
	named := map[string]bool{}
	for _, set := range scene.Spoke.Sets {
		if set.Pool() == scene.Pool.Spec.Name && NamesOtherOwner(set, scene.Pool) {
			named[set.Annotations[annotations.Owner]] = true
		}
	}
	var owners []string
	for _, owner := range slices.Sorted(maps.Keys(named)) {
		namespace, name, _ := strings.Cut(owner, "/")
		exists, err := servesSpoke(ctx, hub, types.NamespacedName{Namespace: namespace, Name: name}, scene.InfraID())
		if err != nil {
			return nil, err
		}
		if exists {
			owners = append(owners, owner)
		}
	}
	return owners, nil
}

// servesSpoke tells whether the pool exists, with a cluster of that infraID. Where decoding lost the answer, it is yes.
func servesSpoke(ctx context.Context, hub Source, key types.NamespacedName, infraID string) (bool, error) {
	owner, err := hub.Pool(ctx, key)
	if err != nil || owner == nil {
		return false, err
	}
	if owner.Spec.ClusterDeploymentRef.Name == "" {
		return owner.Undecodable != "", nil
	}
	cluster, err := hub.Cluster(ctx, owner.ClusterKey())
	if err != nil || cluster == nil {
		return false, err
	}
	if metadata := cluster.Spec.ClusterMetadata; metadata != nil && metadata.InfraID != "" {
		return metadata.InfraID == infraID, nil
	}
	return cluster.Undecodable != "", nil
}

// isValid keeps text from a spoke or a tenant out of a request's path, unless an object could have it as its name.
func isValid(key types.NamespacedName) bool {
	return len(validation.IsDNS1123Label(key.Namespace))+len(validation.IsDNS1123Subdomain(key.Name)) == 0
}
