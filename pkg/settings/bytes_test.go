package settings_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/settings"
)

func TestBytesIsAQuantity(t *testing.T) {
	var size int64
	value := settings.Bytes(&size, 128<<20, 1<<20)
	assert.Equal(t, "128Mi", value.String())
	require.NoError(t, value.Set("0.5Gi"))
	for text, says := range map[string]string{"128": "at least 1Mi", "128m": "at least 1Mi", "-1Gi": "at least 1Mi",
		"128MB": "such as 256Mi", "": "such as 256Mi"} {
		assert.ErrorContains(t, value.Set(text), says, text)
	}
	assert.EqualValues(t, 512<<20, size)
}
