package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

func TestWhatRunningMachinesLackIsReportedAndReplacesNone(t *testing.T) {
	for name, edit := range map[string]func(*hivev1.MachinePoolSpec){
		"a label":         func(spec *hivev1.MachinePoolSpec) { spec.Labels = map[string]string{"tier": ""} },
		"a Machine label": func(spec *hivev1.MachinePoolSpec) { spec.MachineLabels = map[string]string{"team": "a"} },
		"a taint":         func(spec *hivev1.MachinePoolSpec) { spec.Taints = []corev1.Taint{taint("batch", "")} },
	} {
		t.Run(name, func(t *testing.T) {
			w := newRunning(t, 2, 1)
			w.Pool.Annotations[annotations.MaxSurge] = "1"
			edit(&w.Pool.Spec)
			w.pass()
			planned := w.pass()
			assert.Equal(t, "False/LabelsNotSynced", w.Condition(model.UpToDate))
			assert.Contains(t, w.Message(model.UpToDate), annotations.SyncMachines)
			assert.Empty(t, planned.Changes)
			assert.Zero(t, planned.Drift.Outdated)
			assert.False(t, planned.Effect.Alters)

			w.Pool.Annotations[annotations.SyncMachines] = "true"
			w.pass()
			delete(w.Pool.Annotations, annotations.SyncMachines)
			w.pass()
			assert.Equal(t, "True/UpToDate", w.Condition(model.UpToDate))
		})
	}
}
