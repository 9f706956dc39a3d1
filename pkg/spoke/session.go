package spoke

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke/mirror"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// listTimeout is how long the required kinds' lists may take.
const listTimeout = time.Minute

// errRelist ends a watch that is to start from a new list at once.
var errRelist = errors.New("a new list is needed")

// session is one connection to a spoke, from its first list to its first fault.
type session struct {
	client *client
	// ctx ends with the session, and its cause says why.
	ctx  context.Context
	fail context.CancelCauseFunc
	// changed is called with the session locked. Without events, any pool may be concerned.
	changed func(mirror.Mirror, []mirror.Event)

	prober *prober
	quota  *memoryQuota

	mu     sync.Mutex
	mirror mirror.Mirror
	// answered is closed and replaced when a kind is first listed or found unreadable.
	answered chan struct{}
	// stopWatch has an entry for each kind that is watched.
	stopWatch map[model.Kind]context.CancelCauseFunc
	// serving is true once snapshots are given out.
	serving bool
	// relists counts those in a row, and nextRelist is the earliest time for another.
	relists    int
	nextRelist time.Time
}

func startSession(
	ctx context.Context, c *client, maxMemory int64, changed func(mirror.Mirror, []mirror.Event),
) *session {
	s := &session{
		client: c, changed: changed, mirror: mirror.New(), prober: newProber(), quota: newMemoryQuota(maxMemory),
		answered: make(chan struct{}), stopWatch: map[model.Kind]context.CancelCauseFunc{},
	}
	s.ctx, s.fail = context.WithCancelCause(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, kind := range append(mirror.RequiredKinds(), model.KindAutoscaler) {
		s.ensureWatch(kind)
	}
	return s
}

// ensureWatch is called with the session locked.
func (s *session) ensureWatch(kind model.Kind) {
	if s.stopWatch[kind] == nil {
		s.stopWatch[kind] = func(error) {}
		s.mirror[kind].Listed = false // What an earlier watch found is out of date.
		go (&watcher{session: s, kind: kind}).run()
	}
}

// forgetWatch is for a watch that has ended, which ensureWatch may now begin again.
func (s *session) forgetWatch(kind model.Kind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.stopWatch, kind)
}

// beginList is told how to end the watch that follows.
func (s *session) beginList(kind model.Kind, stop context.CancelCauseFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopWatch[kind] = stop
	s.mirror[kind].ForgetWrites()
}

// update changes one collection and tells of the events. It fails if the kind now takes too much memory.
func (s *session) update(kind model.Kind, change func(*mirror.Collection) []mirror.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.mirror[kind]
	wasListed, wasUnreadable := c.Listed, c.Unreadable
	events := change(c)
	if err := s.quota.use(kind, c.Bytes); err != nil {
		return err
	}
	if s.quota.isExceeded() {
		s.evictOptionalKinds()
	}
	newState := wasListed != c.Listed || wasUnreadable != c.Unreadable
	if newState {
		close(s.answered)
		s.answered = make(chan struct{})
	}
	switch {
	case !s.serving:
	case newState, len(events) > 1: // To sort a list's events by pool would take longer than the passes.
		s.changed(s.mirror, nil)
	case len(events) > 0:
		s.changed(s.mirror, events)
	}
	return nil
}

// evictOptionalKinds has them listed again, which finds that they no longer fit.
func (s *session) evictOptionalKinds() {
	for _, kind := range mirror.OptionalKinds() {
		if s.mirror[kind].Bytes > 0 && s.stopWatch[kind] != nil {
			_ = s.quota.use(kind, 0) // Or each further event would begin that list again.
			s.stopWatch[kind](errRelist)
		}
	}
}

// replace takes in a whole list. One that is older than what came before shows that etcd was restored.
func (s *session) replace(found *listing, version string) error {
	var wentBack bool
	err := s.update(found.kind, func(c *mirror.Collection) []mirror.Event {
		wentBack = order.OlderVersion(version, c.Watched)
		return c.Replace(found.objects, version)
	})
	if wentBack {
		s.relist()
	}
	return err
}

// relist starts every kind from a new list, since what has silenced or rewound one watch may have hit the others.
// It backs off, in case the new lists do not help.
func (s *session) relist() {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if now.Before(s.nextRelist) {
		return
	}
	if now.Sub(s.nextRelist) > maxRetryWait {
		s.relists = 0
	}
	s.relists++
	s.nextRelist = now.Add(slowAnswer + backoff.Delay(s.relists, maxRetryWait))
	for kind, stop := range s.stopWatch {
		if s.mirror[kind].Listed {
			stop(errRelist)
		}
	}
}

// await tells whether the spoke has answered for the kinds within a time.
func (s *session) await(ctx context.Context, limit time.Duration, kinds ...model.Kind) bool {
	timeout := time.NewTimer(limit)
	defer timeout.Stop()
	for {
		s.mu.Lock()
		missing := slices.ContainsFunc(kinds, func(kind model.Kind) bool { return !s.mirror[kind].IsAnswered() })
		answered := s.answered
		s.mu.Unlock()
		if !missing {
			return true
		}
		select {
		case <-answered:
		case <-ctx.Done():
			return false
		case <-timeout.C:
			return false
		}
	}
}

// awaitLists returns nil once snapshots can be given out. It calls listed when the large lists are over.
func (s *session) awaitLists(listed func()) error {
	if !s.await(s.ctx, listTimeout, mirror.RequiredKinds()...) {
		s.fail(context.DeadlineExceeded)
	}
	listed()
	// Even a pool of fixed size should learn of an autoscaler on its sets before it writes, if the spoke can tell.
	s.await(s.ctx, slowAnswer, model.KindAutoscaler)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serving = s.ctx.Err() == nil
	return context.Cause(s.ctx)
}

// snapshot starts to watch ClusterAutoscalers and rules only when a pool first needs them, which most spokes never do.
// It is not ok for a pool that autoscales while the spoke may still list its MachineAutoscalers.
// The same goes for auto-repair and MachineHealthChecks.
func (s *session) snapshot(member Member) (_ model.Snapshot, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if member.Autoscales {
		s.ensureWatch(model.KindClusterAutoscaler)
	}
	if member.ReadsRules {
		s.ensureWatch(model.KindRule)
	}
	// Without any set, the workers may well be Cluster API's. A pool should say so even if it cannot build a set.
	ofClusterAPI := s.mirror[model.KindClusterAPISet]
	if len(s.mirror[model.KindMachineSet].Objects) == 0 && !ofClusterAPI.IsAnswered() {
		s.ensureWatch(model.KindClusterAPISet)
	}
	snapshot := s.mirror.Snapshot()
	snapshot.AwaitsClusterAPISets = s.stopWatch[model.KindClusterAPISet] != nil && !ofClusterAPI.IsAnswered()
	repairs := member.Repairs || slices.ContainsFunc(snapshot.SetsOf(member.Name), (*model.MachineSet).HasHealthCheck)
	if repairs {
		s.ensureWatch(model.KindHealthCheck)
	}
	return snapshot, (!member.Autoscales || s.mirror[model.KindAutoscaler].IsAnswered()) &&
		(!repairs || s.mirror[model.KindHealthCheck].IsAnswered())
}
