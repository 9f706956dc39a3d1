package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
)

// Scope selects pools. An empty field selects all.
type Scope struct {
	Namespace, Name string
	// Clusters selects by the labels of a pool's ClusterDeployment, so never a pool that has none.
	Clusters labels.Selector
}

func (s Scope) hasSelector() bool { return s.Clusters != nil && !s.Clusters.Empty() }

var errNoPool = errors.New("there is no MachinePool")

func (s Scope) notFound() error {
	where := fmt.Sprintf("namespace %q", s.Namespace)
	if s.Namespace == "" {
		where = "any namespace"
	}
	if s.hasSelector() {
		where += fmt.Sprintf(" whose ClusterDeployment matches %q", s.Clusters)
	}
	return fmt.Errorf("%w %q in %s", errNoPool, s.Name, where)
}

func (s Scope) options() *client.ListOptions {
	options := &client.ListOptions{Namespace: s.Namespace}
	if s.Name != "" {
		client.MatchingFields{"metadata.name": s.Name}.ApplyToList(options)
	}
	return options
}

// selection holds the ClusterDeployments that match a selector. It is nil if there is no selector.
type selection map[types.NamespacedName]bool

func (s selection) filter(pools []*hivev1.MachinePool) []*hivev1.MachinePool {
	return slices.DeleteFunc(pools, func(p *hivev1.MachinePool) bool { return s != nil && !s[p.ClusterKey()] })
}

func (h *Hub) selection(ctx context.Context, scope Scope) (selection, error) {
	if !scope.hasSelector() {
		return nil, nil
	}
	selected := selection{}
	for next := ""; ; {
		var page metav1.PartialObjectMetadataList
		page.SetGroupVersionKind(hivev1.GroupVersion().WithKind("ClusterDeploymentList"))
		ctx, cancel := context.WithTimeout(ctx, hub.Timeout)
		err := h.client.List(ctx, &page, &client.ListOptions{
			Namespace: scope.Namespace, LabelSelector: scope.Clusters, Limit: pageSize, Continue: next,
		})
		cancel()
		if err != nil {
			return nil, fmt.Errorf("listing ClusterDeployments on the hub, for the selector: %w", err)
		}
		for i := range page.Items {
			selected[client.ObjectKeyFromObject(&page.Items[i])] = true
		}
		if next = page.Continue; next == "" {
			return selected, nil
		}
	}
}

// Selected applies the scope's selector to pools from files, which may be in other namespaces than the scope's.
func (h *Hub) Selected(ctx context.Context, scope Scope, subjects []Subject) ([]Subject, error) {
	if !scope.hasSelector() {
		return subjects, nil
	}
	var selected []Subject
	byNamespace := map[string]selection{}
	for _, s := range subjects {
		if scope.Namespace != "" {
			scope.Namespace = s.Pool.Namespace
		}
		if byNamespace[scope.Namespace] == nil {
			found, err := h.selection(ctx, scope)
			if err != nil {
				return nil, err
			}
			byNamespace[scope.Namespace] = found
		}
		if byNamespace[scope.Namespace][s.Pool.ClusterKey()] {
			selected = append(selected, s)
		}
	}
	if len(selected) == 0 && len(subjects) > 0 && scope.Name != "" {
		return nil, scope.notFound()
	}
	return selected, nil
}
