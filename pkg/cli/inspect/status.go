package inspect

import (
	"context"
	"slices"
	"time"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/model"
	poolstatus "poolkeeper.io/poolkeeper/pkg/status"
)

// Status describes the pools in scope from the hub alone, or in detail if the scope has a name.
// The namespace of the controller's Leases is empty if it is not known.
func (h *Hub) Status(ctx context.Context, scope Scope, leaseNamespace string) (view.Status, error) {
	pools, err := h.Pools(ctx, scope)
	if err != nil {
		return view.Status{}, err
	}
	status := h.describe(ctx, scope, pools)
	status.Warnings = h.leaseWarnings(ctx, leaseNamespace)
	return status, ctx.Err()
}

func (h *Hub) describe(ctx context.Context, scope Scope, pools []*hivev1.MachinePool) view.Status {
	statuses := make([]view.PoolStatus, len(pools))
	for i, each := range pools {
		statuses[i] = view.NewPoolStatus(withDecodingProblem(each))
		if scope.Name != "" {
			statuses[i] = h.addSpoke(ctx, statuses[i], each)
		}
	}
	return view.NewStatus(statuses)
}

// withDecodingProblem does not wait for the controller to say that a pool was only half read.
func withDecodingProblem(p *hivev1.MachinePool) *hivev1.MachinePool {
	problem := hub.PoolProblem(p)
	if problem == nil {
		return p
	}
	invalid := *p
	invalid.Status, _ = poolstatus.Unreached(p, problem, 0, time.Now())
	// Only the controller can say what it has observed.
	invalid.Status.Conditions = slices.DeleteFunc(invalid.Status.Conditions,
		func(c hivev1.Condition) bool { return c.Type == model.ObservedGeneration })
	return &invalid
}

func (h *Hub) addSpoke(ctx context.Context, status view.PoolStatus, p *hivev1.MachinePool) view.PoolStatus {
	cluster, err := h.planner.Reader.Cluster(ctx, p.ClusterKey())
	if err != nil {
		return status.WithoutSpoke(hub.ReadProblem(err))
	}
	scene, obstacle := h.planner.Observe(ctx, p, cluster)
	if obstacle != nil {
		return status.WithoutSpoke(obstacle)
	}
	ctx, cancel := context.WithTimeout(ctx, extraTimeout)
	defer cancel()
	scene = asHeld(ctx, h.planner.Planner, scene)
	return status.WithSpoke(scene, h.planner.Plan(ctx, scene))
}
