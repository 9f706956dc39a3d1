package pools_test

import (
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

func TestOtherWritersLabelsAndTaintsSurvive(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	name := c.SetName("worker", lab.ZoneA)
	w.editSet(name, func(set *machinev1.MachineSet) {
		set.Spec.Template.Labels["foreign"] = "machine"
		set.Spec.Template.Spec.Labels = map[string]string{"foreign": "node"}
		set.Spec.Template.Spec.Taints = []corev1.Taint{taint("foreign")}
	})
	before := w.set(t, name).Spec.Template

	p := w.add(c.Pool("worker", 1), nodeLabels(map[string]string{"own": ""}),
		taints(taint("own")), func(p *hivev1.MachinePool) {
			p.Spec.MachineLabels = map[string]string{"own": "machine"}
		})
	p.reports(synced)
	merged := w.set(t, name).Spec.Template
	assert.Subset(t, merged.Labels, map[string]string{"foreign": "machine", "own": "machine"})
	assert.Equal(t, map[string]string{"foreign": "node", "own": ""}, merged.Spec.Labels)
	assert.Equal(t, []corev1.Taint{taint("foreign"), taint("own")}, merged.Spec.Taints)

	// What may be removed is on record in the status, and so outlasts the process.
	w.controller().Kill()
	p.edit(nodeLabels(nil), taints(), func(p *hivev1.MachinePool) { p.Spec.MachineLabels = nil })
	w.start()
	lab.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, before, w.set(t, name).Spec.Template) })
}

func TestLabelsAndTaintsReachAndLeaveRunningNodesOnRequest(t *testing.T) {
	p, _ := readyPool(t)
	name := p.workers(t)[0].Name
	require.NoError(t, tryEdit(p.ctx, p.spoke, p.node(t, name), func(node *corev1.Node) {
		node.Spec.Taints = []corev1.Taint{taint("foreign")}
	}))

	p.edit(nodeLabels(map[string]string{"tier": "batch"}), taints(taint("batch")))
	p.settle()
	assert.Empty(t, p.workers(t)[0].Spec.Taints, "running Machines are left alone by default")

	p.edit(annotation("poolkeeper.io/sync-machines", "true"))
	lab.Eventually(t, func(t *assert.CollectT) {
		node := p.node(t, name)
		assert.Equal(t, "batch", node.Labels["tier"])
		assert.ElementsMatch(t, []corev1.Taint{taint("foreign"), taint("batch")}, node.Spec.Taints)
	})

	p.edit(nodeLabels(nil), taints())
	lab.Eventually(t, func(t *assert.CollectT) { assert.Len(t, p.node(t, name).Spec.Taints, 1) })
	lab.Eventually(t, func(t *assert.CollectT) { assert.Empty(t, p.get(t).Status.OwnedTaints) })

	// With the controller gone, nodelink has the last word. The label shows that it has spoken.
	p.controller().Kill()
	require.NoError(t, tryEdit(p.ctx, p.spoke, &p.workers(t)[0], func(m *machinev1.Machine) {
		m.Spec.Labels = map[string]string{"linked": "again"}
	}))
	lab.Eventually(t, func(t *assert.CollectT) { assert.Contains(t, p.node(t, name).Labels, "linked") })
	node := p.node(t, name)
	assert.Equal(t, []corev1.Taint{taint("foreign")}, node.Spec.Taints)
	assert.NotContains(t, node.Labels, "tier")
}
