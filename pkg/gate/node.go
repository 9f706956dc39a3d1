package gate

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
)

// Trim returns only what this package reads of a Node, which is a small part of a real one.
// The taints stay whole, because a patch has to repeat those that it keeps.
func Trim(node *corev1.Node) *corev1.Node {
	trimmed := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:              node.Name,
			UID:               node.UID,
			ResourceVersion:   node.ResourceVersion,
			CreationTimestamp: node.CreationTimestamp,
			Labels:            node.Labels,
		},
		Spec: corev1.NodeSpec{Taints: node.Spec.Taints},
	}
	for key, value := range node.Annotations {
		if strings.HasPrefix(key, annotations.HeldByPrefix) || strings.HasPrefix(key, annotations.CompletedPrefix) {
			metav1.SetMetaDataAnnotation(&trimmed.ObjectMeta, key, value)
		}
	}
	trimmed.Status.Conditions = make([]corev1.NodeCondition, len(node.Status.Conditions))
	for i, c := range node.Status.Conditions {
		trimmed.Status.Conditions[i] = corev1.NodeCondition{
			Type: c.Type, Status: c.Status, LastTransitionTime: c.LastTransitionTime,
		}
	}
	return trimmed
}

// Alike reports whether every rule makes the same of two trimmed versions of a Node, as it does across a heartbeat.
func Alike(a, b *corev1.Node) bool {
	return a.UID == b.UID &&
		maps.Equal(a.Labels, b.Labels) &&
		maps.Equal(a.Annotations, b.Annotations) &&
		slices.EqualFunc(a.Spec.Taints, b.Spec.Taints, func(x, y corev1.Taint) bool { return x.MatchTaint(&y) }) &&
		slices.EqualFunc(a.Status.Conditions, b.Status.Conditions, func(x, y corev1.NodeCondition) bool {
			return x.Type == y.Type && x.Status == y.Status
		})
}
