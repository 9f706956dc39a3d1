package plan

import (
	"maps"
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/pool"
)

// settle deals with the owned sets that no wanted zone took. This file holds every deletion of a MachineSet.
func (p *planner) settle(others []*pool.MachineSet, slots []*slot) {
	// A set that is yet to be created counts, because StageRetire waits for every earlier change.
	everyZoneHasItsSet := len(slots) > 0 && !slices.ContainsFunc(slots, (*slot).leftAlone)
	certain := everyZoneHasItsSet && len(p.layout.Problems) == 0

	for _, set := range others {
		location := p.layout.Locations[set.Name]
		zone := p.zoneOf(set)
		taken := slices.IndexFunc(slots, func(s *slot) bool { return s.Zone == zone })
		switch {
		case p.layout.Doubt:
			p.leave(set, Stray, p.InStatus(set))
		case zone == "":
			p.leaveStray(set, p.InStatus(set), "its zone cannot be determined, so no set is created that might repeat it")
		case taken >= 0:
			p.leaveStray(set, false, "MachineSet "+slots[taken].set.Name+" already serves "+zone)
		case !p.layout.Exclusive || !p.isKnown(set):
			p.leaveStray(set, false, "the pool has no use for it in "+zone)
		case p.managedElsewhere(set) != nil:
			p.report(p.managedElsewhere(set))
			p.leave(set, Retiring, !location.UsualName)
		case !certain:
			// Without a usual name, only the status remembers that this set may go.
			p.leave(set, Retiring, !location.UsualName)
		default:
			p.retire(set, location)
		}
	}
}

func (p *planner) leaveStray(set *pool.MachineSet, inStatus bool, why string) {
	p.report(pool.Problemf(pool.DuplicateMachineSets, "MachineSet %s has the pool's label, but %s.", set.Name, why).
		Fix("Remove the label " + pool.LabelPool + " from each such set, or delete the set."))
	p.leave(set, Stray, inStatus)
}

func (p *planner) retire(set *pool.MachineSet, location pool.Location) {
	why := "the pool no longer lists " + location.Zone
	p.plan.Sets = append(p.plan.Sets, Set{Name: set.Name, Site: location.Site, Role: Retiring, InStatus: !location.UsualName})
	p.deleteSet(set, pool.StageRetire, why)
	for _, a := range p.autoscalersOf(set.Name) {
		p.propose(pool.Change{Verb: pool.Delete, Before: a, Stage: pool.StageRetire, Serves: set.Name, Why: why})
	}
}

func (p *planner) deleteSet(set *pool.MachineSet, stage pool.Stage, why string) {
	// Machines that were asked for may not show yet, and the count must not understate the loss.
	machines := max(len(p.Spoke.MachinesOf(set.Name)), int(set.Replicas))
	p.propose(pool.Change{Verb: pool.Delete, Before: set, Stage: stage, Serves: set.Name, Why: why, Machines: machines})
}

// Removal plans a pool that is being deleted. It needs no layout, and so no cloud.
// The pool may go once its plan has neither changes nor problems.
func Removal(scene pool.Scene) Plan {
	p := &planner{Scene: scene, options: pool.ReadOptions(scene.Pool.Annotations)}
	var doubts []*pool.Problem
	if p.options.BadDeletionPolicy != nil {
		doubts = append(doubts, p.options.BadDeletionPolicy)
	}
	for _, unknown := range p.options.Unknown {
		doubts = append(doubts, &pool.Problem{Reason: pool.InvalidPool, Message: unknown.Message, Remedy: unknown.Remedy})
	}
	if len(doubts) > 0 {
		return Refuse(scene, doubts)
	}

	why := "the pool is being deleted"
	if p.options.Orphan {
		why += " with the policy Orphan"
	}
	for _, set := range p.Owned() {
		site := pool.Site{Subnet: set.Labels[pool.LabelSubnet]}
		p.plan.Sets = append(p.plan.Sets, Set{Name: set.Name, Site: site, Role: Retiring, InStatus: p.InStatus(set)})
		if p.options.Orphan {
			p.propose(pool.Change{Verb: pool.Release, Before: set, After: released(set), Stage: pool.StageSets, Serves: set.Name, Why: why})
		} else {
			p.deleteSet(set, pool.StageSets, why)
		}
	}
	for _, a := range p.ownAutoscalers() {
		change := pool.Change{Verb: pool.Delete, Before: a, Stage: pool.StageFollow, Serves: a.Target, Why: why}
		if p.options.Orphan {
			free := *a
			free.Labels = maps.Clone(a.Labels)
			delete(free.Labels, pool.LabelPool)
			change.Verb, change.After = pool.Release, &free
		}
		p.propose(change)
	}
	return p.plan
}

func released(set *pool.MachineSet) *pool.MachineSet {
	free := editable(set)
	for _, label := range []string{pool.LabelPool, pool.LabelManaged, pool.LabelSubnet} {
		delete(free.Labels, label)
	}
	maps.DeleteFunc(free.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, pool.AnnotationPrefix) })
	return free
}
