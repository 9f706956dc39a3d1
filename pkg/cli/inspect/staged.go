package inspect

import (
	"cmp"
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/pkg/stages"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// staging is a policy applied to pools one by one, without a look at the rest of the fleet.
type staging struct{ survey stages.Decision }

// newStaging takes nil for a hub without a policy.
func newStaging(policy *policyv1.RolloutPolicy) staging {
	return staging{stages.Survey(stages.NewPolicy(policy, stages.Flags{}), annotations.LedgerRecord{},
		stages.Fleet{}, time.Now())}
}

// permit names the pool's stage, and grants no turn. It is zero for a pool that takes no part.
func (s staging) permit(p *hivev1.MachinePool, cluster *hivev1.ClusterDeployment) stages.Permit {
	if !stages.TakesPart(p, cluster) {
		return stages.Permit{}
	}
	return s.survey.PermitFor(p, cluster, time.Now())
}

// admit returns the scene that the controller plans while the pool has no turn, or the one that it has.
func admit(ctx context.Context, planner reconcile.Planner, scene model.Scene, permit stages.Permit) model.Scene {
	return stages.Admit(scene, permit, func() stages.Effect { return planner.Plan(ctx, scene).Effect })
}

// preview shows each change as its turn will make it: with the policy's maxSurge, if the pool has none of its own.
func (s staging) preview(previewer reconcile.Previewer) previewFunc {
	return func(ctx context.Context, cluster *hivev1.ClusterDeployment, pools []*hivev1.MachinePool) []plan.Plan {
		planner := readingOnce(previewer)
		inTurn := map[string]*hivev1.MachinePool{}
		planner.PlanEach(ctx, cluster, pools, func(scene model.Scene) plan.Plan {
			permit := s.permit(scene.Pool, cluster)
			if _, own := scene.Pool.Annotations[annotations.MaxSurge]; own || permit.MaxSurge == "" {
				return plan.Plan{}
			}
			if turn := admit(ctx, planner.Planner, scene, permit).Turn; turn.Held || turn.Begun {
				p := scene.Pool.DeepCopy()
				metav1.SetMetaDataAnnotation(&p.ObjectMeta, annotations.MaxSurge, permit.MaxSurge)
				inTurn[p.Name] = p
			}
			return plan.Plan{}
		})
		return planner.Preview(ctx, cluster,
			order.Map(pools, func(p *hivev1.MachinePool) *hivev1.MachinePool { return cmp.Or(inTurn[p.Name], p) }))
	}
}

// readingOnce is for one cluster, whose spoke is then read once however often it is planned.
func readingOnce(previewer reconcile.Previewer) reconcile.Previewer {
	var once sync.Once
	var snapshot model.Snapshot
	var obstacle *problem.Problem
	read := previewer.Read
	previewer.Read = func(ctx context.Context, target spoke.Target) (model.Snapshot, *problem.Problem) {
		once.Do(func() { snapshot, obstacle = read(ctx, target) })
		return snapshot, obstacle
	}
	return previewer
}

// asHeld returns the scene as the controller sees it, if the pool says that its change waits.
func asHeld(ctx context.Context, planner reconcile.Planner, scene model.Scene) model.Scene {
	if !stages.StandingOf(scene.Pool.Status).Phase.Waits() {
		return scene
	}
	return admit(ctx, planner, scene, stages.Permit{InForce: true, Wait: scene.Turn.Wait})
}
