package reconcile

import (
	"slices"
	"sync"
	"time"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

const (
	// shrinkRetry is the wait while another pool of the cluster is being shrunk.
	shrinkRetry = 200 * time.Millisecond
	// workerRecheck is how often a held shrink looks for another worker. Other pools' Nodes do not wake a pool.
	workerRecheck = 5 * time.Second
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

// lockShrink takes the lock if the plan needs it. If that fails, the plan has to be made again, and a pass is due.
func (p *pass) lockShrink(infraID string, planned plan.Plan) (unlock func(), ok bool) {
	if !p.ProtectLastWorkers || !slices.ContainsFunc(planned.Changes, model.Change.MayTakeWorkers) {
		return func() {}, true
	}
	if !p.shrinks.tryLock(infraID, p.shrinksSeen) {
		p.dueIn(shrinkRetry)
		return nil, false
	}
	return func() { p.shrinks.unlock(infraID) }, true
}

func (p *pass) awaitWorkers(planned plan.Plan) {
	if slices.ContainsFunc(planned.Problems,
		func(fault *problem.Problem) bool { return fault.Reason == problem.LastWorkers }) {
		p.dueIn(workerRecheck)
	}
}
