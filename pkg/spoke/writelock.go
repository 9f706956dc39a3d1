package spoke

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// briefWrite is how long a pool's writes may put off the passes of the cluster's other pools.
const briefWrite = time.Second

// writeLock lets one pool at a time write to a spoke. Nobody waits for it: a pool that is turned away is woken later.
// It is safe for concurrent use.
type writeLock struct {
	wake func(types.NamespacedName)

	mu sync.Mutex
	// heldSince is zero while it is free.
	heldSince time.Time
	queued    []types.NamespacedName
}

func (l *writeLock) tryLock(pool types.NamespacedName) (unlock func(), ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.heldSince.IsZero() {
		l.queue(pool)
		return nil, false
	}
	l.heldSince = time.Now()
	slow := time.AfterFunc(briefWrite, l.wakeQueued)
	return func() {
		slow.Stop()
		l.mu.Lock()
		l.heldSince = time.Time{}
		l.mu.Unlock()
		l.wakeQueued()
	}, true
}

// putsOff tells a pool not to make a plan that would only be turned away.
// Once the writes prove slow, it has its pass after all, since it may have something to report.
func (l *writeLock) putsOff(pool types.NamespacedName) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	brief := time.Since(l.heldSince) < briefWrite
	if brief {
		l.queue(pool)
	}
	return brief
}

func (l *writeLock) queue(pool types.NamespacedName) {
	if !slices.Contains(l.queued, pool) {
		l.queued = append(l.queued, pool)
	}
}

func (l *writeLock) wakeQueued() {
	l.mu.Lock()
	queued := l.queued
	l.queued = nil
	l.mu.Unlock()
	for _, pool := range queued {
		l.wake(pool)
	}
}
