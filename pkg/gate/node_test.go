package gate_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/gate"
)

func TestNodesAreAlikeUnlessARuleCouldTellThemApart(t *testing.T) {
	before := gate.Trim(newNode("net=True", func(n *corev1.Node) { n.Labels["role"] = "" }))
	for name, c := range map[string]struct {
		change nodeOption
		alike  bool
	}{
		"an empty label is swapped for another": {
			func(n *corev1.Node) { n.Labels = map[string]string{"pool": "a", "other": ""} }, false,
		},
		"a label goes":                {func(n *corev1.Node) { delete(n.Labels, "role") }, false},
		"a taint comes":               {tainted, false},
		"a condition turns":           {reporting("net=False"), false},
		"a completion comes":          {annotated(completed+"net", ""), false},
		"the Node is registered anew": {func(n *corev1.Node) { n.UID = "new" }, false},
		"someone else's annotation":   {annotated("note", ""), true},
		"a heartbeat": {func(n *corev1.Node) {
			n.ResourceVersion, n.Status.Conditions[0].LastHeartbeatTime.Time, n.Status.Conditions[0].Message = "8",
				time.Unix(1, 0), "fine"
		}, true},
	} {
		after := before.DeepCopy()
		c.change(after)
		assert.Equal(t, c.alike, gate.Alike(before, gate.Trim(after)), name)
	}
}
