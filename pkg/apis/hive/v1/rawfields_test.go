package v1_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab/day0"
)

func TestAStoredPlatformIsWrittenBackWhole(t *testing.T) {
	for stored, zones := range map[string][]string{
		`{"azure":{"zones":["2","1"],"type":7,"osDisk":{"diskSizeGB":"big","future":[1]}}}`: {"2", "1"},
		`{"gcp":{}}`: nil,
		`{"ibmcloud":{"Zones":["not","these"],"type":"bx2-4x16"}}`:            nil,
		`{"openstack":{"flavor":"m1","zones":5,"":["x"]}}`:                    nil,
		`{"nutanix":{"failureDomains":["pe1"],"memoryMiB":9007199254740993}}`: {"pe1"},
	} {
		var platform hivev1.MachinePoolPlatform
		require.NoError(t, json.Unmarshal([]byte(stored), &platform))
		assert.Equal(t, zones, platform.Zones())

		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(platform.DeepCopy())
		require.NoError(t, err)
		written, err := json.Marshal(content)
		require.NoError(t, err)
		assert.JSONEq(t, stored, string(written))
	}
}

func TestDecodingLeavesNothingOfAnEarlierPool(t *testing.T) {
	platform := day0.Platform("gcp", hivev1.GCPFields{Zones: []string{"a"}, InstanceType: "n2"})
	assert.Equal(t, &hivev1.ZonalPool{Zones: []string{"a"}, Raw: `{"type":"n2"}`}, platform.GCP)

	require.NoError(t, json.Unmarshal([]byte(`{"gcp":{}}`), &platform))
	assert.Equal(t, &hivev1.ZonalPool{}, platform.GCP)
}
