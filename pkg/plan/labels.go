package plan

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

const whyLabelsAndTaints = "it follows the pool's labels and taints"

// Merged returns labels and taints with the pool's put in, and those taken out that the pool once set and no longer
// lists. Other writers' entries stay. Hive's controller merges them alike.
func Merged(pool *hivev1.MachinePool, has model.LabelsAndTaints) model.LabelsAndTaints {
	spec, status := pool.Spec, pool.Status
	return model.LabelsAndTaints{
		MachineLabels: mergeLabels(has.MachineLabels, machineLabelsOf(spec),
			slices.DeleteFunc(slices.Clone(status.OwnedMachineLabels), isGenerated)),
		NodeLabels: mergeLabels(has.NodeLabels, spec.Labels, status.OwnedLabels),
		Taints:     mergeTaints(has.Taints, spec.Taints, status.OwnedTaints),
	}
}

// templateLabelsAndTaints returns those that a set is to have. One that exists may have to keep its own.
func (p *planner) templateLabelsAndTaints(set *model.MachineSet) model.LabelsAndTaints {
	if p.keepsTemplates() && p.Spoke.Sets[set.Name] != nil {
		return set.LabelsAndTaints
	}
	return Merged(p.Pool, set.LabelsAndTaints)
}

func (p *planner) syncsMachines() bool { return p.options.SyncMachines && !p.keepsTemplates() }

// synced is Merged for a running Machine or its Node, which may be nil. Where a taint is withheld, the taints with
// its key stay as they are, so that a change of effect opens the Node to nobody.
func (p *planner) synced(has model.LabelsAndTaints, node *model.Node) model.LabelsAndTaints {
	want := Merged(p.Pool, has)
	for _, taint := range p.Pool.Spec.Taints {
		// A NoExecute taint evicts at once, past every disruption budget.
		harmful := taint.Effect == corev1.TaintEffectNoExecute ||
			(p.sparesWorkers && model.Repels(taint) && indexOfTaint(has.Taints, identify(taint)) < 0)
		if !harmful || hasTaint(has.Taints, taint) || (node != nil && hasTaint(node.Taints, taint)) {
			continue
		}
		want.Taints = slices.DeleteFunc(want.Taints,
			func(t corev1.Taint) bool { return identify(t) == identify(taint) })
		for i, had := range has.Taints {
			if had.Key == taint.Key && indexOfTaint(want.Taints, identify(had)) < 0 {
				want.Taints = slices.Insert(want.Taints, min(i, len(want.Taints)), had)
			}
		}
	}
	return want
}

func hasTaint(taints []corev1.Taint, taint corev1.Taint) bool {
	i := indexOfTaint(taints, identify(taint))
	return i >= 0 && taints[i].Value == taint.Value
}

// lackingNoExecute returns the Machines that sync-machines leaves without one of the pool's NoExecute taints.
func (p *planner) lackingNoExecute(set *model.MachineSet) (lacking []*model.Machine) {
	if !p.options.SyncMachines || !p.owns(set) {
		return nil
	}
	for _, t := range p.templateLabelsAndTaints(set).Taints {
		if t.Effect == corev1.TaintEffectNoExecute && indexOfTaint(p.Pool.Spec.Taints, identify(t)) >= 0 {
			lacking = append(lacking, slices.DeleteFunc(p.Spoke.WithReleased(set), func(m *model.Machine) bool {
				return hasTaint(m.Taints, t) ||
					(p.Spoke.Nodes[m.Node] != nil && hasTaint(p.Spoke.Nodes[m.Node].Taints, t))
			})...)
		}
	}
	return lacking
}

// isGenerated tells whether a Machine label is one by which the Machine API finds and sorts Machines.
func isGenerated(key string) bool {
	return key == model.LabelCluster || key == model.LabelMachineSet || key == model.LabelRole || key == model.LabelType
}

func machineLabelsOf(spec hivev1.MachinePoolSpec) map[string]string {
	own := maps.Clone(spec.MachineLabels)
	maps.DeleteFunc(own, func(key, _ string) bool { return isGenerated(key) })
	return own
}

func mergeLabels(have, want map[string]string, owned []string) map[string]string {
	merged := labels.Merge(have, want)
	maps.DeleteFunc(merged,
		func(key, _ string) bool { return slices.Contains(owned, key) && !labels.Set(want).Has(key) })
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

func sameLabelsAndTaints(a, b model.LabelsAndTaints) bool {
	return maps.Equal(a.MachineLabels, b.MachineLabels) && maps.Equal(a.NodeLabels, b.NodeLabels) &&
		slices.EqualFunc(a.Taints, b.Taints,
			func(x, y corev1.Taint) bool { return identify(x) == identify(y) && x.Value == y.Value })
}

// keepMachines marks the victims of a shrink and, on request, syncs labels and taints to running Machines and Nodes.
// A Node comes after its Machine, whose taints the spoke would otherwise copy straight back. The set may be nil.
func (p *planner) keepMachines(
	set *model.MachineSet, victims []*model.Machine, patched map[*model.Machine]model.ProviderSpec,
	found *problem.Findings,
) (changes []model.Change) {
	if set == nil {
		return nil
	}
	machines := p.Spoke.MachinesOf(set.Name)
	shrinking := len(machines) > int(set.Replicas)
	for _, machine := range machines {
		want, why := *machine, whyLabelsAndTaints
		if p.syncsMachines() {
			want.LabelsAndTaints = p.synced(machine.LabelsAndTaints, p.Spoke.Nodes[machine.Node])
		}
		if machine.ClusterAPI {
			if !sameLabelsAndTaints(want.LabelsAndTaints, machine.LabelsAndTaints) {
				found.Report(model.UnderClusterAPI(machine))
			} else {
				changes = append(changes, p.keepNode(machine, machine.Name)...)
			}
			continue
		}
		if machine.Released != nil { // Someone has put it back by hand.
			want.SetRelease(nil)
		}
		if spec, differs := patched[machine]; differs && p.patchesMachines() && !p.keepsTemplates() {
			want.ProviderSpec, why = spec, "these fields reach a running instance, so it need not be replaced"
		}
		switch {
		case slices.Contains(victims, machine):
			want.Marked, why = true, "it is the one to go when its set shrinks"
		case machine.Marked && !shrinking:
			want.Marked, why = false, "a mark that is left over would make the wrong Machine go"
		}
		// A label that cannot be written must not hold up the set's scaling.
		stage, serves := model.StageSets, machine.Name
		if want.Marked != machine.Marked {
			stage, serves = model.StagePrepare, set.Name
		}
		if p.syncsMachines() || want.Marked != machine.Marked ||
			want.ProviderSpec != machine.ProviderSpec || machine.Released != nil {
			changes = append(changes, model.Updating(machine, new(want), stage, serves, why))
		}
		changes = append(changes, p.keepNode(machine, serves)...)
	}
	return changes
}

func (p *planner) keepNode(machine *model.Machine, serves string) []model.Change {
	node := p.Spoke.Nodes[machine.Node]
	if node == nil || !p.syncsMachines() {
		return nil
	}
	node = node.WithHostname()
	want := *node
	want.LabelsAndTaints = p.synced(node.LabelsAndTaints, node)
	want.MachineLabels = nil
	return []model.Change{model.Updating(node, &want, model.StageFollow, serves, whyLabelsAndTaints)}
}
