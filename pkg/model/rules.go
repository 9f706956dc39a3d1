package model

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/gate"
)

// KindRule is only read.
const KindRule Kind = readiness.Kind

// Rule is a NodeReadinessRule on a spoke.
type Rule struct {
	Meta

	Spec readiness.RuleSpec
}

func (*Rule) Kind() Kind { return KindRule }

func (r *Rule) WithMetadata(m Meta) Object { return &Rule{Meta: m, Spec: r.Spec} }

func (*Rule) fields() fields { return nil }

// NodeCondition is what rules read of one of a Node's conditions.
type NodeCondition struct {
	Type   corev1.NodeConditionType
	Status corev1.ConditionStatus
}

// MeetsRules tells whether a Node passes every rule that selects it, tainted yet or not.
// It is false for nil, and while the spoke's rules are not known. As in the gate, an invalid rule selects nothing.
func (s Snapshot) MeetsRules(node *Node) bool {
	if _, unreadable := s.Unreadable[KindRule]; unreadable || s.AwaitsRules || node == nil {
		return false
	}
	var rules []readiness.NodeReadinessRule
	for _, rule := range s.Rules {
		rules = append(rules,
			readiness.NodeReadinessRule{ObjectMeta: metav1.ObjectMeta{Name: rule.Name, UID: rule.UID}, Spec: rule.Spec})
	}
	seen := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: node.WithHostname().NodeLabels}}
	for _, key := range node.Completions {
		metav1.SetMetaDataAnnotation(&seen.ObjectMeta, key, "")
	}
	for _, c := range node.Conditions {
		seen.Status.Conditions = append(seen.Status.Conditions, corev1.NodeCondition{Type: c.Type, Status: c.Status})
	}
	return !slices.ContainsFunc(gate.Compile(rules), func(rule *gate.Rule) bool { return rule.Holds(seen) })
}
