package spoke_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// A watch skips most of each Node, and a list skips nothing.
func TestAWatchedNodeIsAlwaysAsAListShowsIt(t *testing.T) {
	server := startSpoke(t)
	m, _ := connected(t, server)
	pooltest.Check(t, func(r *rapid.T) {
		word := rapid.SampledFrom([]string{"True", "False", "Unknown"}).Draw(r, "word")
		when := metav1.NewTime(time.Unix(rapid.Int64Range(1, 3).Draw(r, "when"), 0))
		edits := []func(*corev1.Node){
			func(n *corev1.Node) { n.Status.Conditions[0].LastHeartbeatTime = when },
			func(n *corev1.Node) { n.Status.Conditions[0].LastTransitionTime = when },
			func(n *corev1.Node) { n.Status.Conditions[0].Status = corev1.ConditionStatus(word) },
			func(n *corev1.Node) { n.Status.Conditions[0].Type = corev1.NodeReady },
			func(n *corev1.Node) { n.Status.Conditions[0].Type = corev1.NodeDiskPressure },
			func(n *corev1.Node) { n.Status.Images = []corev1.ContainerImage{{Names: []string{word}}} },
			func(n *corev1.Node) { n.Annotations = map[string]string{"note": word} },
			func(n *corev1.Node) { n.Annotations = map[string]string{"machine.openshift.io/machine": word} },
			func(n *corev1.Node) {
				n.Annotations = map[string]string{"readiness.k8s.io/bootstrap-completed-" + word: ""}
			},
			func(n *corev1.Node) {
				n.Status.Conditions = append(n.Status.Conditions[:1],
					corev1.NodeCondition{Type: "CNI", Status: corev1.ConditionStatus(word)})
			},
			func(n *corev1.Node) { n.Labels["tier"] = word },
			func(n *corev1.Node) { delete(n.Labels, "tier") },
			func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: "gate", Value: word}} },
			func(n *corev1.Node) { n.Spec.Taints = nil },
			func(n *corev1.Node) { n.Spec.Unschedulable = !n.Spec.Unschedulable },
			func(n *corev1.Node) { n.DeletionTimestamp = &when },
			func(n *corev1.Node) { n.UID, n.DeletionTimestamp = "", nil },
		}
		watched := m.awaitVersion(edit(t, server, worker, edits[rapid.IntRange(0, len(edits)-1).Draw(r, "edit")]))

		listed, problem := spoke.Read(t.Context(), m.target)
		require.Nil(r, problem)
		require.Equal(r, listed.Nodes, watched.Nodes)
	})
}
