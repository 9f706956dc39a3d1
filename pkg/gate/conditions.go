package gate

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
)

// Unmet lists the rule's conditions that the Node does not meet.
func (r *Rule) Unmet(node *corev1.Node) []corev1.NodeConditionType {
	var unmet []corev1.NodeConditionType
	for _, required := range r.Spec.Conditions {
		status := defaultStatus(required)
		if condition := conditionOf(node, required.Type); condition != nil {
			status = statusOf(condition)
		}
		if status != required.RequiredStatus {
			unmet = append(unmet, required.Type)
		}
	}
	return unmet
}

// LastTransition is when the latest of the rule's conditions changed on the Node, or zero if none says.
func (r *Rule) LastTransition(node *corev1.Node) time.Time {
	var last time.Time
	for _, required := range r.Spec.Conditions {
		if condition := conditionOf(node, required.Type); condition != nil && condition.LastTransitionTime.After(last) {
			last = condition.LastTransitionTime.Time
		}
	}
	return last
}

func (r *Rule) satisfiedBy(node *corev1.Node) bool {
	unmet := len(r.Unmet(node))
	if r.Spec.ConditionPolicy == readiness.AnyOf {
		return unmet < len(r.Spec.Conditions)
	}
	return unmet == 0
}

func (r *Rule) lacksConditionOn(node *corev1.Node) bool {
	return slices.ContainsFunc(r.Spec.Conditions, func(required readiness.Requirement) bool {
		return conditionOf(node, required.Type) == nil
	})
}

func (r *Rule) results(node *corev1.Node) []readiness.ConditionResult {
	results := make([]readiness.ConditionResult, len(r.Spec.Conditions))
	for i, required := range r.Spec.Conditions {
		required.DefaultStatus = defaultStatus(required)
		results[i] = readiness.ConditionResult{
			Requirement: required, CurrentStatus: statusOf(conditionOf(node, required.Type)),
		}
	}
	return results
}

func defaultStatus(required readiness.Requirement) corev1.ConditionStatus {
	return cmp.Or(required.DefaultStatus, corev1.ConditionUnknown)
}

func conditionOf(node *corev1.Node, kind corev1.NodeConditionType) *corev1.NodeCondition {
	for i := range node.Status.Conditions {
		if node.Status.Conditions[i].Type == kind {
			return &node.Status.Conditions[i]
		}
	}
	return nil
}

// statusOf reads anything but True and False as Unknown: the API server lets a Node report any string,
// but would refuse a rule's whole status for repeating it.
func statusOf(condition *corev1.NodeCondition) corev1.ConditionStatus {
	if condition != nil && (condition.Status == corev1.ConditionTrue || condition.Status == corev1.ConditionFalse) {
		return condition.Status
	}
	return corev1.ConditionUnknown
}
