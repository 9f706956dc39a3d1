package inspect

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/cli/poolfile"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Subject is a pool to plan.
type Subject struct {
	poolfile.Applied
	// Source is empty for a pool as the hub stores it.
	Source string
	// Pruned is true for a pool that is deleted because the files lack it.
	Pruned bool
}

// Proposal is what to plan: pools, and the objects from files that stand in for the hub's own.
type Proposal struct {
	hub      *Hub
	pools    objects
	subjects []Subject
	clusters map[types.NamespacedName]poolfile.AppliedCluster
	policy   *policyv1.RolloutPolicy
	// unchanged counts the pools that KeepChanged has left out.
	unchanged int
}

// Stored returns the pools in scope as the hub has them.
func (h *Hub) Stored(ctx context.Context, scope Scope) (*Proposal, error) {
	pools, err := h.Pools(ctx, scope)
	asStored := func(p *hivev1.MachinePool) Subject { return Subject{Applied: poolfile.Applied{Pool: p}} }
	return &Proposal{hub: h, subjects: order.Map(pools, asStored)}, err
}

// cluster is nil if neither the files nor the hub have it.
func (p *Proposal) cluster(ctx context.Context, key types.NamespacedName) (*hivev1.ClusterDeployment, error) {
	if applied, inFiles := p.clusters[key]; inFiles {
		return applied.ClusterDeployment, nil
	}
	return p.hub.planner.Reader.Cluster(ctx, key)
}

// absent returns the hub's pools of a namespace, or of all, that are no subjects yet.
func (p *Proposal) absent(ctx context.Context, namespace, name string) ([]*hivev1.MachinePool, error) {
	stored, err := p.pools.list(ctx, namespace)
	present := sets.New[types.NamespacedName]()
	for _, s := range p.subjects {
		present.Insert(client.ObjectKeyFromObject(s.Pool))
	}
	var pools []*hivev1.MachinePool
	for key, text := range stored {
		if present.Has(key) || (name != "" && key.Name != name) {
			continue
		}
		var decoded hub.Pool
		if err := decoded.UnmarshalJSON(text); err != nil {
			return nil, err
		}
		pools = append(pools, &decoded.MachinePool)
	}
	return pools, err
}

// AddPruned adds the pools in scope that the files lack, as deleting them would leave them.
func (p *Proposal) AddPruned(ctx context.Context, scope Scope) error {
	pools, err := p.absent(ctx, scope.Namespace, scope.Name)
	for _, each := range pools {
		p.subjects = append(p.subjects,
			Subject{Applied: poolfile.Applied{Pool: reconcile.AsDeleted(each)}, Pruned: true})
	}
	return err
}

// AddAffected adds the hub's pools whose ClusterDeployment the files edit. Files without a pool are about the pools
// of all their ClusterDeployments or, if they hold only a policy, about those in scope.
func (p *Proposal) AddAffected(ctx context.Context, scope Scope) error {
	affected, namespaces := sets.New[types.NamespacedName](), sets.New[string]()
	for key, cluster := range p.clusters {
		if !cluster.Unchanged || len(p.subjects) == 0 {
			affected.Insert(key)
			namespaces.Insert(key.Namespace)
		}
	}
	onlyPolicy := len(p.subjects)+len(p.clusters) == 0 && p.policy != nil
	if onlyPolicy || (scope.Namespace == "" && len(namespaces) >= worthAList) {
		namespaces = sets.New(scope.Namespace)
	}
	for namespace := range namespaces {
		pools, err := p.absent(ctx, namespace, scope.Name)
		if err != nil {
			return err
		}
		for _, each := range pools {
			if onlyPolicy || affected.Has(each.ClusterKey()) {
				p.subjects = append(p.subjects, Subject{Applied: poolfile.Applied{Pool: each, Unchanged: true}})
			}
		}
	}
	return nil
}

// Select applies the scope's selector, to pools that may be in other namespaces than the scope's.
// A new pool without any ClusterDeployment stays, so that no selector hides a mistyped namespace.
func (p *Proposal) Select(ctx context.Context, scope Scope) error {
	known := map[string]map[types.NamespacedName]labels.Set{}
	var selected []Subject
	for _, s := range p.subjects {
		namespace := ""
		if scope.Namespace != "" {
			namespace = s.Pool.Namespace
		}
		if scope.hasSelector() && known[namespace] == nil {
			var err error
			if known[namespace], err = p.clusterLabels(ctx, namespace); err != nil {
				return err
			}
		}
		cluster, exists := known[namespace][s.Pool.ClusterKey()]
		if !scope.hasSelector() || (exists && scope.Clusters.Matches(cluster)) || (!exists && s.Pool.UID == "") {
			selected = append(selected, s)
		}
	}
	if p.subjects = selected; len(selected) == 0 && scope.Name != "" {
		return scope.notFound()
	}
	return nil
}

// clusterLabels returns those of the hub's ClusterDeployments in a namespace, or in all, and of the files'.
func (p *Proposal) clusterLabels(ctx context.Context, namespace string) (map[types.NamespacedName]labels.Set, error) {
	found, err := p.hub.clusterLabels(ctx, Scope{Namespace: namespace})
	if err != nil {
		return nil, err
	}
	for key, cluster := range p.clusters {
		found[key] = cluster.Labels
	}
	return found, nil
}

// KeepChanged leaves out the pools that the hub has as the files do, and whose ClusterDeployment too.
func (p *Proposal) KeepChanged() {
	all := len(p.subjects)
	p.subjects = slices.DeleteFunc(p.subjects, func(s Subject) bool {
		cluster, inFiles := p.clusters[s.Pool.ClusterKey()]
		return s.Unchanged && (!inFiles || cluster.Unchanged)
	})
	p.unchanged = all - len(p.subjects)
}

func (p *Proposal) editsAnyCluster() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p.clusters)),
		func(cluster poolfile.AppliedCluster) bool { return !cluster.Unchanged })
}
