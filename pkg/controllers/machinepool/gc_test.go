package machinepool

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheHeapGrowsByAFifthUnlessItIsSmallOrTheFleetIsStillConnecting(t *testing.T) {
	for _, c := range []struct{ mebibytes, spokes, want int }{
		{0, 0, 200}, {21, 1, 100}, {42, 200, 50}, {120, 300, 20}, {1500, 3500, 20}, {100, 3500, 200}, {690, 3500, 100},
	} {
		assert.Equal(t, c.want, gcPercentFor(int64(c.mebibytes)<<20, c.spokes), "%+v", c)
	}
}
