package plan

import (
	"fmt"
	"slices"
	"time"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Make before break holds between pools: one that shrinks or goes may be handing its work to another.

// commitLag is how long a shrink waits for the other pools of its commit to reach the hub.
const commitLag = 2 * time.Second

// shortfall is what the cluster's other pools lack. It is zero once the grace has passed since the pool's edit.
type shortfall struct {
	machines int32
	pools    []string
	// again is when to count anew, since other pools' Nodes do not wake this one.
	again time.Time
}

func (p *planner) shortfall() (s shortfall) {
	deadline := p.Edited.Add(p.Grace())
	if !p.Now.Before(deadline) {
		return s
	}
	for _, sibling := range p.Siblings {
		var ready int32
		for _, set := range p.Spoke.SetsOf(sibling.Spec.Name) {
			ready += p.Spoke.CountReady(p.Spoke.WithReleased(set)...)
		}
		if least := leastOf(sibling); ready < least {
			s.machines, s.pools = s.machines+least-ready,
				append(s.pools, fmt.Sprintf("%s (%d of %d)", sibling.Spec.Name, ready, least))
		}
	}
	slices.Sort(s.pools)
	s.again = order.Earliest(deadline, p.Now.Add(min(max(p.Now.Sub(p.Edited)/10, time.Second), 10*time.Second)))
	return s
}

// leastOf is the number of ready Machines that a pool asks for in any case.
func leastOf(p *hivev1.MachinePool) int32 {
	switch spec := p.Spec; {
	case p.DeletionTimestamp != nil, len(CheckIdentity(p)) > 0:
		return 0
	case spec.Replicas != nil:
		return int32(min(*spec.Replicas, annotations.MaxReplicas))
	case spec.Autoscaling != nil:
		return min(spec.Autoscaling.MinReplicas, annotations.MaxReplicas)
	default:
		return 0
	}
}

func (p *planner) awaitsSiblings(s shortfall) string {
	return fmt.Sprintf(
		"Ready Machines stay, for up to %s after the edit, until the cluster's other pools have theirs: %s.",
		p.Grace(), phrase.List(s.pools))
}

// notBefore is for the changes of a smaller size or a deletion. It is zero if they may be made now.
func (p *planner) notBefore(changes []model.Change) time.Time {
	if !slices.ContainsFunc(changes, model.Change.RemovesMachines) {
		return time.Time{}
	}
	return order.IfAfter(p.Edited.Add(commitLag), p.Now)
}

// yieldRemoval holds the plan of a pool's deletion for as long as its ready Machines may be missed.
func (p *planner) yieldRemoval(planned Plan) Plan {
	takesReady := slices.ContainsFunc(planned.Changes, func(c model.Change) bool {
		set, isSet := c.Before.(*model.MachineSet)
		return isSet && c.Verb == model.Delete && p.countReady(set) > 0
	})
	lastWorkers := slices.ContainsFunc(planned.Problems,
		func(fault *problem.Problem) bool { return fault.Reason == problem.LastWorkers })
	lack := p.shortfall()
	if lack.machines == 0 || (!takesReady && !lastWorkers) {
		planned.NotBefore = p.notBefore(planned.Changes)
		return planned
	}
	if takesReady {
		planned = Refuse(p.Scene, []*problem.Problem{
			problem.New(problem.Rebalancing, "The pool's deletion waits. %s", p.awaitsSiblings(lack)).
				Fix("If those pools get no further, see their conditions."),
		})
	}
	planned.Rebalancing, planned.Again = p.awaitsSiblings(lack), order.Earliest(planned.Again, lack.again)
	return planned
}
