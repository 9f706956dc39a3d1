package pooltest

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	kjson "sigs.k8s.io/json"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// AsServed returns fuzzed text as an API server would hand it back, without repeated keys. Text that is no JSON stays.
func AsServed(t *testing.T, text string) model.ProviderSpec {
	var parsed model.Fields
	if kjson.UnmarshalCaseSensitivePreserveInts([]byte(text), &parsed) != nil {
		return model.ProviderSpec(text)
	}
	served, err := json.Marshal(parsed)
	require.NoError(t, err)
	return model.ProviderSpec(served)
}
