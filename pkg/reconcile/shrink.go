package reconcile

import (
	"sync"
)

// shrinkLocks lets one pool of a cluster at a time shrink, and only from a view that shows every earlier shrink.
// Two at once would each count on the other's workers. The lock is optimistic, so a lone shrink is planned once.
type shrinkLocks struct {
	mu        sync.Mutex
	byInfraID map[string]shrinkLock
}

type shrinkLock struct {
	held  bool
	ended int
}

func (l *shrinkLocks) ended(infraID string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byInfraID[infraID].ended
}

// tryLock fails if a shrink is under way, or if more have ended than the caller has seen.
func (l *shrinkLocks) tryLock(infraID string, seen int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byInfraID[infraID] != (shrinkLock{ended: seen}) {
		return false
	}
	if l.byInfraID == nil {
		l.byInfraID = map[string]shrinkLock{}
	}
	l.byInfraID[infraID] = shrinkLock{held: true, ended: seen}
	return true
}

func (l *shrinkLocks) unlock(infraID string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.byInfraID[infraID] = shrinkLock{ended: l.byInfraID[infraID].ended + 1}
}
