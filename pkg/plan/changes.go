package plan

import (
	"cmp"
	"strconv"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/rollout"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// changes turns the decisions of the earlier steps into writes.
func (p *planner) changes(b budgeted) Plan {
	planned := Plan{Drift: b.drift, Rebalancing: p.rebalancing(b), Machines: p.machines(b), Again: b.writes.Again}
	found := &b.writes.Findings
	var changes []model.Change
	// movesLast is true if a set reaches its subnet only in the stage of the deletions, which then wait for a pass.
	var movesLast bool
	for _, z := range b.zones {
		switch {
		case !z.held():
			set, change := p.keepInStep(z, b.record)
			if change.Verb == model.Update && z.Replicas < z.set.Replicas && (b.topsUp || p.countsOnAdoption(b)) {
				change.Stage = model.StageRetire // It is skipped if a write that it counts on fails.
				movesLast = movesLast || z.action == move
			}
			planned.Sets = append(planned.Sets, set)
			changes = append(append(changes, p.keepMachines(z.set, z.victims, z.patched, found)...), change)
		case z.set != nil && z.set.Pool() == p.Pool.Spec.Name:
			// In doubt, and among clones, only the status remembers which set is the zone's.
			inStatus := p.InStatus(z.set) && (p.layout.inDoubt() || z.cloned)
			planned.Sets = append(planned.Sets, Set{Name: z.set.Name, Site: p.layout.Locations[z.set.Name].Site,
				Role: Held, InStatus: inStatus, Fallback: z.fallback})
			changes = append(changes, p.leave(z.set, b.record, false)...)
		}
	}
	for _, l := range b.left {
		planned.Sets = append(planned.Sets, Set{
			Name: l.set.Name, Site: p.layout.Locations[l.set.Name].Site, Role: l.role,
			InStatus: l.inStatus, Surplus: l.Surplus(),
		})
		if !l.mayGo {
			changes = append(changes, p.leave(l.set, b.record, l.disowned)...)
		} else if l.Replicas > 0 || !movesLast {
			changes = append(changes, p.retire(l, b.record)...)
		}
	}
	planned.Changes = inOrder(b.writes.AddTo(append(changes, p.keepAutoscalers(b.zones, found)...)))
	if len(b.spared) > 0 {
		planned.Rebalancing, planned.Spared = "", b.spared
	}
	if b.shrinks {
		planned.NotBefore = p.notBefore(planned.Changes)
	}
	if b.lack.machines > 0 {
		planned.Again = order.Earliest(planned.Again, b.lack.again)
	}
	planned.Problems, planned.Warnings = found.Problems, found.Warnings
	return planned
}

// countsOnAdoption tells whether the pool has its ready Machines only with those of sets that it has yet to adopt.
func (p *planner) countsOnAdoption(b budgeted) bool {
	var unowned int32
	for _, z := range b.zones {
		if z.action == adopt {
			unowned += p.countReady(z.set)
		}
	}
	return unowned > 0 && b.ready-unowned < b.need
}

// setName is that of the zone's set, or of the one that is to be created.
func (z pairedZone) setName() string {
	if z.set != nil {
		return z.set.Name
	}
	return z.Name
}

// keepInStep returns the set of a wanted zone as it is to become.
func (p *planner) keepInStep(z budgetedZone, record annotations.RebalanceRecord) (Set, model.Change) {
	change := model.Change{Verb: model.Update, Before: z.set, Stage: model.StageSets, Serves: z.setName()}
	base, location := z.set, p.layout.Locations[z.setName()]
	switch z.action {
	case create:
		change.Verb, change.Before, base, location = model.Create, nil, p.newSet(z.Name), model.Location{Site: z.Site}
	case adopt:
		change.Verb = model.Adopt
	case move:
		location = model.Location{Site: z.Site}
	}

	want := p.resized(base, location, z.Step, p.recordFor(z, record))
	if p.braked() && z.set != nil { // A move that is under way goes on afterwards.
		want.Annotate(map[string]string{annotations.Rebalance: z.set.Annotations[annotations.Rebalance]})
	}
	want.Labels[model.LabelPool], want.Labels[model.LabelManaged] = p.Pool.Spec.Name, "true"
	want.LabelsAndTaints = p.templateLabelsAndTaints(base)
	want.ProviderSpec = z.spec
	want.Annotate(z.annotations)
	p.followTraits(want, z.set)
	change.After, change.Why = want, p.why(z, want)
	if z.note != "" {
		change.Why += "; " + z.note
	}
	return Set{Name: want.Name, Site: location.Site, Role: Paired, InStatus: true, Bounds: z.bounds,
		Surplus: z.Surplus(), Fallback: z.fallback}, change
}

// recordFor spares the sets that a fixed-size move leaves as they are. The pool's replicas say what size to keep.
func (p *planner) recordFor(z budgetedZone, record annotations.RebalanceRecord) annotations.RebalanceRecord {
	if p.Pool.Spec.Replicas != nil && z.Target == z.size() && z.Surplus() == 0 && rebalanceOf(z.set).Total == 0 {
		return annotations.RebalanceRecord{}
	}
	return record
}

func (p *planner) newSet(name string) *model.MachineSet {
	role := p.layout.Generator.Role()
	return &model.MachineSet{
		Meta:   model.Meta{Name: name},
		Labels: map[string]string{model.LabelCluster: p.InfraID()},
		LabelsAndTaints: model.LabelsAndTaints{MachineLabels: map[string]string{
			model.LabelCluster: p.InfraID(), model.LabelMachineSet: name, model.LabelRole: role, model.LabelType: role,
		}},
	}
}

// why gives the weightiest reason for a change to a set.
func (p *planner) why(z budgetedZone, want *model.MachineSet) string {
	switch {
	case z.action == create:
		return "the pool has no set in " + z.Zone
	case z.action == adopt:
		return "it has the pool's usual name, no owner, and is in " + cmp.Or(z.Subnet, z.Zone)
	case z.action == move:
		return "the pool lists another subnet in " + z.Zone + " and overrides the platform"
	case z.reshaped:
		return "the pool describes another machine and overrides the platform"
	case want.Size() != z.size():
		return p.whyResized(z)
	case z.Surge > z.set.Surge():
		return "replacements for outdated Machines start first" + z.causes
	case z.Surge < z.set.Surge():
		return "the rollout's extra Machines are no longer needed" + z.causes
	case !sameLabelsAndTaints(want.LabelsAndTaints, z.set.LabelsAndTaints):
		return whyLabelsAndTaints
	case want.Annotations[annotations.Rebalance] != z.set.Annotations[annotations.Rebalance]:
		return "the set records whether Machines are moving between zones"
	case want.Annotations[annotations.Revision] != z.set.Annotations[annotations.Revision]:
		return "the set records which version of the pool it follows"
	default:
		return whyLocated
	}
}

func (p *planner) whyResized(z budgetedZone) string {
	switch {
	case z.avoided:
		return z.Zone + " is avoided"
	case z.Target > z.share:
		return "it takes over Machines from the pool's other sets"
	case z.bounds != nil:
		return "its size is outside its autoscaling bounds"
	case z.Surplus() > 0:
		return "this is as near to its share as the pool's ready Machines allow"
	default:
		return "this is the set's share of the pool's replicas"
	}
}

const whyLocated = "the set records its pool and its place"

// located returns a copy of the set that records whose it is, and where.
func (p *planner) located(set *model.MachineSet, location model.Location) *model.MachineSet {
	want := set.Editable()
	want.Annotations[annotations.Owner] = p.Pool.Namespace + "/" + p.Pool.Name
	delete(want.Annotations, annotations.Stray)
	if location.Subnet != "" {
		want.Labels[model.LabelSubnet] = location.Subnet
	} else if location.StaleLabel {
		delete(want.Labels, model.LabelSubnet)
	}
	want.Annotate(location.Annotations)
	if !p.Turn.IsPreview {
		want.Annotate(map[string]string{annotations.Revision: p.Turn.Record})
	}
	return want
}

// resized returns the set as located does, once it has taken the step.
func (p *planner) resized(
	set *model.MachineSet, location model.Location, s rollout.Step, record annotations.RebalanceRecord,
) *model.MachineSet {
	want := p.located(set, location)
	want.Replicas = s.Replicas
	delete(want.Annotations, annotations.Surge)
	if s.Surge > 0 {
		want.Annotations[annotations.Surge] = strconv.Itoa(int(s.Surge))
	}
	if record.Total > 0 {
		record.Surplus = s.Surplus()
	}
	want.Annotate(map[string]string{annotations.Rebalance: annotations.Encode(record)})
	return want
}

// leave is for an owned set that is not kept in step. It still records its subnet, which saves the next look-up.
func (p *planner) leave(set *model.MachineSet, record annotations.RebalanceRecord, disowned bool) []model.Change {
	if set.ClusterAPI || p.HasOtherOwner(set) {
		return nil
	}
	want, why := set.Editable(), whyLocated
	if p.managedElsewhere(set) == nil {
		want = p.located(set, p.layout.Locations[set.Name])
		if record.Total == 0 && rebalanceOf(set).Surplus == 0 {
			delete(want.Annotations, annotations.Rebalance)
		}
	}
	if disowned {
		want.Annotations[annotations.Stray], why = "true", "it is not the pool's own, and is to outlive it"
	}
	return []model.Change{model.Updating(set, want, model.StageSets, set.Name, why)}
}
