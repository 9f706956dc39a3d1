package order_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/util/order"
)

func TestAZeroTimeIsNeitherFirstNorLast(t *testing.T) {
	never, early, late := time.Time{}, time.Unix(1, 0), time.Unix(2, 0)
	for _, times := range [][]time.Time{{never, early, late}, {late, never, early}, {early, late, never}} {
		assert.Equal(t, early, order.Earliest(times...))
		assert.Equal(t, late, order.Latest(times...))
	}
	assert.Zero(t, order.Earliest(never, never))
	assert.Zero(t, order.Latest(never, never))
}

func TestVersionsCompareAsNumbersOrNotAtAll(t *testing.T) {
	for versions, older := range map[[2]string]bool{
		{"9", "10"}: true, {"10", "9"}: false, {"9", "9"}: false, {"", "9"}: false, {"9", "opaque"}: false,
	} {
		assert.Equal(t, older, order.OlderVersion(versions[0], versions[1]), versions)
	}
}
