package plan

import (
	"maps"
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers"
	"poolkeeper.io/poolkeeper/pkg/rollout"
)

// retire shrinks the set of a dropped zone, and deletes it with its last Machine.
// This file holds every deletion of a MachineSet.
func (p *planner) retire(l leftover, record annotations.RebalanceRecord) []model.Change {
	why := "the pool no longer lists " + l.zone
	changes := []model.Change{p.deleteSet(l.set, model.StageRetire, why)}
	if l.Replicas > 0 {
		changes = p.keepMachines(l.set, l.victims, nil, &problem.Findings{}) // What cannot be synced is about to go.
		want := p.resized(l.set, p.layout.Locations[l.set.Name], l.Step, record)
		changes = append(changes, model.Updating(l.set, want, model.StageRetire, l.set.Name,
			why+", and the set shrinks as Machines elsewhere become ready"))
	}
	for _, a := range p.autoscalersOf(l.set.Name) {
		changes = append(changes, model.Deleting(a, model.StageRetire, l.set.Name, why))
	}
	return changes
}

func (p *planner) deleteSet(set *model.MachineSet, stage model.Stage, why string) model.Change {
	return model.Change{
		Verb: model.Delete, Before: set, Stage: stage, Serves: set.Name, Why: why, Machines: machinesIn(p.Spoke, set),
	}
}

// Removal plans a pool that is being deleted. It needs no layout, and so no cloud.
// The pool may go once its plan has neither changes nor problems.
func Removal(scene model.Scene) Plan {
	p := newPlanner(scene)
	if doubts := p.doubtsOfRemoval(); len(doubts) > 0 {
		return Refuse(scene, doubts)
	}
	return p.yieldRemoval(p.protectLastWorkers(func(p *planner) Plan {
		if p.sparesWorkers {
			return Refuse(scene, nil)
		}
		return p.remove()
	}))
}

func (p *planner) doubtsOfRemoval() []*problem.Problem {
	doubts := CheckAnnotations(p.Pool, p.Cluster)
	for _, object := range p.Spoke.Undecodable {
		if object.Pool == p.Pool.Spec.Name {
			doubts = append(doubts, cannotDecode(object))
		}
	}
	if fault := p.unreadableHealthChecks(); fault != nil &&
		slices.ContainsFunc(p.Owned(), (*model.MachineSet).HasHealthCheck) {
		doubts = append(doubts, fault)
	}
	return doubts
}

func (p *planner) remove() Plan {
	why := "the pool is being deleted"
	if p.options.Orphan {
		why += " with the policy Orphan"
	}
	var planned Plan
	var changes []model.Change
	var staying, freed []string
	managed := p.managedSets()
	// Once the original has gone, its clone could pass for it. So that one is let go first.
	deletionStage := model.StageSets
	if len(managed) < len(p.Owned()) || p.ownHealthCheck() != nil {
		deletionStage = model.StageRetire
	}
	for _, set := range p.Owned() {
		if p.HasOtherOwner(set) {
			staying = append(staying, set.Name)
			continue
		}
		if !slices.Contains(managed, set) {
			freed = append(freed, set.Name)
			changes = append(changes, p.letGo(set, &planned, "the pool is being deleted, and never managed it")...)
			continue
		}
		site, machines := model.Site{Subnet: set.Labels[model.LabelSubnet]}, machinesIn(p.Spoke, set)
		planned.Sets = append(planned.Sets, Set{Name: set.Name, Site: site, Role: Retiring, InStatus: p.InStatus(set)})
		planned.Machines.Before += machines
		switch {
		case p.options.Orphan:
			planned.Machines.After += machines
			changes = append(changes, p.letGo(set, &planned, why)...)
		case set.ClusterAPI:
			planned.Machines.After += machines
			staying = append(staying, set.Name)
			planned.Problems = append(planned.Problems, model.UnderClusterAPI(set).
				Fix("Set its spec.authoritativeAPI to MachineAPI, or annotate the pool "+
					annotations.DeletionPolicy+"=Orphan."))
		default:
			changes = append(changes, p.deleteSet(set, deletionStage, why))
		}
	}
	for _, a := range p.ownAutoscalers() {
		if slices.Contains(staying, a.Target) {
			continue
		}
		change := model.Change{Verb: model.Delete, Before: a, Stage: model.StageFollow, Serves: a.Target, Why: why}
		if slices.Contains(freed, a.Target) { // Before its set, which a later pass would no longer know.
			change.Stage = model.StagePrepare
		}
		if p.options.Orphan || slices.Contains(freed, a.Target) {
			free := *a
			free.Labels = maps.Clone(a.Labels)
			delete(free.Labels, model.LabelPool)
			change.Verb, change.After = model.Orphan, &free
		}
		changes = append(changes, change)
	}
	if check := p.ownHealthCheck(); check != nil { // Before the sets, which are all that remembers it.
		changes = append(changes, model.Deleting(check, model.StagePrepare, check.Name, why))
	}
	// Those of a set that goes are deleted, and the others return to theirs.
	after := p.Scene
	after.Spoke = p.Spoke.After(
		slices.DeleteFunc(slices.Clone(changes), func(c model.Change) bool { return c.Verb != model.Delete }))
	released := rollout.Abandon(after)
	planned.Changes, planned.Problems = inOrder(released.AddTo(changes)), append(planned.Problems, released.Problems...)
	return planned
}

// managedSets returns those of the sets with the pool's label that go with it. The status may be behind or lost,
// so a set that it lacks counts too, unless that was disowned, repeats a zone, or has only the label to show.
func (p *planner) managedSets() []*model.MachineSet {
	locations, byZone := map[string]model.Location{}, map[string][]*model.MachineSet{}
	for _, set := range p.Owned() {
		location := providers.Locate(p.Scene, set)
		locations[set.Name], byZone[location.Zone] = location, append(byZone[location.Zone], set)
	}
	listed := p.Pool.Spec.Platform.Zones()
	return slices.DeleteFunc(p.Owned(), func(set *model.MachineSet) bool {
		at := locations[set.Name]
		switch {
		case set.Annotations[annotations.Stray] != "":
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
func (p *planner) letGo(set *model.MachineSet, planned *Plan, why string) []model.Change {
	if set.ClusterAPI { // The spoke denies the removal of a label that the set shares with its twin.
		planned.Warnings = append(planned.Warnings, problem.New(problem.ManagedElsewhere,
			"MachineSet %s keeps the pool's label, because it mirrors a set of Cluster API.", set.Name).
			Fix("Remove the label "+model.LabelPool+" from its twin in openshift-cluster-api."))
		return nil
	}
	return []model.Change{
		{Verb: model.Orphan, Before: set, After: p.orphaned(set), Stage: model.StageSets, Serves: set.Name, Why: why},
	}
}

func (p *planner) orphaned(set *model.MachineSet) *model.MachineSet {
	free := rollout.EndHoldOff(set).On(set)
	free.ProviderSpec = p.withoutFallback(set) // Nothing would bring its own type back later.
	for _, label := range []string{model.LabelPool, model.LabelManaged, model.LabelSubnet} {
		delete(free.Labels, label)
	}
	maps.DeleteFunc(free.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, annotations.Prefix) })
	return free
}
