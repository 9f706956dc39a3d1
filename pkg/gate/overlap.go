package gate

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Overlapping names the other rules that could keep this rule's taint on one of its Nodes.
// Rules that write no Node overlap with nothing.
func (rules Rules) Overlapping(rule *Rule) []string {
	var names []string
	for _, other := range rules {
		if other != rule && rule.Phase == Enforcing && other.Phase == Enforcing &&
			other.Taint() == rule.Taint() && canBothMatch(rule.selector, other.selector) {
			names = append(names, other.Name)
		}
	}
	return names
}

// canBothMatch reports whether some set of labels satisfies both selectors. Keys do not bear on each other.
func canBothMatch(a, b labels.Selector) bool {
	byKey := map[string][]labels.Requirement{}
	for _, selector := range []labels.Selector{a, b} {
		requirements, _ := selector.Requirements()
		for _, requirement := range requirements {
			byKey[requirement.Key()] = append(byKey[requirement.Key()], requirement)
		}
	}
	for key, requirements := range byKey {
		if !satisfiable(key, requirements) {
			return false
		}
	}
	return true
}

// satisfiable tries every case that the requirements can tell apart: no label, a value that
// one of them asks for, and a value that none of them names.
func satisfiable(key string, requirements []labels.Requirement) bool {
	const unnamed = "\x00" // no valid label value, so no selector holds it
	cases := []labels.Set{{}, {key: unnamed}}
	for _, requirement := range requirements {
		if requirement.Operator() != selection.NotIn {
			for _, value := range requirement.ValuesUnsorted() {
				cases = append(cases, labels.Set{key: value})
			}
		}
	}
	all := labels.NewSelector().Add(requirements...)
	return slices.ContainsFunc(cases, func(set labels.Set) bool { return all.Matches(set) })
}
