package inspect

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
)

// Scope selects pools. An empty field selects all.
type Scope struct {
	Namespace, Name string
	// Clusters selects by the labels of a pool's ClusterDeployment, so never a pool that has none.
	Clusters labels.Selector
}

func (s Scope) hasSelector() bool { return s.Clusters != nil && !s.Clusters.Empty() }

func (s Scope) notFound() error {
	where := fmt.Sprintf("namespace %q", s.Namespace)
	if s.Namespace == "" {
		where = "any namespace"
	}
	if s.hasSelector() {
		where += fmt.Sprintf(" whose ClusterDeployment matches %q", s.Clusters)
	}
	return fmt.Errorf("there is no MachinePool %q in %s", s.Name, where)
}

func (s Scope) options() *client.ListOptions {
	options := &client.ListOptions{Namespace: s.Namespace}
	if s.Name != "" {
		client.MatchingFields{"metadata.name": s.Name}.ApplyToList(options)
	}
	return options
}

// selection holds the ClusterDeployments that match a selector. It is nil if there is no selector.
type selection map[types.NamespacedName]labels.Set

func (s selection) filter(pools []*hivev1.MachinePool) []*hivev1.MachinePool {
	return slices.DeleteFunc(pools, func(p *hivev1.MachinePool) bool {
		_, selected := s[p.ClusterKey()]
		return s != nil && !selected
	})
}

func (h *Hub) selection(ctx context.Context, scope Scope) (selection, error) {
	if !scope.hasSelector() {
		return nil, nil
	}
	return h.clusterLabels(ctx, scope)
}

// clusterLabels reads no more than the metadata of the ClusterDeployments in scope.
func (h *Hub) clusterLabels(ctx context.Context, scope Scope) (map[types.NamespacedName]labels.Set, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(hivev1.GroupVersion().WithKind("ClusterDeploymentList"))
	clusters, _, err := listAll[client.Object](ctx, h.client, &list,
		client.ListOptions{Namespace: scope.Namespace, LabelSelector: scope.Clusters})
	if err != nil {
		return nil, fmt.Errorf("listing ClusterDeployments on the hub, for their labels: %w", err)
	}
	found := map[types.NamespacedName]labels.Set{}
	for _, cluster := range clusters {
		found[client.ObjectKeyFromObject(cluster)] = cluster.GetLabels()
	}
	return found, nil
}
