package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

func TestReadOptions(t *testing.T) {
	assert.Equal(t, annotations.Options{
		Override: true, Orphan: true, SyncMachines: true, MaxSurge: &annotations.SurgeLimit{Count: 3},
		Grace: 90 * time.Second,
	}, annotations.ReadOptions(map[string]string{
		"hive.openshift.io/override-machinepool-platform": "1", "poolkeeper.io/deletion-policy": "Orphan",
		"poolkeeper.io/sync-machines": "true",
		"poolkeeper.io/max-surge":     "3", "poolkeeper.io/registration-grace": "1m30s", "example.com/other": "x",
	}))
	assert.Zero(t, annotations.ReadOptions(map[string]string{annotations.Override: "yes"}), "to Hive, that is false")
}

func TestBadAnnotationIsNamedAndSwitchesNothingOn(t *testing.T) {
	for key, values := range map[string][]string{
		annotations.DeletionPolicy: {"", "orphan", "Orphan "},
		annotations.SyncMachines:   {"", "yes"},
		annotations.MaxSurge:       {"-1", "10001", "4294967297", "25 %"},
		annotations.Grace:          {"25", "0s", "-1m"},
	} {
		for _, value := range values {
			options := annotations.ReadOptions(map[string]string{key: value})
			require.Len(t, options.Invalid, 1, "%s: %q", key, value)
			assert.ErrorContains(t, options.Invalid[0], key+` is "`+value+`"`)
			options.Invalid = nil
			assert.Zero(t, options)
		}
	}
}

func TestASurgeThatMakesNoSenseIsNone(t *testing.T) {
	for annotation, size := range map[string]int32{"": 3, "1": 2, "9": 3, "-1": 3, "lots": 3, "4294967297": 3} {
		set := model.MachineSet{Replicas: 3, Annotations: map[string]string{annotations.Surge: annotation}}
		assert.Equal(t, size, set.Size(), annotation)
	}
}

func TestChangeListsItsEdits(t *testing.T) {
	before := &model.MachineSet{
		Meta: model.Meta{Name: "set"}, Replicas: 1, Labels: map[string]string{"old": "x", "same": "y"},
		ProviderSpec: `{"type":"small","disks":[{"size":1}],"same":true,"unset":null}`,
	}
	after := &model.MachineSet{
		Meta: model.Meta{Name: "set"}, Replicas: 2, Labels: map[string]string{"new": "", "same": "y"},
		LabelsAndTaints: model.LabelsAndTaints{
			Taints: []corev1.Taint{{Key: "k", Value: "v", Effect: corev1.TaintEffectNoSchedule}},
		},
		ProviderSpec: `{"same": true, "spotMarketOptions": {}, "disks": [{"size": 2}], "type": "large"}`,
	}
	assert.Equal(t,
		`Update MachineSet set (labels[new] none -> "", labels[old] x -> none, replicas 1 -> 2, `+
			`taints[k:NoSchedule] none -> v, `+
			`providerSpec.disks[0].size 1 -> 2, providerSpec.spotMarketOptions none -> {}, `+
			`providerSpec.type small -> large): because.`,
		model.Change{Verb: model.Update, Before: before, After: after, Why: "because"}.String())
	assert.Equal(t, "Create MachineSet set: because.",
		model.Change{Verb: model.Create, After: after, Why: "because"}.String())
}

func TestAfterLeavesTheSnapshotAlone(t *testing.T) {
	set, autoscaler := &model.MachineSet{Meta: model.Meta{Name: "x"}}, &model.Autoscaler{Meta: model.Meta{Name: "x"}}
	before := model.Snapshot{Sets: map[string]*model.MachineSet{"x": set}}

	after := before.After([]model.Change{{Verb: model.Create, After: autoscaler}, {Verb: model.Delete, Before: set}})

	assert.Empty(t, after.Sets)
	assert.Same(t, autoscaler, after.Autoscalers["x"])
	assert.Equal(t, model.Snapshot{Sets: map[string]*model.MachineSet{"x": set}}, before)
}

func TestNoPoolOwnsTheUnlabelledSets(t *testing.T) {
	assert.Empty(t, model.Snapshot{Sets: map[string]*model.MachineSet{"x": {}}}.SetsOf(""))
}

func TestWithMetadataCopies(t *testing.T) {
	for _, object := range []model.Object{
		&model.MachineSet{}, &model.Machine{}, &model.Node{}, &model.Autoscaler{}, &model.ClusterAutoscaler{},
	} {
		written := object.WithMetadata(model.Meta{ResourceVersion: "2"})
		assert.IsType(t, object, written)
		assert.Equal(t, "2", written.Metadata().ResourceVersion)
		assert.Zero(t, object.Metadata())
	}
}
