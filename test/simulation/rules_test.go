package simulation

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// networkReady is the condition that the one rule requires.
const networkReady corev1.NodeConditionType = "example.com/NetworkReady"

// addRule gives the spoke a NodeReadinessRule for the workers. No gate taints them, as when it is slow or down,
// so only the rule itself tells that a Node is not to be counted on.
func (c *cluster) addRule() {
	c.put(&model.Rule{Meta: model.Meta{Name: "network"}, Spec: readiness.RuleSpec{
		Conditions:      []readiness.Requirement{{Type: networkReady, RequiredStatus: corev1.ConditionTrue}},
		EnforcementMode: readiness.Continuous,
		NodeSelector: metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "node-role.kubernetes.io/master", Operator: metav1.LabelSelectorOpDoesNotExist},
		}},
		Taint: readiness.Taint{Key: "readiness.k8s.io/network", Effect: corev1.TaintEffectNoSchedule},
	}})
}

func (o objects) hasRule() bool { return len(o[model.KindRule]) > 0 }

func networkConditions(up bool) []model.NodeCondition {
	return []model.NodeCondition{{Type: networkReady, Status: conditionStatus(up)}}
}

func hasNetwork(node *model.Node) bool {
	return slices.Contains(node.Conditions, model.NodeCondition{Type: networkReady, Status: corev1.ConditionTrue})
}

// meetsRule is for a Machine that has a Node.
func (o objects) meetsRule(m *model.Machine) bool {
	return !o.hasRule() || hasNetwork(get[*model.Node](o, m.Node))
}

// proven counts the Machines that a set keeps and that meet the rule.
func (o objects) proven(set *model.MachineSet) (count int32) {
	_, staying := o.shrink(set)
	for _, m := range staying {
		if o.ready(m) && o.meetsRule(m) {
			count++
		}
	}
	return count
}

// guardRule returns the check that a pass ends no step on a replacement that has yet to meet the rule.
func (p *machinePool) guardRule(sets []*model.MachineSet) (judge func()) {
	mirror, had := p.link.mirror, map[*model.MachineSet]int32{}
	for _, set := range sets {
		if mirror.hasRule() && surgeOf(set) > 0 && p.inStatus(set) {
			had[set] = mirror.proven(set)
		}
	}
	return func() {
		for before, proven := range had {
			set := get[*model.MachineSet](mirror, before.Name)
			if set.Deleting || sizeOf(set) != sizeOf(before) || surgeOf(set) >= surgeOf(before) {
				continue
			}
			p.h.count("step ended under a rule")
			if mirror.proven(set) < min(proven, sizeOf(set)) {
				p.h.failf("%s gave up a Machine for one that does not meet the rule", set.Name)
			}
		}
	}
}
