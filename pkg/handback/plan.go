package handback

import (
	"context"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/providers"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
)

// Plan says what Hive's controller would do with a scene. It may wait for a cloud.
func Plan(ctx context.Context, planner reconcile.Planner, scene model.Scene) plan.Plan {
	scene.ProtectLastWorkers = false // Hive has no such guard.
	if scene.Pool.DeletionTimestamp != nil {
		return predictRemoval(scene)
	}
	if problems := providers.Validate(scene.Pool, scene.Cluster); len(problems) > 0 {
		return plan.Refuse(scene, problems)
	}
	own, _ := planner.Clouds.Of(scene.Pool) // Validate has made sure of it.
	return predict(scene, own.UnderHive(ctx, scene), planner.Plan(ctx, scene))
}
