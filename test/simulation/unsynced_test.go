package simulation

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// saysNothingIsOutdated takes LabelsNotSynced only if a Machine bears it out, and the pool does not sync them.
func (p *machinePool) saysNothingIsOutdated() bool {
	upToDate, spec := p.condition("UpToDate"), p.live.Spec
	if upToDate.Reason != "LabelsNotSynced" {
		return upToDate.Status == "True"
	}
	lacks := func(m *model.Machine) bool {
		return !labels.SelectorFromSet(spec.Labels).Matches(labels.Set(m.NodeLabels)) ||
			!labels.SelectorFromSet(spec.MachineLabels).Matches(labels.Set(m.MachineLabels)) ||
			slices.ContainsFunc(spec.Taints, func(want corev1.Taint) bool {
				return !slices.ContainsFunc(m.Taints,
					func(has corev1.Taint) bool { return has.MatchTaint(&want) && has.Value == want.Value })
			})
	}
	return p.live.Annotations[syncMachines] == "" && slices.ContainsFunc(p.spoke.setsOf(p.poolName),
		func(set *model.MachineSet) bool { return slices.ContainsFunc(p.spoke.machinesOf(set), lacks) })
}
