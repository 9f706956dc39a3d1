package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

type labels = map[string]string

func taint(key, value string) corev1.Taint {
	return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffectNoSchedule}
}

func (w *world) mark() {
	w.Pool.Spec.Labels, w.Pool.Spec.MachineLabels = labels{"tier": "web", "empty": ""}, labels{"cost": "7"}
	w.Pool.Spec.Taints = []corev1.Taint{taint("dedicated", "web")}
}

func (w *world) unmark() {
	w.Pool.Spec.Labels, w.Pool.Spec.MachineLabels, w.Pool.Spec.Taints = nil, nil, nil
}

func TestMarksComeAndGoAndOthersStay(t *testing.T) {
	w := newWorld(t, 1)
	evict := corev1.Taint{Key: "dedicated", Effect: corev1.TaintEffectNoExecute}
	w.set("a").NodeLabels, w.set("a").
		Taints = labels{"theirs": "1", "tier": "drifted"}, []corev1.Taint{taint("dedicated", "drifted"), evict}
	generated := w.set("a").MachineLabels
	w.Populate()
	w.mark()
	w.Pool.Spec.MachineLabels[model.LabelMachineSet] = "hijacked"
	w.Pool.Spec.Taints = append(w.Pool.Spec.Taints, taint("dedicated", "second"))

	require.Equal(t, []string{"Update MachineSet a"}, pooltest.Changes(w.pass()))

	assert.Equal(t, model.LabelsAndTaints{
		NodeLabels:    labels{"theirs": "1", "tier": "web", "empty": ""},
		MachineLabels: labels{"cost": "7", model.LabelMachineSet: prefix + "a", model.LabelRole: "worker"},
		Taints:        []corev1.Taint{taint("dedicated", "web"), evict},
	}, w.set("a").LabelsAndTaints)
	assert.Equal(t, plan.Ownership{
		Labels: []string{"empty", "tier"}, MachineLabels: []string{"cost"},
		Taints: []hivev1.TaintIdentifier{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}},
	}, plan.OwnershipIn(w.Pool.Status))

	w.unmark()
	w.Pool.Status.OwnedMachineLabels = append(w.Pool.Status.OwnedMachineLabels, model.LabelRole)
	w.pass()

	assert.Equal(t, model.LabelsAndTaints{
		NodeLabels: labels{"theirs": "1"}, MachineLabels: generated, Taints: []corev1.Taint{evict},
	}, w.set("a").LabelsAndTaints)
	assert.Zero(t, plan.OwnershipIn(w.Pool.Status))
}

func TestOrderOfTaintsIsNoChange(t *testing.T) {
	w := newWorld(t, 1)
	w.set("a").Taints = []corev1.Taint{taint("x", ""), taint("y", "")}
	w.Pool.Spec.Taints = []corev1.Taint{taint("y", ""), taint("x", "")}
	assert.Empty(t, w.pass().Changes)
}

func TestOwnershipOutlastsWhatHoldsUpARemoval(t *testing.T) {
	for name, holdUp := range map[string]func(w *world){
		"a faulty zone": func(w *world) { w.faulty = []string{"b"}; w.pass(); w.faulty = nil },
		"a failed write": func(w *world) {
			planned := w.plan()
			planned.Changes = planned.Changes[:1]
			w.Apply(planned)
		},
		"a refusal": func(w *world) { w.Apply(plan.Refuse(w.Scene, nil)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1, 1)
			w.mark()
			w.pass()
			w.unmark()
			holdUp(w)
			require.NotEmpty(t, w.set("b").Taints)

			w.pass()

			assert.Empty(t, w.set("b").Taints)
			assert.Empty(t, w.set("b").NodeLabels)
			assert.NotContains(t, w.set("b").MachineLabels, "cost")
		})
	}
}

func TestSyncMachines(t *testing.T) {
	w := newWorld(t, 1)
	w.Populate()
	name := w.Spoke.MachinesOf(prefix + "a")[0].Name
	w.Spoke.Nodes[name].LabelsAndTaints = model.LabelsAndTaints{
		NodeLabels: labels{"kubelet": "1"}, Taints: []corev1.Taint{taint("cordon", "")},
	}
	w.Join(w.Launch(w.AddSet("foreign", 1, w.set("a").ProviderSpec)))
	w.Pool.Annotations[annotations.SyncMachines] = "true"
	w.mark()
	inOrder := []string{"Update Machine a-m0001", "Update MachineSet a", "Update Node a-m0001"}

	require.Equal(t, inOrder, pooltest.Changes(w.pass()))
	assert.Equal(t, w.set("a").LabelsAndTaints, w.Machine(name).LabelsAndTaints)
	assert.Equal(t, model.LabelsAndTaints{
		NodeLabels: labels{"kubelet": "1", "tier": "web", "empty": ""},
		Taints:     []corev1.Taint{taint("cordon", ""), taint("dedicated", "web")},
	}, w.Spoke.Nodes[name].LabelsAndTaints)

	w.unmark()
	planned := w.plan()
	require.Equal(t, inOrder, pooltest.Changes(planned), "the spoke would copy the Machine's taint back to the Node")
	planned.Changes = planned.Changes[:2]
	w.Apply(planned)
	require.Equal(t, inOrder[2:], pooltest.Changes(w.pass()), "a Node that was missed is not forgotten")
	assert.Equal(t, model.LabelsAndTaints{
		NodeLabels: labels{"kubelet": "1"}, Taints: []corev1.Taint{taint("cordon", "")},
	}, w.Spoke.Nodes[name].LabelsAndTaints)
}

func TestANodesHostnameCountsAsOneOfItsLabels(t *testing.T) {
	w := newWorld(t, 1)
	w.Populate()
	w.Pool.Annotations[annotations.SyncMachines] = "true"
	w.Pool.Spec.Labels = labels{corev1.LabelHostname: "one"}
	node := w.Spoke.Nodes[w.Spoke.MachinesOf(prefix + "a")[0].Name]

	node.Hostname = "one"
	assert.NotContains(t, pooltest.Changes(w.plan()), "Update Node a-m0001")
	node.Hostname = "other"
	assert.Contains(t, pooltest.Changes(w.plan()), "Update Node a-m0001")
}

func TestWarningsHoldNothingUp(t *testing.T) {
	w := newWorld(t, 1)
	w.Pool.Spec.Taints = []corev1.Taint{taint("readiness.k8s.io/net", "")}

	planned := w.pass()

	assert.ElementsMatch(t, []problem.Reason{problem.GateTaintInPool}, pooltest.Reasons(planned.Warnings))
	assert.Empty(t, planned.Problems)
	assert.Equal(t, w.Pool.Spec.Taints, w.set("a").Taints)
}
