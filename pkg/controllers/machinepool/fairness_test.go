package machinepool

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
)

func TestSlowNamespacesLeaveWorkersAndLoseNoPool(t *testing.T) {
	var queue, running []types.NamespacedName
	workers := newFairShare(128, func(pool types.NamespacedName) { queue = append(queue, pool) })
	for _, namespace := range []string{"a", "b"} {
		for i := range 300 {
			queue = append(queue, types.NamespacedName{Namespace: namespace, Name: strconv.Itoa(i)})
		}
	}
	drain := func() {
		for ; len(queue) > 0; queue = queue[1:] {
			if workers.acquire(queue[0]) {
				running = append(running, queue[0])
			}
		}
	}
	drain()
	require.Len(t, running, 96+24)

	ran := map[types.NamespacedName]bool{}
	for ; len(running) > 0; running = running[1:] {
		ran[running[0]] = true
		workers.giveBack(running[0])
		drain()
	}
	assert.Len(t, ran, 600)
	assert.Empty(t, workers.namespaces)
}
