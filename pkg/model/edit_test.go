package model

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestTwoSetsDifferAsTheirFieldsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return []string{"", "a", `""`}[random.IntN(3)] }
	entries := func() map[string]string {
		return []map[string]string{nil, {word(): word()}, {word(): word(), word(): word()}}[random.IntN(3)]
	}
	set := func() *MachineSet {
		taints := []corev1.Taint{{Key: word(), Value: word()}, {Key: word(), Effect: corev1.TaintEffectNoSchedule}}
		return &MachineSet{
			Labels: entries(), Annotations: entries(), Replicas: random.Int32N(2),
			LabelsAndTaints: LabelsAndTaints{
				MachineLabels: entries(), NodeLabels: entries(), Taints: taints[:random.IntN(3)],
			},
		}
	}
	for range 2000 {
		before, after := set(), set()
		require.Equal(t, before.fields().edits(after.fields()), Change{Before: before, After: after}.Edits())
		require.Empty(t, Change{Before: before, After: before.Editable()}.Edits())
	}
}

func TestAMapPatchHoldsOnlyWhatDiffers(t *testing.T) {
	assert.Equal(t, map[string]*string{"gone": nil, "changed": new("b"), "empty": new("")}, MapPatch(
		map[string]string{"same": "a", "changed": "a", "gone": ""},
		map[string]string{"same": "a", "changed": "b", "empty": ""}))
}
