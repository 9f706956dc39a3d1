package plan

import (
	"cmp"
	"maps"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Ownership is the record of the labels and taints that a pool has set, and so may remove.
type Ownership struct {
	Labels, MachineLabels []string
	Taints                []hivev1.TaintIdentifier
}

// OwnershipIn returns the record that a status holds.
func OwnershipIn(status hivev1.MachinePoolStatus) Ownership {
	return Ownership{Labels: status.OwnedLabels, MachineLabels: status.OwnedMachineLabels, Taints: status.OwnedTaints}
}

// StoreIn puts the record into a status.
func (o Ownership) StoreIn(status *hivev1.MachinePoolStatus) {
	status.OwnedLabels, status.OwnedMachineLabels, status.OwnedTaints = o.Labels, o.MachineLabels, o.Taints
}

// Union returns the entries of both records, sorted.
func (o Ownership) Union(other Ownership) Ownership {
	union := Ownership{
		Labels: sorted(o.Labels, other.Labels), MachineLabels: sorted(o.MachineLabels, other.MachineLabels),
	}
	union.Taints = order.Distinct(slices.Concat(o.Taints, other.Taints))
	slices.SortFunc(union.Taints, func(a, b hivev1.TaintIdentifier) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Effect, b.Effect))
	})
	return union
}

// Ownership returns the record for the scene that the plan's changes left. An entry that the pool
// no longer lists stays in it for as long as a set, or a synced Machine or Node, still has it.
func (p Plan) Ownership(after model.Scene) Ownership {
	recorded := OwnershipIn(after.Pool.Status)
	if p.Refused {
		return recorded
	}
	spec := after.Pool.Spec
	listed := Ownership{
		Labels:        slices.Collect(maps.Keys(spec.Labels)),
		MachineLabels: slices.Collect(maps.Keys(machineLabelsOf(spec))),
	}
	for _, taint := range spec.Taints {
		listed.Taints = append(listed.Taints, identify(taint))
	}

	if p.keepsTemplates {
		return listed.Union(recorded)
	}

	carriers := p.carriers(after)
	nowhere := func(has func(model.LabelsAndTaints) bool) bool { return !slices.ContainsFunc(carriers, has) }
	return listed.Union(Ownership{
		Labels: slices.DeleteFunc(slices.Clone(recorded.Labels), func(key string) bool {
			return nowhere(func(m model.LabelsAndTaints) bool { _, has := m.NodeLabels[key]; return has })
		}),
		MachineLabels: slices.DeleteFunc(slices.Clone(recorded.MachineLabels), func(key string) bool {
			return isGenerated(key) ||
				nowhere(func(m model.LabelsAndTaints) bool { _, has := m.MachineLabels[key]; return has })
		}),
		Taints: slices.DeleteFunc(slices.Clone(recorded.Taints), func(id hivev1.TaintIdentifier) bool {
			return nowhere(func(m model.LabelsAndTaints) bool { return indexOfTaint(m.Taints, id) >= 0 })
		}),
	})
}

// carriers returns the labels and taints of every object that the pool keeps in step, or will once a problem is solved.
func (p Plan) carriers(scene model.Scene) []model.LabelsAndTaints {
	syncMachines := annotations.ReadOptions(scene.Pool.Annotations).SyncMachines
	var carriers []model.LabelsAndTaints
	for _, set := range p.Members(scene.Spoke) {
		carriers = append(carriers, set.LabelsAndTaints)
		if !syncMachines {
			continue
		}
		for _, machine := range scene.Spoke.MachinesOf(set.Name) {
			carriers = append(carriers, machine.LabelsAndTaints)
			if node := scene.Spoke.Nodes[machine.Node]; node != nil {
				carriers = append(carriers, node.LabelsAndTaints)
			}
		}
	}
	return carriers
}
