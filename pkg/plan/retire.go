package plan

import (
	"maps"
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/platform"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

// retire shrinks the set of a dropped zone, and deletes it with its last Machine. This file holds every deletion of a MachineSet.
func (p planner) retire(l budgetedLeftover, record rebalance) []pool.Change {
	why := "the pool no longer lists " + l.zone
	changes := []pool.Change{p.deleteSet(l.set, pool.StageRetire, why)}
	if l.replicas > 0 {
		changes, _ = p.keepMachines(l.set, l.victims, nil) // A Machine that cannot be synced is about to go.
		want := resized(p.located(l.set, p.layout.locations[l.set.Name]), l.step, record)
		changes = append(changes, pool.Change{
			Verb: pool.Update, Before: l.set, After: want, Stage: pool.StageRetire, Serves: l.set.Name,
			Why: why + ", and the set shrinks as Machines elsewhere become ready",
		})
	}
	for _, a := range p.autoscalersOf(l.set.Name) {
		changes = append(changes, pool.Change{Verb: pool.Delete, Before: a, Stage: pool.StageRetire, Serves: l.set.Name, Why: why})
	}
	return changes
}

func (p planner) deleteSet(set *pool.MachineSet, stage pool.Stage, why string) pool.Change {
	return pool.Change{Verb: pool.Delete, Before: set, Stage: stage, Serves: set.Name, Why: why, Machines: machinesIn(p.Spoke, set)}
}

// Removal plans a pool that is being deleted. It needs no layout, and so no cloud.
// The pool may go once its plan has neither changes nor problems.
func Removal(scene pool.Scene) Plan {
	p := newPlanner(scene)
	if doubts := p.doubtsOfRemoval(); len(doubts) > 0 {
		return Refuse(scene, doubts)
	}
	return p.protectLastWorkers(nil, func(p planner) Plan {
		if p.sparesWorkers {
			return Refuse(scene, nil)
		}
		return p.remove()
	})
}

func (p planner) doubtsOfRemoval() []*pool.Problem {
	doubts := CheckAnnotations(p.Pool, p.Cluster)
	for _, object := range p.Spoke.Undecodable {
		if object.Pool == p.Pool.Spec.Name {
			doubts = append(doubts, cannotDecode(object))
		}
	}
	return doubts
}

func (p planner) remove() Plan {
	why := "the pool is being deleted"
	if p.options.Orphan {
		why += " with the policy Orphan"
	}
	var planned Plan
	var changes []pool.Change
	var staying, freed []string
	managed := p.managedSets()
	// Once the original has gone, its clone could pass for it. So that one is let go first.
	deletionStage := pool.StageSets
	if len(managed) < len(p.Owned()) {
		deletionStage = pool.StageRetire
	}
	for _, set := range p.Owned() {
		if p.hasOtherOwner(set) {
			staying = append(staying, set.Name)
			continue
		}
		if !slices.Contains(managed, set) {
			freed = append(freed, set.Name)
			changes = append(changes, p.letGo(set, &planned, "the pool is being deleted, and never managed it")...)
			continue
		}
		site, machines := pool.Site{Subnet: set.Labels[pool.LabelSubnet]}, machinesIn(p.Spoke, set)
		planned.Sets = append(planned.Sets, Set{Name: set.Name, Site: site, Role: Retiring, InStatus: p.InStatus(set)})
		planned.Machines.Before += machines
		switch {
		case p.options.Orphan:
			planned.Machines.After += machines
			changes = append(changes, p.letGo(set, &planned, why)...)
		case set.ClusterAPI:
			planned.Machines.After += machines
			staying = append(staying, set.Name)
			planned.Problems = append(planned.Problems, underClusterAPI(set).
				Fix("Set its spec.authoritativeAPI to MachineAPI, or annotate the pool "+pool.AnnotationDeletionPolicy+"=Orphan."))
		default:
			changes = append(changes, p.deleteSet(set, deletionStage, why))
		}
	}
	for _, a := range p.ownAutoscalers() {
		if slices.Contains(staying, a.Target) {
			continue
		}
		change := pool.Change{Verb: pool.Delete, Before: a, Stage: pool.StageFollow, Serves: a.Target, Why: why}
		if slices.Contains(freed, a.Target) { // Before its set, which a later pass would no longer know.
			change.Stage = pool.StagePrepare
		}
		if p.options.Orphan || slices.Contains(freed, a.Target) {
			free := *a
			free.Labels = maps.Clone(a.Labels)
			delete(free.Labels, pool.LabelPool)
			change.Verb, change.After = pool.Release, &free
		}
		changes = append(changes, change)
	}
	// Those of a set that goes are deleted, and the others return to theirs.
	without := p
	without.Spoke = p.Spoke.After(slices.DeleteFunc(slices.Clone(changes), func(c pool.Change) bool { return c.Verb != pool.Delete }))
	released := without.endStrayReleases(func(string) bool { return false }, func(*pool.Machine) bool { return true },
		func(*pool.MachineSet, []pool.Change) bool { return true })
	planned.Changes, planned.Problems = inOrder(released.addTo(changes)), append(planned.Problems, released.problems...)
	return planned
}

// managedSets returns those of the sets with the pool's label that go with it. The status may be behind or lost,
// so a set that it lacks counts too, unless that was disowned, repeats a zone, or has only the label to show.
func (p planner) managedSets() []*pool.MachineSet {
	locations, byZone := map[string]pool.Location{}, map[string][]*pool.MachineSet{}
	for _, set := range p.Owned() {
		location := platform.Locate(p.Scene, set)
		locations[set.Name], byZone[location.Zone] = location, append(byZone[location.Zone], set)
	}
	listed := p.Pool.Spec.Platform.Zones()
	return slices.DeleteFunc(p.Owned(), func(set *pool.MachineSet) bool {
		at := locations[set.Name]
		switch {
		case set.Annotations[pool.AnnotationStray] != "":
			return !p.InStatus(set)
		case p.InStatus(set), at.UsualName && at.Zone == "":
			return false
		case p.Original(byZone[at.Zone], locations) != set:
			return true
		default:
			anyZone := len(listed) == 0 && len(p.Pool.Status.MachineSets) == 0
			return !at.UsualName && !anyZone && !slices.Contains(listed, at.Zone)
		}
	})
}

// letGo takes the pool's labels and annotations off a set that stays, or warns that it cannot.
func (p planner) letGo(set *pool.MachineSet, planned *Plan, why string) []pool.Change {
	if set.ClusterAPI { // The spoke denies the removal of a label that the set shares with its twin.
		planned.Warnings = append(planned.Warnings, pool.Problemf(pool.ManagedElsewhere,
			"MachineSet %s keeps the pool's label, because it mirrors a set of Cluster API.", set.Name).
			Fix("Remove the label "+pool.LabelPool+" from its twin in openshift-cluster-api."))
		return nil
	}
	return []pool.Change{{Verb: pool.Release, Before: set, After: orphaned(set), Stage: pool.StageSets, Serves: set.Name, Why: why}}
}

func orphaned(set *pool.MachineSet) *pool.MachineSet {
	free := editable(set)
	for _, label := range []string{pool.LabelPool, pool.LabelManaged, pool.LabelSubnet} {
		delete(free.Labels, label)
	}
	for key, value := range ownScaleDown(set) {
		annotate(free, key, value)
	}
	maps.DeleteFunc(free.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, pool.AnnotationPrefix) })
	return free
}
