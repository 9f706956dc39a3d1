package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/stages"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Progress is told how many clusters are done.
type Progress func(done, total int)

// Plan fails only if the context ends: a cluster's faults are problems of its own pools.
func (p *Proposal) Plan(ctx context.Context, progress Progress) (view.Plan, error) {
	stored, _, unread := p.hub.Policy(ctx)
	staged := newStaging(cmp.Or(p.policy, stored))
	planned, err := p.plan(ctx, staged, staged.preview(p.hub.planner), progress)
	planned.Summary.Unchanged = p.unchanged
	for _, stage := range cmp.Or(p.policy, stored, &policyv1.RolloutPolicy{}).Spec.Stages {
		planned.Stages = append(planned.Stages, stage.Name)
	}
	if unread != nil && p.policy == nil {
		return planned.WithoutPolicy(unread), err
	}
	return p.checkPolicy(ctx, planned, stored), err
}

// checkPolicy finds what would make every change wait. That is a problem if the files may have brought it about.
func (p *Proposal) checkPolicy(ctx context.Context, planned view.Plan, stored *policyv1.RolloutPolicy) view.Plan {
	policy := cmp.Or(p.policy, stored)
	checked := stages.NewPolicy(policy, stages.Flags{})
	edited := p.policy != nil &&
		(stored == nil || p.policy.Undecodable != "" || !equality.Semantic.DeepEqual(p.policy.Spec, stored.Spec))
	if checked.Fault != "" || policy == nil || (!edited && !p.editsAnyCluster()) {
		return planned.WithPolicyFault(checked.Fault, edited)
	}
	clusters, err := p.clusterLabels(ctx, "")
	if err != nil {
		return planned.WithStagesUnchecked(err)
	}
	fleet := stages.Fleet{Clusters: slices.Collect(maps.Values(clusters))}
	survey := stages.Survey(checked, annotations.LedgerRecord{}, fleet, time.Now())
	return planned.WithPolicyFault(survey.Policy.Fault, true)
}

// previewFunc plans the pools of one cluster.
type previewFunc func(context.Context, *hivev1.ClusterDeployment, []*hivev1.MachinePool) []plan.Plan

func (p *Proposal) plan(
	ctx context.Context, staged staging, preview previewFunc, progress Progress,
) (view.Plan, error) {
	plans, err := eachCluster(ctx, p.subjects, progress, func(key types.NamespacedName, all []Subject) []view.PoolPlan {
		cluster, err := p.cluster(ctx, key)
		var views []view.PoolPlan
		show := func(s Subject, planned plan.Plan) {
			if s.Warning != nil {
				planned.Warnings = append(planned.Warnings, s.Warning)
			}
			shown := view.NewPoolPlan(s.Pool, s.Source, planned)
			shown.Pruned, shown.NoCluster, shown.Stage = s.Pruned, cluster == nil, staged.permit(s.Pool, cluster).Stage
			views = append(views, shown)
		}
		var accepted []Subject
		for _, s := range all {
			switch {
			case s.Refusal != nil:
				show(s, plan.Plan{Problems: []*problem.Problem{s.Refusal}})
			case err != nil:
				show(s, plan.Plan{Problems: []*problem.Problem{hub.ReadProblem(err)}})
			default:
				accepted = append(accepted, s)
			}
		}
		for i, planned := range preview(ctx, cluster, poolsOf(accepted)) {
			show(accepted[i], planned)
		}
		return views
	})
	return view.NewPlan(plans), err
}

func poolsOf(subjects []Subject) []*hivev1.MachinePool {
	return order.Map(subjects, func(s Subject) *hivev1.MachinePool { return s.Pool })
}

// eachCluster works on clusters side by side, and joins the results in no order. It fails only if the context ends.
func eachCluster[T any](
	ctx context.Context, subjects []Subject, progress Progress, work func(types.NamespacedName, []Subject) []T,
) ([]T, error) {
	clusters := map[types.NamespacedName][]Subject{}
	for _, s := range subjects {
		clusters[s.Pool.ClusterKey()] = append(clusters[s.Pool.ClusterKey()], s)
	}
	var results []T
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(sideBySide)
	done := 0
	progress(done, len(clusters))
	for key, members := range clusters {
		group.Go(func() error {
			result := work(key, members)
			mu.Lock()
			defer mu.Unlock()
			results, done = append(results, result...), done+1
			progress(done, len(clusters))
			return ctx.Err()
		})
	}
	err := group.Wait()
	return results, err
}
