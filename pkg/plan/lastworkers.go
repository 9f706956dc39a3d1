package plan

import (
	"slices"
	"time"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/capacity"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/rollout"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// workerRecheck is how often a plan that depends on other pools' workers is made anew. Their Nodes do not wake a pool.
const workerRecheck = 5 * time.Second

// protectLastWorkers plans again, without any shrink, step or new taint for a running Machine, if the first plan
// would leave the cluster no worker and that is forbidden.
func (p *planner) protectLastWorkers(makePlan func(*planner) Plan) Plan {
	planned := makePlan(p)
	ahead, recheck := p.taintsAhead(planned), p.Now.Add(workerRecheck)
	if !capacity.TakesLastWorker(p.Spoke, slices.Concat(planned.Changes, ahead)) {
		if p.guardsWorkers() && slices.ContainsFunc(ahead, model.Change.MayTakeWorkers) {
			planned.Again = order.Earliest(planned.Again, recheck)
		}
		return planned
	}
	last := problem.New(problem.LastWorkers,
		"This takes the cluster's last worker: no other ready Linux Node takes ordinary pods.")
	if !p.guardsWorkers() {
		planned.Warnings = append(planned.Warnings,
			last.Fix("Bring up another pool first, unless that is what you want."))
		return planned
	}
	sparing := *p
	sparing.sparesWorkers = true
	held := makePlan(&sparing)
	held.Rebalancing, held.Again = "", order.Earliest(held.Again, recheck)
	held.Problems = append(held.Problems,
		last.Fix("It goes on once another worker is ready, or if you annotate the pool "+
			annotations.AllowNoWorkers+"=true."))
	return held
}

// taintsAhead gives each outdated Machine the taints of its replacement, so that a rollout is held before its
// first step, and not with all pods on the last worker. These changes are only reckoned with.
func (p *planner) taintsAhead(planned Plan) (ahead []model.Change) {
	if planned.Drift == nil || len(planned.Drift.Causes) == 0 ||
		p.policy.Surge == nil || p.policy.Surge.Pauses() || p.braked() {
		return nil
	}
	after := p.Spoke.After(planned.Changes)
	for _, each := range planned.Sets {
		if set := after.Sets[each.Name]; each.Role == Paired && len(set.Taints) > 0 {
			for _, m := range after.WithReleased(set) {
				if cause := planned.Drift.Causes[m.Name]; cause != "" && (cause != rollout.Drift || !p.policy.Implied) {
					replaced := *m
					replaced.Taints = set.Taints
					ahead = append(ahead, model.Change{Verb: model.Update, Before: m, After: &replaced})
				}
			}
		}
	}
	return ahead
}

func (p *planner) guardsWorkers() bool { return p.ProtectLastWorkers && !p.options.AllowNoWorkers }
