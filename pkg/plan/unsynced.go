package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// unsynced names the Machines that lack one of the pool's labels or taints, and that nothing will give it to.
// It is for the status alone: no Machine is replaced for it, and no turn held.
func (p planner) unsynced(z shapedZone) (names []string) {
	if z.set == nil || z.held() || p.options.SyncMachines {
		return nil
	}
	for _, m := range p.Spoke.MachinesOf(z.set.Name) {
		var node model.LabelsAndTaints // Someone may have seen to the Node by hand.
		if found := p.Spoke.Nodes[m.Node]; found != nil {
			if _, named := p.Pool.Spec.Labels[corev1.LabelHostname]; named {
				found = found.WithHostname()
			}
			node = found.LabelsAndTaints
		}
		lacksTaint := func(t corev1.Taint) bool { return !hasTaint(m.Taints, t) && !hasTaint(node.Taints, t) }
		if !m.Failed() && (slices.ContainsFunc(p.Pool.Spec.Taints, lacksTaint) ||
			lacksLabel(p.Pool.Spec.Labels, m.NodeLabels, node.NodeLabels) ||
			lacksLabel(machineLabelsOf(p.Pool.Spec), m.MachineLabels)) {
			names = append(names, m.Name)
		}
	}
	return names
}

// lacksLabel tells whether one of the wanted labels is in none of the maps.
func lacksLabel(wanted map[string]string, maps ...map[string]string) bool {
	for key, value := range wanted {
		if !slices.ContainsFunc(maps,
			func(has map[string]string) bool { had, ok := has[key]; return ok && had == value }) {
			return true
		}
	}
	return false
}
