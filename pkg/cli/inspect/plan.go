package inspect

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/cli/poolfile"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
)

// Subject is a pool to plan.
type Subject struct {
	poolfile.Applied
	// Source is empty for a pool as the hub stores it.
	Source string
	// Pruned is true for a pool that is deleted because the files lack it.
	Pruned bool
}

// Stored returns the pools in scope as the hub has them.
func (h *Hub) Stored(ctx context.Context, scope Scope) ([]Subject, error) {
	pools, err := h.Pools(ctx, scope)
	subjects := make([]Subject, len(pools))
	for i, each := range pools {
		subjects[i].Pool = each
	}
	return subjects, err
}

// Plan works on clusters side by side, and tells progress how many are done. A cluster's faults are problems
// of its own pools, so it fails only if the context ends.
func (h *Hub) Plan(ctx context.Context, subjects []Subject, progress func(done, total int)) (view.Plan, error) {
	policy, _, unread := h.Policy(ctx)
	planned, err := h.plan(ctx, subjects, newStaging(policy).preview(h.planner), progress)
	if unread != nil {
		planned.Warnings = append(planned.Warnings, view.PolicyUnread(unread))
	}
	return planned, err
}

// previewFunc plans the pools of one cluster.
type previewFunc func(context.Context, *hivev1.ClusterDeployment, []*hivev1.MachinePool) []plan.Plan

func (h *Hub) plan(
	ctx context.Context, subjects []Subject, preview previewFunc, progress func(done, total int),
) (view.Plan, error) {
	var plans []view.PoolPlan
	clusters := map[types.NamespacedName][]Subject{}
	for _, s := range subjects {
		if s.Refusal != nil {
			plans = append(plans, s.stoppedBy(s.Refusal))
		} else {
			clusters[s.Pool.ClusterKey()] = append(clusters[s.Pool.ClusterKey()], s)
		}
	}

	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(sideBySide)
	done := 0
	progress(done, len(clusters))
	for key, members := range clusters {
		group.Go(func() error {
			planned := h.planCluster(ctx, key, members, preview)
			mu.Lock()
			defer mu.Unlock()
			plans, done = append(plans, planned...), done+1
			progress(done, len(clusters))
			return ctx.Err()
		})
	}
	err := group.Wait()
	return view.NewPlan(plans), err
}

func (h *Hub) planCluster(
	ctx context.Context, key types.NamespacedName, subjects []Subject, preview previewFunc,
) []view.PoolPlan {
	views := make([]view.PoolPlan, len(subjects))
	cluster, err := h.planner.Reader.Cluster(ctx, key)
	if err != nil {
		for i, s := range subjects {
			views[i] = s.stoppedBy(hub.ReadProblem(err))
		}
		return views
	}
	pools := make([]*hivev1.MachinePool, len(subjects))
	for i, s := range subjects {
		pools[i] = s.Pool
	}
	for i, planned := range preview(ctx, cluster, pools) {
		views[i] = subjects[i].view(planned)
	}
	return views
}

func (s Subject) stoppedBy(fault *problem.Problem) view.PoolPlan {
	return s.view(plan.Plan{Problems: []*problem.Problem{fault}})
}

func (s Subject) view(planned plan.Plan) view.PoolPlan {
	if s.Warning != nil {
		planned.Warnings = append(planned.Warnings, s.Warning)
	}
	shown := view.NewPoolPlan(s.Pool, s.Source, planned)
	shown.Pruned = s.Pruned
	return shown
}

// Pruned returns the pools in scope that the manifests lack, as deleting them would leave them.
func (h *Hub) Pruned(ctx context.Context, scope Scope, manifests []poolfile.Manifest) ([]Subject, error) {
	stored, err := h.Pools(ctx, scope)
	if err != nil && (len(manifests) == 0 || !errors.Is(err, errNoPool)) { // A named pool may be only in the files.
		return nil, err
	}
	kept := map[types.NamespacedName]bool{}
	for _, m := range manifests {
		kept[m.Key] = true
	}
	var pruned []Subject
	for _, each := range stored {
		if !kept[client.ObjectKeyFromObject(each)] {
			pruned = append(pruned, Subject{Applied: poolfile.Applied{Pool: reconcile.AsDeleted(each)}, Pruned: true})
		}
	}
	return pruned, nil
}
