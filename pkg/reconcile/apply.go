package reconcile

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/apply"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const (
	// shrinkRetry is the wait while another pool of the cluster is being shrunk.
	shrinkRetry = 200 * time.Millisecond
	// spokeCacheLag outlasts the spoke's own caches, from which a label or taint that was just removed can come back.
	spokeCacheLag = 10 * time.Second
)

// applied is what became of a plan.
type applied struct {
	apply.Outcome

	// after is the scene as the writes left it. It is unset if the plan was not begun.
	after model.Scene
}

// apply makes the plan's writes, unless it has to wait for the cloud or for another pool's shrink.
func (r *Runner) apply(ctx context.Context, m *Memory, seen observation, planned decision) applied {
	scene := seen.scene
	if planned.awaitsCloud || !planned.NotBefore.IsZero() {
		return applied{Outcome: apply.Outcome{CutShort: true, Again: planned.NotBefore}}
	}
	if r.ProtectLastWorkers && slices.ContainsFunc(planned.Changes, model.Change.MayTakeWorkers) {
		if !r.shrinks.tryLock(scene.InfraID(), seen.shrinks) {
			return applied{Outcome: apply.Outcome{CutShort: true, Again: time.Now().Add(shrinkRetry)}}
		}
		defer r.shrinks.unlock(scene.InfraID())
	}
	done := m.writes.Apply(ctx, apply.Request{
		Scene: seen.onHub, Changes: planned.Changes, Writer: seen.writer, Live: r.Live, Wake: r.waker(scene.Pool),
	})
	r.announceChanges(ctx, scene.Pool, slices.Concat(done.MadeEarlier, done.Made))

	// What the hub has said spares the next pass the wait for the cache.
	m.written, m.terminating = cmp.Or(done.Hub.NewerPool, m.written), m.terminating || done.Hub.Terminating
	if len(done.MadeEarlier)+len(done.Made) > 0 && annotations.ReadOptions(scene.Pool.Annotations).SyncMachines {
		m.keepOwnershipUntil = time.Now().Add(spokeCacheLag)
	}
	scene.Spoke = scene.Spoke.After(done.Made)
	m.unsaved = planned.Ownership(scene)
	if time.Now().Before(m.keepOwnershipUntil) {
		m.unsaved = m.unsaved.Union(plan.OwnershipIn(scene.Pool.Status))
		done.Again = order.Earliest(done.Again, m.keepOwnershipUntil)
	}
	return applied{Outcome: done, after: scene}
}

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
