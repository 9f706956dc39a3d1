package plan

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/internal/order"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

const whyMarks = "it follows the pool's labels and taints"

// marked returns the marks with the pool's put in, and those taken out that the pool once set and no longer lists.
// Other writers' entries stay.
func (p *planner) marked(marks pool.Marks) pool.Marks {
	spec, status := p.Pool.Spec, p.Pool.Status
	return pool.Marks{
		MachineLabels: mergeLabels(marks.MachineLabels, machineLabelsOf(spec), slices.DeleteFunc(slices.Clone(status.OwnedMachineLabels), isGenerated)),
		NodeLabels:    mergeLabels(marks.NodeLabels, spec.Labels, status.OwnedLabels),
		Taints:        mergeTaints(marks.Taints, spec.Taints, status.OwnedTaints),
	}
}

// isGenerated tells whether a Machine label is one by which the Machine API finds and sorts Machines.
func isGenerated(key string) bool {
	return key == pool.LabelCluster || key == pool.LabelMachineSet || key == pool.LabelRole || key == pool.LabelType
}

func machineLabelsOf(spec hivev1.MachinePoolSpec) map[string]string {
	labels := maps.Clone(spec.MachineLabels)
	maps.DeleteFunc(labels, func(key, _ string) bool { return isGenerated(key) })
	return labels
}

func mergeLabels(have, want map[string]string, owned []string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, have)
	for _, key := range owned {
		delete(merged, key)
	}
	maps.Copy(merged, want)
	return merged
}

func identify(taint corev1.Taint) hivev1.TaintIdentifier {
	return hivev1.TaintIdentifier{Key: taint.Key, Effect: taint.Effect}
}

func indexOfTaint(taints []corev1.Taint, id hivev1.TaintIdentifier) int {
	return slices.IndexFunc(taints, func(t corev1.Taint) bool { return identify(t) == id })
}

// mergeTaints keeps the order of the taints that stay, so that no write is only a reordering.
func mergeTaints(have, want []corev1.Taint, owned []hivev1.TaintIdentifier) []corev1.Taint {
	var merged []corev1.Taint
	for _, taint := range have {
		if i := indexOfTaint(want, identify(taint)); i >= 0 {
			taint.Value = want[i].Value
		} else if slices.Contains(owned, identify(taint)) {
			continue
		}
		merged = append(merged, taint)
	}
	for _, taint := range want {
		if indexOfTaint(merged, identify(taint)) < 0 {
			merged = append(merged, taint)
		}
	}
	return merged
}

func sameMarks(a, b pool.Marks) bool {
	return maps.Equal(a.MachineLabels, b.MachineLabels) && maps.Equal(a.NodeLabels, b.NodeLabels) &&
		slices.EqualFunc(a.Taints, b.Taints, func(x, y corev1.Taint) bool { return identify(x) == identify(y) && x.Value == y.Value })
}

// keepMachines marks a rollout's victims and, on request, carries the pool's marks to running Machines and Nodes.
// A Node comes after its Machine, whose taints the spoke would otherwise copy straight back.
func (p *planner) keepMachines(s *slot) {
	machines := p.Spoke.MachinesOf(s.set.Name)
	shrinking := len(machines) > int(s.set.Replicas)
	for _, machine := range machines {
		want, why := *machine, whyMarks
		if p.options.SyncMachines {
			want.Marks = p.marked(machine.Marks)
		}
		switch {
		case slices.Contains(s.victims, machine):
			want.Marked, why = true, "it is the one to go when the rollout shrinks its set"
		case machine.Marked && !shrinking:
			want.Marked, why = false, "a mark that is left over would make the wrong Machine go"
		}
		// A label that cannot be written must not hold up the set's scaling.
		stage, serves := pool.StageSets, machine.Name
		if want.Marked != machine.Marked {
			stage, serves = pool.StagePrepare, s.set.Name
		}
		if p.options.SyncMachines || want.Marked != machine.Marked {
			p.propose(pool.Change{Verb: pool.Update, Before: machine, After: &want, Stage: stage, Serves: serves, Why: why})
		}

		if node := p.Spoke.Nodes[machine.Node]; node != nil && p.options.SyncMachines {
			want := *node
			want.Marks = p.marked(node.Marks)
			want.MachineLabels = nil
			p.propose(pool.Change{Verb: pool.Update, Before: node, After: &want, Stage: pool.StageFollow, Serves: serves, Why: whyMarks})
		}
	}
}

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
		Labels:        order.Distinct(slices.Concat(o.Labels, other.Labels)),
		MachineLabels: order.Distinct(slices.Concat(o.MachineLabels, other.MachineLabels)),
		Taints:        order.Distinct(slices.Concat(o.Taints, other.Taints)),
	}
	slices.Sort(union.Labels)
	slices.Sort(union.MachineLabels)
	slices.SortFunc(union.Taints, func(a, b hivev1.TaintIdentifier) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Effect, b.Effect))
	})
	return union
}

// Ownership returns the record for the scene that the plan's changes left. An entry that the pool
// no longer lists stays in it for as long as a set, or a synced Machine or Node, still has it.
func (p Plan) Ownership(after pool.Scene) Ownership {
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

	carriers := p.carriers(after)
	nowhere := func(has func(pool.Marks) bool) bool { return !slices.ContainsFunc(carriers, has) }
	return listed.Union(Ownership{
		Labels: slices.DeleteFunc(slices.Clone(recorded.Labels), func(key string) bool {
			return nowhere(func(m pool.Marks) bool { _, has := m.NodeLabels[key]; return has })
		}),
		MachineLabels: slices.DeleteFunc(slices.Clone(recorded.MachineLabels), func(key string) bool {
			return isGenerated(key) || nowhere(func(m pool.Marks) bool { _, has := m.MachineLabels[key]; return has })
		}),
		Taints: slices.DeleteFunc(slices.Clone(recorded.Taints), func(id hivev1.TaintIdentifier) bool {
			return nowhere(func(m pool.Marks) bool { return indexOfTaint(m.Taints, id) >= 0 })
		}),
	})
}

// carriers returns the marks of every object that the pool keeps in step, or will once a problem is solved.
func (p Plan) carriers(scene pool.Scene) []pool.Marks {
	syncMachines := pool.ReadOptions(scene.Pool.Annotations).SyncMachines
	var carriers []pool.Marks
	for _, set := range p.Members(scene.Spoke) {
		carriers = append(carriers, set.Marks)
		if !syncMachines {
			continue
		}
		for _, machine := range scene.Spoke.MachinesOf(set.Name) {
			carriers = append(carriers, machine.Marks)
			if node := scene.Spoke.Nodes[machine.Node]; node != nil {
				carriers = append(carriers, node.Marks)
			}
		}
	}
	return carriers
}
