package hub_test

import (
	"encoding/json"
	"testing"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	kjson "sigs.k8s.io/json"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
)

const (
	hugePool = `{"metadata":{"name":"a"},"spec":{"name":"worker","autoscaling":{"minReplicas":1,` +
		`"maxReplicas":9999999999}}}`
	oddPool = `{"metadata":{"name":"b"},"status":{"conditions":[{"type":"Ready",` +
		`"lastProbeTime":"2026-01-01t00:00:00z"}],"ownedLabels":["tier"]}}`
)

func TestAListOutlivesItsUndecodablePools(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, hub.AddToScheme(scheme))
	decoded, err := runtime.Decode(serializer.NewCodecFactory(scheme).UniversalDeserializer(),
		[]byte(`{"apiVersion":"hive.openshift.io/v1","kind":"MachinePoolList","items":[`+hugePool+`,`+oddPool+`]}`))
	require.NoError(t, err)
	pools := decoded.DeepCopyObject().(*hub.PoolList).Items

	assert.Contains(t, hub.PoolProblem(&pools[0].MachinePool).Message, "spec.autoscaling.maxReplicas (9999999999)")
	assert.Equal(t, "worker", pools[0].Spec.Name)
	assert.Nil(t, hub.PoolProblem(&pools[1].MachinePool), "a status is repaired, and stops nothing")
	assert.Contains(t, pools[1].Status.Undecodable, "status.conditions[0].lastProbeTime")
	assert.Equal(t, []string{"tier"}, pools[1].Status.OwnedLabels)
}

func TestAClusterKeepsAnnotationsThatMayBeMisspelt(t *testing.T) {
	var cluster hub.Cluster
	require.NoError(t, json.Unmarshal([]byte(`{"metadata":{"annotations":{"poolkeeper.io/takeover":"true",
		"kubectl.kubernetes.io/last-applied-configuration":"{}"}}}`), &cluster))
	assert.Equal(t, map[string]string{"poolkeeper.io/takeover": "true"}, cluster.Annotations)
}

// FuzzDecode checks that every JSON object is read, and never half read without a note.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{hugePool, oddPool, `{"spec":[],"status":1}`,
		`{"spec":{"installed":"yes","platform":{"aws":{"userTags":{"a":1}}}}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var members map[string]jsontext.Value
		if jsonv2.Unmarshal(data, &members) != nil {
			return // That includes repeated keys, which no API server sends.
		}
		var pool hub.Pool
		require.NoError(t, json.Unmarshal(data, &pool))
		strict := kjson.UnmarshalCaseSensitivePreserveInts(data, &hivev1.MachinePool{})
		assert.Equal(t, strict != nil, pool.Undecodable+pool.Status.Undecodable != "", strict)

		var cluster hub.Cluster
		require.NoError(t, json.Unmarshal(data, &cluster))
		strict = kjson.UnmarshalCaseSensitivePreserveInts(data, &hivev1.ClusterDeployment{})
		assert.Equal(t, strict != nil, cluster.Undecodable != "", strict)
	})
}
