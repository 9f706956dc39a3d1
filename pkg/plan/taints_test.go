package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

func isTainted(m *model.Machine) bool { return len(m.Taints) > 0 }

func TestTaintThatReachesTheLastWorkersIsHeld(t *testing.T) {
	lifts := map[string]func(*world){
		"another worker": func(w *world) { w.addBareNode() },
		"consent":        func(w *world) { w.Pool.Annotations[annotations.AllowNoWorkers] = "true" },
	}
	for way, arrange := range map[string]func(*world){
		"by a sync":    func(w *world) { w.Pool.Annotations[annotations.SyncMachines] = "true" },
		"by a surge":   func(w *world) { w.spec.InstanceType = "large" },
		"by a release": func(w *world) { w.spec.InstanceType = "large"; w.Autoscale(3, 6) },
	} {
		for name, lift := range lifts {
			t.Run(way+" until "+name, func(t *testing.T) {
				w := newRollout(t, 1, 2, 1)
				w.ProtectLastWorkers, w.spec.InstanceType = true, "small"
				w.Pool.Spec.Taints = []corev1.Taint{taint("batch", "")}
				assert.Empty(t, w.pass().Problems, "a template's taint reaches no running Machine")

				arrange(w)
				w.converge(3)
				assert.Equal(t, "False/LastWorkers", w.Condition(model.Synced))
				assert.Empty(t, w.machines(isTainted))

				lift(w)
				w.finish(func() {})
				assert.Len(t, w.machines(isTainted), 3)
			})
		}
	}
}

func TestNoExecuteTaintIsRolledOutAndNotSynced(t *testing.T) {
	w := newRunning(t, 2, 1)
	w.Pool.Annotations[annotations.SyncMachines] = "true"
	w.Pool.Spec.Taints = []corev1.Taint{taint("batch", "")}
	w.pass()
	soft, old := w.Pool.Spec.Taints, w.machines(isTainted)

	w.Pool.Spec.Taints = []corev1.Taint{{Key: "batch", Effect: corev1.TaintEffectNoExecute}}
	w.pass()
	assert.Equal(t, w.Pool.Spec.Taints, w.set("a").Taints)
	assert.Equal(t, "False/MachinesOutdated", w.Condition(model.UpToDate))
	assert.Contains(t, w.Message(model.UpToDate), "NoExecute")

	w.Pool.Annotations[annotations.MaxSurge] = "1"
	assert.Len(t, old, 3)
	w.finish(func() {
		assert.GreaterOrEqual(t, w.ready(), 3)
		for _, was := range old {
			if m := w.Machine(was.Name); m != nil {
				assert.Equal(t, soft, m.Taints)
				assert.Equal(t, soft, w.Spoke.Nodes[m.Node].Taints)
			}
		}
	})
	for _, m := range w.Spoke.Machines {
		assert.Equal(t, w.Pool.Spec.Taints, m.Taints)
	}
}
