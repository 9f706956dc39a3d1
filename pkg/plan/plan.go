// Package plan decides what to change on a spoke. It is pure: no client, no clock, and no knowledge of any platform.
package plan

import (
	"time"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/rollout"
	"poolkeeper.io/poolkeeper/pkg/stages"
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
	Site model.Site
	Role Role
	// InStatus is true for the sets that the pool's status is to list.
	InStatus bool
	// Lost is true for a set that has gone, and cannot be made again just now.
	Lost bool
	// Bounds is nil without autoscaling.
	Bounds *Bounds
	// Surplus counts the replicas that wait to be removed.
	Surplus int32
	// Fallback is the instance type that the set launches, if that is not its own.
	Fallback string
}

// Bounds is one set's share of an autoscaling range.
type Bounds struct{ Min, Max int32 }

// Plan is what one pass should do, and what stands in its way.
type Plan struct {
	Sets    []Set
	Changes []model.Change
	// Problems become conditions, and Warnings only events.
	Problems, Warnings []*problem.Problem

	// Refused is true when the problems forbid every change to a set.
	Refused bool
	// Pending is true when a look-up is under way, so that there may be problems yet to find.
	Pending bool
	// AwaitsPreflight is true when a set is not created or changed until a check has ended. The rest goes ahead.
	AwaitsPreflight bool
	// keepsTemplates is true when the pool's labels and taints are kept from the sets that exist.
	keepsTemplates bool
	// Effect is what the plan does to existing templates and running Machines. Rolls is true if outdated ones are to
	// be replaced, and WantsTurn if that waits only for the pool's turn.
	Effect           stages.Effect
	Rolls, WantsTurn bool

	// Drift is nil when providerSpecs could not be compared with the pool.
	Drift *Drift

	// Rebalancing says, for people, what the sets with a Surplus wait for.
	Rebalancing string
	// Spared names the protected Machines that they wait for instead.
	Spared   []string
	Machines Machines
	// Zones is the layout's.
	Zones string
	// NotBefore, unless it is zero, is until when the whole plan waits, because it begins a shrink.
	NotBefore time.Time
	// Again is when the plan may change with no event at all, or zero.
	Again time.Time
}

// Machines says where the pool's present spec leads, however many passes that takes.
type Machines struct {
	Before, After int
	// Replaced counts the Machines that go and have a successor: of another kind, or in another zone.
	Replaced int
}

// Drift says how far the sets and Machines are from the machine that the pool describes.
type Drift struct {
	// Differences has a sentence for each set that departs from the pool and may not be changed.
	Differences []string
	// Unlocated names the Machines that may be in another subnet than their set, since theirs cannot be told.
	Unlocated []string
	// Unsynced names the Machines that lack one of the pool's labels or taints.
	Unsynced []string
	// Report is about the Machines that depart from the pool although their set does not.
	rollout.Report
}

// Wanted is the number of ready machines that the pool should have on that spoke.
func (p Plan) Wanted(scene model.Scene) int {
	var asked int
	switch spec := scene.Pool.Spec; {
	case spec.Replicas != nil && *spec.Replicas == 0:
		return 0
	case spec.Replicas != nil:
		asked = int(min(*spec.Replicas, annotations.MaxReplicas))
	case spec.Autoscaling != nil:
		asked = int(spec.Autoscaling.MinReplicas)
	}
	sized := 0
	for _, planned := range p.Sets {
		if set := planned.member(scene.Spoke); set != nil {
			sized += int(max(0, set.Size()-planned.Surplus))
		}
	}
	return max(asked, sized)
}

// Members returns the sets on that spoke whose Machines count as the pool's.
func (p Plan) Members(spoke model.Snapshot) []*model.MachineSet {
	var members []*model.MachineSet
	for _, planned := range p.Sets {
		if set := planned.member(spoke); set != nil {
			members = append(members, set)
		}
	}
	return members
}

func (s Set) member(spoke model.Snapshot) *model.MachineSet {
	if set := spoke.Sets[s.Name]; set != nil && !set.Deleting && (s.Role != Stray || s.InStatus) {
		return set
	}
	return nil
}

// Health returns what is to be judged of the scene that the plan's changes left.
func (p Plan) Health(after model.Scene) health.Input {
	in := health.Input{
		Now: after.Now, Grace: after.Grace(), Spoke: after.Spoke, Rebalancing: p.Rebalancing,
		Sets: p.Members(after.Spoke), Wanted: p.Wanted(after), Draining: after.Draining(),
		Reported: model.ReportedIn(after.Pool.Status),
	}
	if p.Drift != nil {
		in.Rollout = p.Drift.Rollout
	}
	if len(p.Spared) > 0 && in.Rollout.Stall != health.RolloutHalted {
		stall := rollout.Protected(p.Spared)
		in.Rollout = health.Rollout{Stall: stall.Reason, Stalled: stall.Message}
	}
	if turn := after.Turn; turn.Held && !turn.Undecided && in.Rollout.Stall != health.RolloutHalted {
		in.Rollout.Progress, in.Rollout.Stall, in.Rollout.Stalled = "", turn.Wait.Reason, turn.Wait.Message
	}
	return in
}
