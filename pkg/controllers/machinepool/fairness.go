package machinepool

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// workersPerIdle is how many workers a namespace may hold for each that it leaves idle.
const workersPerIdle = 3

// fairShare keeps one namespace, whose Secrets or webhooks are slow, from taking every worker.
// Alone it gets three quarters of them, the next one three quarters of the rest, and so on.
type fairShare struct {
	requeue func(types.NamespacedName)

	mu         sync.Mutex
	idle       int
	namespaces map[string]*namespaceShare
}

type namespaceShare struct {
	running int
	waiting []types.NamespacedName
}

func newFairShare(workers int, requeue func(types.NamespacedName)) *fairShare {
	return &fairShare{requeue: requeue, idle: workers, namespaces: map[string]*namespaceShare{}}
}

// acquire tells whether the pool may have a worker, until giveBack. If not, the pool is queued when its turn comes.
func (f *fairShare) acquire(pool types.NamespacedName) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	share := f.namespaces[pool.Namespace]
	if share == nil {
		share = &namespaceShare{}
		f.namespaces[pool.Namespace] = share
	}
	if share.running > 0 && share.running >= workersPerIdle*(f.idle-1) {
		if !slices.Contains(share.waiting, pool) {
			share.waiting = append(share.waiting, pool)
		}
		return false
	}
	share.running++
	f.idle--
	return true
}

func (f *fairShare) giveBack(pool types.NamespacedName) {
	f.mu.Lock()
	defer f.mu.Unlock()
	share := f.namespaces[pool.Namespace]
	share.running--
	f.idle++
	// Two for one, so that the share grows again when workers have become idle.
	queued := min(2, len(share.waiting))
	for _, next := range share.waiting[:queued] {
		f.requeue(next)
	}
	share.waiting = share.waiting[queued:]
	if share.running+len(share.waiting) == 0 {
		delete(f.namespaces, pool.Namespace)
	}
}
