package plan

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/internal/order"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

// keepAutoscalers gives each paired set the autoscaler that its bounds call for, and no other.
func (p *planner) keepAutoscalers(slots []*slot) {
	autoscaling := p.Pool.Spec.Autoscaling != nil
	if p.reportUnreadable(pool.KindAutoscaler, autoscaling) {
		return
	}
	wanted := map[string]bool{}
	for _, s := range slots {
		if !s.leftAlone() {
			wanted[s.want.Name] = true
			p.keepAutoscaler(s.want.Name, s.bounds)
		}
	}
	for _, a := range p.ownAutoscalers() {
		target := p.Spoke.Sets[a.Target]
		if owned := target != nil && !target.Deleting && target.Pool() == p.Pool.Spec.Name; !owned && !wanted[a.Target] && !p.layout.Doubt {
			p.propose(pool.Change{Verb: pool.Delete, Before: a, Stage: pool.StagePrepare, Serves: a.Name, Why: "it scales no set of the pool's"})
		}
	}
	if autoscaling && !p.reportUnreadable(pool.KindClusterAutoscaler, true) && p.Spoke.LacksClusterAutoscaler && len(wanted) > 0 {
		p.propose(pool.Change{
			Verb: pool.Create, After: &pool.ClusterAutoscaler{Meta: pool.Meta{Name: pool.ClusterAutoscalerName}},
			Stage: pool.StageFollow, Why: "the pool autoscales and the cluster has no autoscaler",
		})
	}
}

// reportUnreadable tells whether a kind could not be listed, which is a problem only for a pool that needs it.
func (p *planner) reportUnreadable(kind pool.Kind, needed bool) bool {
	why, unreadable := p.Spoke.Unreadable[kind]
	if unreadable && needed {
		p.report(pool.Problemf(pool.SyncFailure(kind), "The cluster's %ss cannot be listed: %s.", kind, why).
			Fix("Check that the cluster-autoscaler-operator is installed and that the kubeconfig may use it."))
	}
	return unreadable
}

func (p *planner) keepAutoscaler(set string, bounds *Bounds) {
	surplus := p.autoscalersOf(set)
	why := "the pool does not autoscale"
	switch {
	case bounds == nil:
	case bounds.Max == 0:
		why = "the set's share of maxReplicas is 0"
	case len(surplus) > 0:
		want := *surplus[0]
		want.Min, want.Max = bounds.Min, bounds.Max
		p.propose(pool.Change{Verb: pool.Update, Before: surplus[0], After: &want, Stage: pool.StagePrepare, Serves: set, Why: whyBounds})
		surplus, why = surplus[1:], "the set has another autoscaler"
	default:
		p.createAutoscaler(set, *bounds)
	}
	for _, a := range surplus {
		p.propose(pool.Change{Verb: pool.Delete, Before: a, Stage: pool.StagePrepare, Serves: set, Why: why})
	}
}

const whyBounds = "this is the set's share of the pool's autoscaling range"

func (p *planner) createAutoscaler(set string, bounds Bounds) {
	switch holder := p.Spoke.Autoscalers[set]; {
	case holder == nil:
		p.propose(pool.Change{Verb: pool.Create, Stage: pool.StageFollow, Serves: set, Why: whyBounds, After: &pool.Autoscaler{
			Meta:   pool.Meta{Name: set},
			Labels: map[string]string{pool.LabelPool: p.Pool.Spec.Name},
			Target: set, Min: bounds.Min, Max: bounds.Max,
		}})
	case holder.Deleting:
		p.report(pool.Problemf(pool.AutoscalerSyncFailed, "An earlier MachineAutoscaler %s is still being deleted.", set).
			Fix("If this lasts, check the cluster-autoscaler-operator."))
	default:
		p.report(pool.Problemf(pool.AutoscalerSyncFailed, "MachineAutoscaler %s scales %s, not the set that it is named after.",
			set, holder.Target).Fix("Delete it, or correct its scaleTargetRef."))
	}
}

func (p *planner) ownAutoscalers() []*pool.Autoscaler {
	return pool.Select(p.Spoke.Autoscalers, func(a *pool.Autoscaler) bool { return a.Pool() == p.Pool.Spec.Name && !a.Deleting })
}

// autoscalersOf returns the pool's autoscalers on a set, the one named after it first.
func (p *planner) autoscalersOf(set string) []*pool.Autoscaler {
	own := slices.DeleteFunc(p.ownAutoscalers(), func(a *pool.Autoscaler) bool { return a.Target != set })
	slices.SortStableFunc(own, func(a, b *pool.Autoscaler) int { return order.TrueFirst(a.Name == set, b.Name == set) })
	return own
}
