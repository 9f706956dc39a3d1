// Package plan decides what to change on a spoke. It is pure: no client, no clock, and no knowledge of any platform.
package plan

import (
	"cmp"
	"slices"
	"strings"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

// Role is what a MachineSet is to its pool.
type Role string

// The roles.
const (
	// Paired sets are kept in step.
	Paired Role = "Paired"
	// Held sets stand for a wanted zone, but a problem keeps them from being changed.
	Held Role = "Held"
	// Retiring sets are in a zone that the pool excludes, and go once every wanted zone has its set.
	Retiring Role = "Retiring"
	// Stray sets carry the pool's label and are of no use to it.
	Stray Role = "Stray"
)

// Set is one of the pool's MachineSets, or one that is to become so.
type Set struct {
	Name string
	Site pool.Site
	Role Role
	// InStatus is true for the sets that the pool's status is to list.
	InStatus bool
	// Bounds is nil without autoscaling.
	Bounds *Bounds
}

// Bounds is one set's share of an autoscaling range.
type Bounds struct{ Min, Max int32 }

// Plan is what one pass should do, and what stands in its way.
type Plan struct {
	Sets    []Set
	Changes []pool.Change
	// Problems become conditions, and Warnings only events.
	Problems, Warnings []*pool.Problem

	// Refused is true when the problems forbid every change.
	Refused bool
	// Pending is true when a look-up is under way, so that there may be problems yet to find.
	Pending bool
	// Currency is nil when providerSpecs could not be compared with the pool.
	Currency *Currency
}

// Currency says how far the sets and Machines are from the machine that the pool describes.
type Currency struct {
	// Differences has a sentence for each set that departs from the pool and may not be changed.
	Differences []string
	// Outdated counts the Machines that depart from the pool although their set does not.
	Outdated int
	// RollingOut is true while Machines are being replaced.
	RollingOut bool
	// Stalled says why outdated Machines are not being replaced.
	Stalled string
}

// planner builds one Plan.
type planner struct {
	pool.Scene

	layout  pool.Layout
	options pool.Options
	plan    Plan
}

// Make plans a pool that has passed Check and is not being deleted.
func Make(scene pool.Scene, layout pool.Layout) Plan {
	p := &planner{Scene: scene, layout: layout, options: pool.ReadOptions(scene.Pool.Annotations)}
	p.plan.Pending = layout.Pending || (scene.Pool.Spec.Autoscaling != nil && scene.Spoke.AwaitsClusterAutoscaler)
	p.plan.Problems = slices.Clone(layout.Problems)
	p.plan.Warnings = slices.Concat(layout.Warnings, p.options.Unknown, gateTaintWarnings(scene))

	slots, others := p.pair()
	if refusals := p.checkSlots(slots); len(refusals) > 0 {
		return Refuse(scene, refusals)
	}
	p.size(slots)
	p.shape(slots)
	p.rollOut(slots, others)
	for _, s := range slots {
		p.keepInStep(s)
	}
	p.settle(others, slots)
	p.keepAutoscalers(slots)

	slices.SortStableFunc(p.plan.Changes, func(a, b pool.Change) int { return cmp.Compare(a.Stage, b.Stage) })
	return p.plan
}

// Refuse returns the plan that changes nothing because of the problems.
func Refuse(scene pool.Scene, problems []*pool.Problem) Plan {
	refusal := Plan{Problems: problems, Refused: true}
	for _, set := range scene.Owned() {
		refusal.Sets = append(refusal.Sets, Set{Name: set.Name, Role: Held, InStatus: scene.InStatus(set)})
	}
	return refusal
}

// Wanted is the number of ready machines that the pool should have on that spoke.
func (p Plan) Wanted(scene pool.Scene) int {
	var asked int
	switch spec := scene.Pool.Spec; {
	case spec.Replicas != nil && *spec.Replicas == 0:
		return 0
	case spec.Replicas != nil:
		asked = int(min(*spec.Replicas, pool.MaxReplicas))
	case spec.Autoscaling != nil:
		asked = int(spec.Autoscaling.MinReplicas)
	}
	sized := 0
	for _, set := range p.Members(scene.Spoke) {
		sized += int(set.Size())
	}
	return max(asked, sized)
}

// Members returns the sets on that spoke whose Machines count as the pool's.
func (p Plan) Members(spoke pool.Snapshot) []*pool.MachineSet {
	var members []*pool.MachineSet
	for _, planned := range p.Sets {
		if set := spoke.Sets[planned.Name]; set != nil && !set.Deleting && (planned.Role != Stray || planned.InStatus) {
			members = append(members, set)
		}
	}
	return members
}

func (p *planner) report(problem *pool.Problem) { p.plan.Problems = append(p.plan.Problems, problem) }

// propose adds a change, unless it is an update that alters nothing.
func (p *planner) propose(change pool.Change) {
	if change.Before == nil || change.After == nil || len(change.Edits()) > 0 {
		p.plan.Changes = append(p.plan.Changes, change)
	}
}

func gateTaintWarnings(scene pool.Scene) []*pool.Problem {
	var warnings []*pool.Problem
	for _, taint := range scene.Pool.Spec.Taints {
		if strings.HasPrefix(taint.Key, readiness.TaintPrefix) {
			warnings = append(warnings, pool.Problemf(pool.GateTaintInPool,
				"spec.taints holds %s, which the spoke would put back each time that its gate opens.", taint.Key).
				Fix("Remove it from the pool, and let a NodeReadinessRule set it."))
		}
	}
	return warnings
}
