package inspect

import (
	"context"
	"os"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/handback"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/hub/predecessor"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
)

// Handover plans the pools in scope as the controller that is to get them would.
func (h *Hub) Handover(
	ctx context.Context, scope Scope, to view.Controller, progress Progress,
) (view.Handover, error) {
	stored, err := h.Stored(ctx, scope)
	if err != nil {
		return view.Handover{}, err
	}
	preview := h.planner.Preview
	if to == view.Hive {
		preview = h.previewAsHive
	}
	planned, err := stored.plan(ctx, newStaging(nil), preview, progress)
	if err != nil {
		return view.Handover{}, err
	}
	return view.NewHandover(to, planned, h.hiveState(ctx), scope.hasSelector()), ctx.Err()
}

func (h *Hub) previewAsHive(
	ctx context.Context, cluster *hivev1.ClusterDeployment, pools []*hivev1.MachinePool,
) []plan.Plan {
	return h.planner.PlanEach(ctx, cluster, pools,
		func(scene model.Scene) plan.Plan { return handback.Plan(ctx, h.planner.Planner, scene) })
}

// hiveState only chooses the next step, so it may be unknown.
func (h *Hub) hiveState(ctx context.Context) view.HiveState {
	ctx, cancel := context.WithTimeout(ctx, hub.Timeout)
	defer cancel()
	switch state, err := predecessor.Read(ctx, h.raw, os.Getenv); {
	case err != nil:
		return view.HiveState{State: view.HiveUnknown, Message: err.Error()}
	case state.Obstacle() != "":
		return view.HiveState{State: view.HiveNotStopped, Message: state.Obstacle()}
	default:
		return view.HiveState{State: view.HiveStopped}
	}
}
