package inspect

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
)

// Machines lists those of the pools in scope. Each pool is planned, since only that tells which are outdated.
func (h *Hub) Machines(
	ctx context.Context, scope Scope, filter view.MachineFilter, progress Progress,
) (view.Inventory, error) {
	stored, err := h.Stored(ctx, scope)
	if err != nil {
		return view.Inventory{}, err
	}
	parts, err := eachCluster(ctx, stored.subjects, progress,
		func(key types.NamespacedName, subjects []Subject) (parts []view.Inventory) {
			pools := poolsOf(subjects)
			cluster, err := stored.cluster(ctx, key)
			if err != nil {
				for _, p := range pools {
					parts = append(parts, view.UnreadPool(p, hub.ReadProblem(err)))
				}
				return parts
			}
			read := map[string]bool{}
			plans := h.planner.PlanEach(ctx, cluster, pools, func(scene model.Scene) plan.Plan {
				read[scene.Pool.Name] = true
				parts = append(parts, view.MachinesOf(scene, h.planner.Plan(ctx, scene), filter))
				return plan.Plan{}
			})
			for i, p := range pools {
				if !read[p.Name] && len(plans[i].Problems) > 0 {
					parts = append(parts, view.UnreadPool(p, plans[i].Problems[0]))
				}
			}
			return parts
		})
	return view.NewInventory(parts), err
}
