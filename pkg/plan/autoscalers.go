package plan

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// keepAutoscalers gives each paired set the autoscaler that its bounds call for, and no other.
func (p planner) keepAutoscalers(zones []budgetedZone) (changes []model.Change, problems []*problem.Problem) {
	autoscaling := p.Pool.Spec.Autoscaling != nil
	if fault := p.unreadable(model.KindAutoscaler); fault != nil {
		if autoscaling {
			problems = append(problems, fault)
		}
		return nil, problems
	}
	wanted := map[string]bool{}
	for _, z := range zones {
		if z.held() {
			continue
		}
		wanted[z.setName()] = true
		more, fault := p.keepAutoscaler(z.setName(), z.bounds)
		changes = append(changes, more...)
		if fault != nil {
			problems = append(problems, fault)
		}
	}
	for _, a := range p.ownAutoscalers() {
		target := p.Spoke.Sets[a.Target]
		inUse := target != nil && !target.Deleting &&
			target.Pool() == p.Pool.Spec.Name && !p.layout.Locations[a.Target].Unused
		if !inUse && !wanted[a.Target] && !p.layout.inDoubt() {
			changes = append(changes, model.Change{Verb: model.Delete, Before: a, Stage: model.StagePrepare,
				Serves: a.Name, Why: "it scales no set of the pool's"})
		}
	}
	switch fault := p.unreadable(model.KindClusterAutoscaler); {
	case !autoscaling:
	case fault != nil:
		problems = append(problems, fault)
	case p.Spoke.LacksClusterAutoscaler && len(wanted) > 0:
		changes = append(changes, model.Change{
			Verb: model.Create, After: &model.ClusterAutoscaler{Meta: model.Meta{Name: model.ClusterAutoscalerName}},
			Stage: model.StageFollow, Why: "the pool autoscales and the cluster has no autoscaler",
		})
	}
	return changes, problems
}

// unreadable is a problem only for a pool that needs the kind.
func (p planner) unreadable(kind model.Kind) *problem.Problem {
	why, unreadable := p.Spoke.Unreadable[kind]
	if !unreadable {
		return nil
	}
	return problem.New(model.SyncFailure(kind), "The cluster's %ss cannot be listed: %s.", kind, why).
		Fix("Check that the cluster-autoscaler-operator is installed and that the kubeconfig may use it.")
}

func (p planner) keepAutoscaler(set string, bounds *Bounds) (changes []model.Change, fault *problem.Problem) {
	surplus := p.autoscalersOf(set)
	why := "the pool does not autoscale"
	switch {
	case bounds == nil:
	case bounds.Max == 0:
		why = "the set's share of maxReplicas is 0"
	case len(surplus) > 0:
		want := *surplus[0]
		want.Min, want.Max = bounds.Min, bounds.Max
		changes = []model.Change{{Verb: model.Update, Before: surplus[0], After: &want, Stage: model.StagePrepare,
			Serves: set, Why: whyBounds}}
		surplus, why = surplus[1:], "the set has another autoscaler"
	default:
		return p.createAutoscaler(set, *bounds)
	}
	for _, a := range surplus {
		changes = append(changes,
			model.Change{Verb: model.Delete, Before: a, Stage: model.StagePrepare, Serves: set, Why: why})
	}
	return changes, nil
}

const whyBounds = "this is the set's share of the pool's autoscaling range"

func (p planner) createAutoscaler(set string, bounds Bounds) ([]model.Change, *problem.Problem) {
	hidden := slices.IndexFunc(p.Spoke.Undecodable,
		func(u model.Undecodable) bool { return u.Kind == model.KindAutoscaler && u.Name == set })
	switch holder := p.Spoke.Autoscalers[set]; {
	case hidden >= 0:
		return nil, cannotDecode(p.Spoke.Undecodable[hidden])
	case holder == nil:
		return []model.Change{
			{Verb: model.Create, Stage: model.StageFollow, Serves: set, Why: whyBounds, After: &model.Autoscaler{
				Meta:   model.Meta{Name: set},
				Labels: map[string]string{model.LabelPool: p.Pool.Spec.Name},
				Target: set, Min: bounds.Min, Max: bounds.Max,
			}},
		}, nil
	case holder.Deleting:
		return nil, problem.New(problem.AutoscalerSyncFailed,
			"An earlier MachineAutoscaler %s is still being deleted.", set).
			Fix("If this lasts, check the cluster-autoscaler-operator.")
	default:
		return nil, problem.New(problem.AutoscalerSyncFailed,
			"MachineAutoscaler %s scales %s, not the set that it is named after.",
			set, holder.Target).Fix("Delete it, or correct its scaleTargetRef.")
	}
}

func (p planner) ownAutoscalers() []*model.Autoscaler {
	return model.Select(p.Spoke.Autoscalers,
		func(a *model.Autoscaler) bool { return a.Pool() == p.Pool.Spec.Name && !a.Deleting })
}

// autoscalersOf returns the pool's autoscalers on a set, the one named after it first.
func (p planner) autoscalersOf(set string) []*model.Autoscaler {
	own := slices.DeleteFunc(p.ownAutoscalers(), func(a *model.Autoscaler) bool { return a.Target != set })
	slices.SortStableFunc(own,
		func(a, b *model.Autoscaler) int { return order.TrueFirst(a.Name == set, b.Name == set) })
	return own
}
