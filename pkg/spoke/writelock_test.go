package spoke

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
)

func TestWritesPutOffTheOtherPoolsPassesForASecondAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var wakes atomic.Int32
		lock := writeLock{wake: func(types.NamespacedName) { wakes.Add(1) }}
		writing, other := types.NamespacedName{Name: "worker"}, types.NamespacedName{Name: "infra"}
		require.False(t, lock.putsOff(other))

		unlock, _ := lock.tryLock(writing)
		assert.True(t, lock.putsOff(other))
		unlock()
		assert.EqualValues(t, 1, wakes.Load())
		assert.False(t, lock.putsOff(other))

		unlock, _ = lock.tryLock(writing)
		assert.True(t, lock.putsOff(other))
		time.Sleep(time.Second)
		synctest.Wait()
		assert.EqualValues(t, 2, wakes.Load(), "the write hangs")
		assert.False(t, lock.putsOff(other), "so the other pool may report")
		_, ok := lock.tryLock(other)
		assert.False(t, ok, "but not write")
		unlock()
		assert.EqualValues(t, 3, wakes.Load())
	})
}
