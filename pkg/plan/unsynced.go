package plan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// unsynced names the Machines that lack one of the pool's labels or taints, and that nothing will give it to.
// It is for the status alone: no Machine is replaced for it, and no turn held.
func (p *planner) unsynced(z shapedZone) (names []string) {
	if z.set == nil || z.held() || p.options.SyncMachines {
		return nil
	}
	for _, m := range p.Spoke.MachinesOf(z.set.Name) {
		node := cmp.Or(p.Spoke.Nodes[m.Node], &model.Node{}) // Someone may have seen to it by hand.
		lacksTaint := func(t corev1.Taint) bool { return !hasTaint(m.Taints, t) && !hasTaint(node.Taints, t) }
		onEither := func(key, value string) bool {
			return model.HasLabel(m.NodeLabels, key, value) || node.HasLabel(key, value)
		}
		onMachine := func(key, value string) bool { return model.HasLabel(m.MachineLabels, key, value) }
		if !m.Failed() && (slices.ContainsFunc(p.Pool.Spec.Taints, lacksTaint) ||
			lacksLabel(p.Pool.Spec.Labels, onEither) || lacksLabel(machineLabelsOf(p.Pool.Spec), onMachine)) {
			names = append(names, m.Name)
		}
	}
	return names
}

func lacksLabel(wanted map[string]string, has func(key, value string) bool) bool {
	for key, value := range wanted {
		if !has(key, value) {
			return true
		}
	}
	return false
}
