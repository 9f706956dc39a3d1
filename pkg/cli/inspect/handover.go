package inspect

import (
	"context"
	"os"

	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/hub/predecessor"
)

// Handover plans the pools in scope as the controller that is to get them would.
func (h *Hub) Handover(
	ctx context.Context, scope Scope, to view.Controller, progress func(done, total int),
) (view.Handover, error) {
	subjects, err := h.Stored(ctx, scope)
	if err != nil {
		return view.Handover{}, err
	}
	successor := *h
	if to == view.Hive {
		successor.planner = h.planner.AsHive()
	}
	planned, err := successor.Plan(ctx, subjects, progress)
	if err != nil {
		return view.Handover{}, err
	}
	return view.NewHandover(to, planned, h.hiveState(ctx), scope.hasSelector()), ctx.Err()
}

// hiveState only chooses the next step, so it may be unknown.
func (h *Hub) hiveState(ctx context.Context) view.HiveState {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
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
