package reconcile

import (
	"context"

	"poolkeeper.io/poolkeeper/pkg/handback"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/providers"
)

// AsHive returns a Planner whose Plan and Preview say what Hive's controller would do instead.
func (p Planner) AsHive() Planner {
	p.asHive = true
	return p
}

func (p Planner) planAsHive(ctx context.Context, scene model.Scene) plan.Plan {
	if scene.Pool.DeletionTimestamp != nil {
		return handback.PredictRemoval(scene)
	}
	if problems := providers.Validate(scene.Pool, scene.Cluster); len(problems) > 0 {
		return plan.Refuse(scene, problems)
	}
	p.asHive = false
	own, _ := p.clouds().Of(scene.Pool) // Validate has made sure of it.
	return handback.Predict(scene, own.UnderHive(ctx, scene), p.Plan(ctx, scene))
}
