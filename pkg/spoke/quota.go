package spoke

import (
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke/mirror"
	"poolkeeper.io/poolkeeper/pkg/spoke/wire"
)

// DefaultMaxMemory is how many bytes may be kept of one spoke, unless Fleet.MaxMemory says otherwise.
const DefaultMaxMemory = 128 << 20

// memoryQuota bounds what is kept of one spoke. It is safe for concurrent use.
type memoryQuota struct {
	limit int64

	mu   sync.Mutex
	used map[model.Kind]int64
}

func newMemoryQuota(limit int64) *memoryQuota {
	return &memoryQuota{limit: limit, used: map[model.Kind]int64{}}
}

// use records how much a kind takes now, and fails if that is too much. The optional kinds
// get only what the required ones leave, so that they cannot cost the whole spoke.
func (q *memoryQuota) use(kind model.Kind, bytes int64) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.used[kind] = bytes
	var total int64
	for other, used := range q.used {
		if mirror.IsOptional(kind) || !mirror.IsOptional(other) {
			total += used
		}
	}
	if total <= q.limit || bytes == 0 {
		return nil
	}
	return wire.TooLargeError(fmt.Sprintf("its objects take more than %s of memory",
		resource.NewQuantity(q.limit, resource.BinarySI)))
}

// isExceeded can be true without an error from use: when a required kind has grown into an optional one's share.
func (q *memoryQuota) isExceeded() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	var total int64
	for _, used := range q.used {
		total += used
	}
	return total > q.limit
}
