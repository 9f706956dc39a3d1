package pool_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/pool"
)

func TestReadOptions(t *testing.T) {
	assert.Equal(t, pool.Options{Override: true, Orphan: true, SyncMachines: true, MaxSurge: 3, Grace: 90 * time.Second}, pool.ReadOptions(map[string]string{
		"hive.openshift.io/override-machinepool-platform": "1", "poolkeeper.io/deletion-policy": "Orphan", "poolkeeper.io/sync-machines": "true",
		"poolkeeper.io/max-surge": "3", "poolkeeper.io/registration-grace": "1m30s", "example.com/other": "x",
	}))
	assert.Zero(t, pool.ReadOptions(map[string]string{pool.AnnotationOverride: "yes"}), "to Hive, that is false")
}

func TestBadAnnotationIsNamedAndSwitchesNothingOn(t *testing.T) {
	for key, values := range map[string][]string{
		pool.AnnotationDeletionPolicy: {"", "orphan", "Orphan "},
		pool.AnnotationSyncMachines:   {"", "yes"},
		pool.AnnotationMaxSurge:       {"-1", "10001", "4294967297", "25 %"},
		pool.AnnotationGrace:          {"25", "0s", "-1m"},
	} {
		for _, value := range values {
			options := pool.ReadOptions(map[string]string{key: value})
			require.Len(t, options.Invalid, 1, "%s: %q", key, value)
			assert.ErrorContains(t, options.Invalid[0], key+` is "`+value+`"`)
			options.Invalid = nil
			assert.Zero(t, options)
		}
	}
}

func TestSurgeIsNeverMoreThanTheReplicas(t *testing.T) {
	for annotation, size := range map[string]int32{"": 3, "1": 2, "9": 0, "-1": 3, "lots": 3, "4294967297": 3} {
		set := pool.MachineSet{Replicas: 3, Annotations: map[string]string{pool.AnnotationSurge: annotation}}
		assert.Equal(t, size, set.Size(), annotation)
	}
}

func TestChangeListsItsEdits(t *testing.T) {
	before := &pool.MachineSet{
		Meta: pool.Meta{Name: "set"}, Replicas: 1, Labels: map[string]string{"old": "x", "same": "y"},
		ProviderSpec: `{"type":"small","disks":[{"size":1}],"same":true,"unset":null}`,
	}
	after := &pool.MachineSet{
		Meta: pool.Meta{Name: "set"}, Replicas: 2, Labels: map[string]string{"new": "", "same": "y"},
		Marks:        pool.Marks{Taints: []corev1.Taint{{Key: "k", Value: "v", Effect: corev1.TaintEffectNoSchedule}}},
		ProviderSpec: `{"same": true, "spotMarketOptions": {}, "disks": [{"size": 2}], "type": "large"}`,
	}
	assert.Equal(t, `Update MachineSet set (labels[new] none -> "", labels[old] x -> none, replicas 1 -> 2, taints[k:NoSchedule] none -> v, `+
		`providerSpec.disks[0].size 1 -> 2, providerSpec.spotMarketOptions none -> {}, providerSpec.type small -> large): because.`,
		pool.Change{Verb: pool.Update, Before: before, After: after, Why: "because"}.String())
	assert.Equal(t, "Create MachineSet set: because.", pool.Change{Verb: pool.Create, After: after, Why: "because"}.String())
}

func TestAfterLeavesTheSnapshotAlone(t *testing.T) {
	set, autoscaler := &pool.MachineSet{Meta: pool.Meta{Name: "x"}}, &pool.Autoscaler{Meta: pool.Meta{Name: "x"}}
	before := pool.Snapshot{Sets: map[string]*pool.MachineSet{"x": set}}

	after := before.After([]pool.Change{{Verb: pool.Create, After: autoscaler}, {Verb: pool.Delete, Before: set}})

	assert.Empty(t, after.Sets)
	assert.Same(t, autoscaler, after.Autoscalers["x"])
	assert.Equal(t, pool.Snapshot{Sets: map[string]*pool.MachineSet{"x": set}}, before)
}

func TestNoPoolOwnsTheUnlabelledSets(t *testing.T) {
	assert.Empty(t, pool.Snapshot{Sets: map[string]*pool.MachineSet{"x": {}}}.SetsOf(""))
}

func TestWithMetadataCopies(t *testing.T) {
	for _, object := range []pool.Object{&pool.MachineSet{}, &pool.Machine{}, &pool.Node{}, &pool.Autoscaler{}, &pool.ClusterAutoscaler{}} {
		written := object.WithMetadata(pool.Meta{ResourceVersion: "2"})
		assert.IsType(t, object, written)
		assert.Equal(t, "2", written.Metadata().ResourceVersion)
		assert.Zero(t, object.Metadata())
	}
}
