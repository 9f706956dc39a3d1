package plan

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// keepAutoscalers gives each paired set the autoscaler that its bounds call for, and no other.
func (p *planner) keepAutoscalers(zones []budgetedZone, found *problem.Findings) (changes []model.Change) {
	autoscaling := p.Pool.Spec.Autoscaling != nil
	// A kind that cannot be listed is a problem only for a pool that needs it.
	readable := func(kind model.Kind) bool {
		why, unreadable := p.Spoke.Unreadable[kind]
		if unreadable && autoscaling {
			found.Report(problem.New(model.SyncFailure(kind), "The cluster's %ss cannot be listed: %s.", kind, why).
				Fix("Check that the cluster-autoscaler-operator is installed and that the kubeconfig may use it."))
		}
		return !unreadable
	}
	if !readable(model.KindAutoscaler) {
		return nil
	}
	wanted := map[string]bool{}
	for _, z := range zones {
		if !z.held() {
			wanted[z.setName()] = true
			changes = append(changes, p.keepAutoscaler(z.setName(), z.bounds, found)...)
		}
	}
	for _, a := range p.ownAutoscalers() {
		target := p.Spoke.Sets[a.Target]
		inUse := target != nil && !target.Deleting &&
			target.Pool() == p.Pool.Spec.Name && !p.layout.Locations[a.Target].Unused
		if !inUse && !wanted[a.Target] && !p.layout.inDoubt() {
			changes = append(changes, model.Deleting(a, model.StagePrepare, a.Name, "it scales no set of the pool's"))
		}
	}
	if readable(model.KindClusterAutoscaler) && autoscaling && p.Spoke.LacksClusterAutoscaler && len(wanted) > 0 {
		changes = append(changes, model.Change{
			Verb: model.Create, After: &model.ClusterAutoscaler{Meta: model.Meta{Name: model.ClusterAutoscalerName}},
			Stage: model.StageFollow, Why: "the pool autoscales and the cluster has no autoscaler",
		})
	}
	return changes
}

func (p *planner) keepAutoscaler(set string, bounds *Bounds, found *problem.Findings) (changes []model.Change) {
	const whyBounds = "this is the set's share of the pool's autoscaling range"
	surplus, why := p.autoscalersOf(set), "the pool does not autoscale"
	hidden := slices.IndexFunc(p.Spoke.Undecodable,
		func(u model.Undecodable) bool { return u.Kind == model.KindAutoscaler && u.Name == set })
	switch holder := p.Spoke.Autoscalers[set]; {
	case bounds == nil:
	case bounds.Max == 0:
		why = "the set's share of maxReplicas is 0"
	case len(surplus) > 0:
		want := *surplus[0]
		want.Min, want.Max = bounds.Min, bounds.Max
		changes = append(changes, model.Updating(surplus[0], &want, model.StagePrepare, set, whyBounds))
		surplus, why = surplus[1:], "the set has another autoscaler"
	case hidden >= 0:
		found.Report(cannotDecode(p.Spoke.Undecodable[hidden]))
	case holder == nil:
		return []model.Change{{
			Verb: model.Create, Stage: model.StageFollow, Serves: set, Why: whyBounds, After: &model.Autoscaler{
				Meta: model.Meta{Name: set}, Labels: map[string]string{model.LabelPool: p.Pool.Spec.Name},
				Target: set, Min: bounds.Min, Max: bounds.Max,
			},
		}}
	case holder.Deleting:
		found.Report(problem.New(problem.AutoscalerSyncFailed,
			"An earlier MachineAutoscaler %s is still being deleted.", set).
			Fix("If this lasts, check the cluster-autoscaler-operator."))
	default:
		found.Report(problem.New(problem.AutoscalerSyncFailed,
			"MachineAutoscaler %s scales %s, not the set that it is named after.", set, holder.Target).
			Fix("Delete it, or correct its scaleTargetRef."))
	}
	for _, a := range surplus {
		changes = append(changes, model.Deleting(a, model.StagePrepare, set, why))
	}
	return changes
}

// boundsOf returns those that a set's autoscaler has now, or the others if it has none.
func (p *planner) boundsOf(set string, others Bounds) Bounds {
	if own := p.autoscalersOf(set); len(own) > 0 {
		return Bounds{Min: own[0].Min, Max: own[0].Max}
	}
	return others
}

func (p *planner) ownAutoscalers() []*model.Autoscaler {
	return model.Select(p.Spoke.Autoscalers,
		func(a *model.Autoscaler) bool { return a.Pool() == p.Pool.Spec.Name && !a.Deleting })
}

// autoscalersOf returns the pool's autoscalers on a set, the one named after it first.
func (p *planner) autoscalersOf(set string) []*model.Autoscaler {
	own := slices.DeleteFunc(p.ownAutoscalers(), func(a *model.Autoscaler) bool { return a.Target != set })
	slices.SortStableFunc(own,
		func(a, b *model.Autoscaler) int { return order.TrueFirst(a.Name == set, b.Name == set) })
	return own
}
