// Package gate decides what NodeReadinessRules mean for Nodes: which taints and annotations a Node should
// carry, and what a rule's status should say. It has no client and no clock.
package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
)

// Phase says how far a rule may touch Nodes.
type Phase int

const (
	// Enforcing rules add and remove their taint.
	Enforcing Phase = iota
	// Pending rules await their finalizer. They add nothing, since nothing would clean it up, but a taint
	// that they want is not removed meanwhile.
	Pending
	// DryRun rules leave Nodes as they are.
	DryRun
	// Invalid rules leave Nodes as they are, and no other rule removes a taint that they hold.
	Invalid
	// Deleting rules take back what they put on Nodes.
	Deleting
)

// Rule is a NodeReadinessRule that has been checked and made ready to evaluate. The object is only read.
type Rule struct {
	*readiness.NodeReadinessRule

	Phase Phase
	// Fault is why the spec is invalid, or nil.
	Fault error

	selector labels.Selector
}

// Rules are all the rules of a cluster, by name.
type Rules []*Rule

// Compile checks the objects. It leaves out those that are deleted and cleaned up, but that another finalizer keeps.
func Compile(objects []readiness.NodeReadinessRule) Rules {
	rules := make(Rules, 0, len(objects))
	for i := range objects {
		rule := &Rule{NodeReadinessRule: &objects[i]}
		rule.selector, rule.Fault = validate(&rule.Spec)
		deleted, finalized := rule.DeletionTimestamp != nil, slices.Contains(rule.Finalizers, readiness.Finalizer)
		switch {
		case deleted && !finalized:
			continue
		case deleted:
			rule.Phase = Deleting
		case rule.Fault != nil:
			rule.Phase = Invalid
		case rule.Spec.DryRun:
			rule.Phase = DryRun
		case !finalized:
			rule.Phase = Pending
		}
		rules = append(rules, rule)
	}
	slices.SortFunc(rules, func(a, b *Rule) int { return cmp.Compare(a.Name, b.Name) })
	return rules
}

// Named returns the rule of that name, or nil.
func (rules Rules) Named(name string) *Rule {
	return rules.find(func(rule *Rule) bool { return rule.Name == name })
}

func (rules Rules) find(matches func(*Rule) bool) *Rule {
	if i := slices.IndexFunc(rules, matches); i >= 0 {
		return rules[i]
	}
	return nil
}

// Invalidate marks the rule as Invalid for a fault that its spec does not show, such as a field that could not be
// decoded. A rule that is being deleted still takes back what it recorded.
func (r *Rule) Invalidate(fault error) {
	r.Fault = fault
	if r.Phase != Deleting {
		r.Phase = Invalid
	}
}

// Selects reports whether the rule applies to the Node. An invalid rule applies to none.
func (r *Rule) Selects(node *corev1.Node) bool {
	return r.Fault == nil && r.selector.Matches(labels.Set(node.Labels))
}

// Taint identifies the rule's taint.
func (r *Rule) Taint() TaintID {
	return TaintID{Key: r.Spec.Taint.Key, Effect: r.Spec.Taint.Effect}
}

// validate repeats the checks of our CRD that older ones lack.
func validate(spec *readiness.RuleSpec) (labels.Selector, error) {
	taint := spec.Taint
	effects := []corev1.TaintEffect{
		corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute,
	}
	switch {
	case !strings.HasPrefix(taint.Key, readiness.TaintPrefix) || len(content.IsLabelKey(taint.Key)) > 0:
		return nil, fmt.Errorf(
			"spec.taint.key %.100q must be %[2]sNAME with no second slash, such as %[2]snetwork-unavailable",
			taint.Key, readiness.TaintPrefix)
	case len(content.IsLabelValue(taint.Value)) > 0:
		return nil, fmt.Errorf(
			"spec.taint.value %.100q must be a label value: up to 63 letters, digits, '-', '_' or '.'", taint.Value)
	case !slices.Contains(effects, taint.Effect):
		return nil, fmt.Errorf("spec.taint.effect %.100q must be one of %v", taint.Effect, effects)
	case taint.TimeAdded != nil && (taint.TimeAdded.UTC().Year() < 0 || taint.TimeAdded.UTC().Year() > 9999):
		// The API server would refuse each patch that has it, and with that the other rules' taints.
		return nil, errors.New("spec.taint.timeAdded must be in the years 0 to 9999, in UTC")
	case len(spec.Conditions) == 0:
		return nil, errors.New("spec.conditions is empty")
	}
	selector, err := metav1.LabelSelectorAsSelector(&spec.NodeSelector)
	if err != nil {
		return nil, fmt.Errorf("spec.nodeSelector: %w", err)
	}
	if selector.Empty() {
		return nil, errors.New("spec.nodeSelector is empty, which would taint every Node: name at least one label")
	}
	return selector, nil
}
