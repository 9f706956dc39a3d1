package annotations_test

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
)

// The values in this file and in testdata are what releases have stored. Add to them, and never edit one.

func TestStoredNames(t *testing.T) {
	for stored, name := range map[string]string{
		"poolkeeper.io/failure-domain":          annotations.FailureDomain,
		"poolkeeper.io/fallback":                annotations.Fallback,
		"poolkeeper.io/held-by-":                annotations.HeldByPrefix,
		"poolkeeper.io/owner":                   annotations.Owner,
		"poolkeeper.io/pinned-image-writes":     annotations.PinnedImageWrites,
		"poolkeeper.io/pool-sets":               annotations.PoolSets,
		"poolkeeper.io/rebalance":               annotations.Rebalance,
		"poolkeeper.io/released":                annotations.Released,
		"poolkeeper.io/retried":                 annotations.Retried,
		"poolkeeper.io/revision":                annotations.Revision,
		"status.poolkeeper.io/ledger":           annotations.Ledger,
		"poolkeeper.io/rollout":                 annotations.Rollout,
		"poolkeeper.io/scale-down-was":          annotations.ScaleDownWas,
		"poolkeeper.io/stated":                  annotations.Stated,
		"poolkeeper.io/stray":                   annotations.Stray,
		"poolkeeper.io/subnet-ref":              annotations.SubnetRef,
		"poolkeeper.io/subnet-zone":             annotations.SubnetZone,
		"poolkeeper.io/surge":                   annotations.Surge,
		"readiness.k8s.io/bootstrap-completed-": annotations.CompletedPrefix,
		"released.poolkeeper.io/hold-off":       annotations.LabelHoldOff,
		"released.poolkeeper.io/pool":           annotations.LabelReleasedPool,
		"released.poolkeeper.io/set":            annotations.LabelReleasedSet,
		"status.poolkeeper.io/zones":            annotations.Zones,
	} {
		assert.Equal(t, stored, name)
	}
}

func golden[T any](t *testing.T, stored string, record T) {
	t.Helper()
	assert.Equal(t, record, annotations.Decode[T](stored))
	assert.Equal(t, stored, annotations.Encode(record), "another text would be a write to every object")

	var zero T
	assert.Equal(t, zero, annotations.Decode[T](stored[:len(stored)-1]), "a garbled record is none")
	assert.Empty(t, annotations.Encode(zero))
}

func TestStoredRecords(t *testing.T) {
	at := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	golden(t, `{"rule":"net","key":"readiness.k8s.io/net","effect":"NoSchedule"}`,
		annotations.GateRecord{Rule: "net", Key: "readiness.k8s.io/net", Effect: "NoSchedule"})
	golden(t, `{"total":6,"surplus":2,"shares":"0a1b2c3d"}`,
		annotations.RebalanceRecord{Total: 6, Surplus: 2, Shares: "0a1b2c3d"})
	golden(t, `{"edit":"e","since":"2026-03-04T05:06:07Z"}`, annotations.RolloutRecord{Edit: "e", Since: at})
	for stored, cause := range map[string]annotations.HaltCause{
		"ReplacementOutdated": annotations.ReplacementOutdated, "ReplacementFailed": annotations.ReplacementFailed,
		"ReplacementLate": annotations.ReplacementLate, "ReplacementRemoved": annotations.ReplacementRemoved,
	} {
		golden(t, `{"edit":"e","since":"2026-03-04T05:06:07Z","outdated":"m","halt":"`+stored+
			`","detail":"d","raised":"2026-03-04T05:06:07Z"}`,
			annotations.RolloutRecord{Edit: "e", Since: at, Outdated: "m", Halt: cause, Detail: "d", Raised: at})
	}
	golden(t, `{"original":"m6i.xlarge","since":"2026-03-04T05:06:07Z","exhausted":true}`,
		annotations.FallbackRecord{Original: "m6i.xlarge", Since: at, Exhausted: true})
	golden(t, `{"pool":"worker","set":"s","at":"2026-03-04T05:06:07Z","replicas":3}`,
		annotations.ReleaseRecord{Pool: "worker", Set: "s", At: at, Replicas: 3})
	golden(t, `{"edit":"e","since":"2026-03-04T05:06:07Z","step":{"at":"2026-03-04T05:06:07Z","replicas":3,"surge":1}}`,
		annotations.RolloutRecord{Edit: "e", Since: at, Step: annotations.StepRecord{At: at, Replicas: 3, Surge: 1}})
	golden(t, `{"original":"a.b","since":"2026-03-04T05:06:07Z","type":"c.d","field":"instanceType"}`,
		annotations.FallbackRecord{Original: "a.b", Since: at, Type: "c.d", Field: "instanceType"})
	golden(t, `{"image":"ami-1","writes":2}`, annotations.PinRecord{Image: "ami-1", Writes: 2})
	golden(t, `{"x-0":"(no zone)","x-1":"a/v"}`, annotations.PoolSetsRecord{"x-0": "(no zone)", "x-1": "a/v"})
	golden(t, `{"template":"t","since":"2026-03-04T05:06:07Z"}`, annotations.RetryRecord{Template: "t", Since: at})
	golden(t, `{"fields":["userTags[a]"],"dropped":["rootVolume.iops"]}`,
		annotations.StatedRecord{Fields: []string{"userTags[a]"}, Dropped: []string{"rootVolume.iops"}})
	golden(t, `{"fields":["rootVolume.kmsKeyARN"],"displaced":{"rootVolume.kmsKeyARN":{"id":"a"}}}`,
		annotations.StatedRecord{
			Fields:    []string{"rootVolume.kmsKeyARN"},
			Displaced: map[string]json.RawMessage{"rootVolume.kmsKeyARN": json.RawMessage(`{"id":"a"}`)},
		})
}

// Another digest would make every pool of a fleet wait for a turn, and void every approval.
func TestStoredStages(t *testing.T) {
	intent := &annotations.Intent{
		Platform: json.RawMessage(`{"aws":{"type":"t"}}`), ClusterTags: map[string]string{"c": "1"},
		Labels: map[string]string{"l": ""}, MachineLabels: map[string]string{"m": "1"},
		Taints: []corev1.Taint{{Key: "k", Effect: "NoSchedule"}}, Annotations: map[string]string{"a": "1"},
	}
	golden(t, `{"revision":"r","previous":"p","subnets":"s","serial":7,"open":true,"urgent":true,"intent":{`+
		`"platform":{"aws":{"type":"t"}},"clusterTags":{"c":"1"},"labels":{"l":""},"machineLabels":{"m":"1"},`+
		`"taints":[{"key":"k","effect":"NoSchedule"}],"annotations":{"a":"1"}}}`,
		annotations.RevisionRecord{
			Revision: "r", Previous: "p", Subnets: "s", Serial: 7, Open: true, Urgent: true, Intent: intent,
		})
	assert.Equal(t, "b783e25ae37c5a5e", intent.Digest())
	assert.Equal(t, "cTZf-Z7w", annotations.ChangeID("n/p", "r"))
	ids := annotations.ChangeIDs{"b": true, "a": true}
	golden(t, `{"turns":[{"pool":"n/p","revision":"r","since":7,"failing":true}],`+
		`"abandoned":"a b","resumed":"a b","approved":"a b","skipped":"a b"}`,
		annotations.LedgerRecord{
			Turns:     []annotations.TurnRecord{{Pool: "n/p", Revision: "r", Since: 7, Failing: true}},
			Abandoned: ids, Resumed: ids, Approved: ids, Skipped: ids,
		})
}

func TestStoredDigests(t *testing.T) {
	const id = "subnet-00000000000000002"
	assert.Equal(t, "329c8a7916a01f81379ea4731869a5c8",
		annotations.SubnetDigest("us-west-2a", machinev1.AWSResourceReference{ID: new(id)}, id))
	assert.Equal(t, "ed556496", annotations.SharesDigest([]string{"b=0", "a=3", "c"}))
}

// A digest that is not recognised would let every halted rollout of a fleet go on.
func TestAStoredEditIsStillThatOfItsPool(t *testing.T) {
	text, err := os.ReadFile("testdata/edits.json")
	require.NoError(t, err)
	var edits []struct {
		Format2, Format3 string
		Pool             *hivev1.MachinePool
	}
	require.NoError(t, json.Unmarshal(text, &edits))
	require.NotEmpty(t, edits)
	for i, edit := range edits {
		assert.Equal(t, edit.Format3, annotations.EditDigest(edit.Pool))
		for j, other := range edits {
			assert.Equal(t, i == j, annotations.IsEdit(edit.Format2, other.Pool), "%d for %d", i, j)
			assert.Equal(t, i == j, annotations.IsEdit(edit.Format3, other.Pool), "%d for %d", i, j)
		}
	}
}

func TestADigestGoesByValuesAndNotByTheType(t *testing.T) {
	type today struct{ A, B string }
	type later struct {
		Added struct{ N int }
		B, A  string
	}
	assert.Equal(t, annotations.Values(today{A: "a", B: "b"}), annotations.Values(later{A: "a", B: "b"}))
	assert.NotEqual(t, annotations.Values([]string{"a", "b"}), annotations.Values([]string{"b", "a"}))
	assert.NotEqual(t, annotations.Values(hivev1.AWSPool{}),
		annotations.Values(hivev1.AWSPool{SpotMarketOptions: &hivev1.AWSSpotMarketOptions{}}))
}
