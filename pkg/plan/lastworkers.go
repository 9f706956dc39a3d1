package plan

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/capacity"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

// protectLastWorkers plans again, without any shrink, step or new taint for a running Machine, if the first plan
// would leave the cluster no worker and that is forbidden.
func (p planner) protectLastWorkers(zones []rollingZone, makePlan func(planner) Plan) Plan {
	planned := makePlan(p)
	if !capacity.TakesLastWorker(p.Spoke, slices.Concat(planned.Changes, p.taintsAhead(zones, planned.Changes))) {
		return planned
	}
	last := problem.New(problem.LastWorkers,
		"This takes the cluster's last worker: no other ready Linux Node takes ordinary pods.")
	if !p.ProtectLastWorkers || p.options.AllowNoWorkers {
		planned.Warnings = append(planned.Warnings,
			last.Fix("Bring up another pool first, unless that is what you want."))
		return planned
	}
	p.sparesWorkers = true
	held := makePlan(p)
	held.Rebalancing = ""
	held.Problems = append(held.Problems,
		last.Fix("It goes on once another worker is ready, or if you annotate the pool "+
			annotations.AllowNoWorkers+"=true."))
	return held
}

// taintsAhead gives each outdated Machine the taints of its replacement, so that a rollout is held before its
// first step, and not with all pods on the last worker. These changes are only reckoned with.
func (p planner) taintsAhead(zones []rollingZone, changes []model.Change) []model.Change {
	if !p.options.RollsOut() || p.options.RolloutPaused || p.braked() {
		return nil
	}
	var ahead []model.Change
	for _, z := range zones {
		if z.held() || len(z.outdated) == 0 || len(p.templateLabelsAndTaints(z.set).Taints) == 0 {
			continue
		}
		after, taints := p.Spoke.After(changes), p.templateLabelsAndTaints(z.set).Taints
		for _, outdated := range z.outdated {
			if m := after.Machines[outdated.Name]; m != nil {
				replaced := *m
				replaced.Taints = taints
				ahead = append(ahead, model.Change{Verb: model.Update, Before: m, After: &replaced})
			}
		}
	}
	return ahead
}
