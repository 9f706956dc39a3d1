package spoke

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke/mirror"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
)

// steadySession is how long a session must last for its end to be no outage yet.
const steadySession = 10 * time.Second

// link keeps one spoke connected for as long as it has pools.
type link struct {
	fleet  *Fleet
	target Target
	stop   context.CancelFunc
	// urgent is done once an urgent pool has waited for the connection, which hurry says.
	urgent context.Context
	hurry  context.CancelFunc
	writes writeLock

	mu      sync.Mutex // taken after the fleet's or a session's, never before
	members map[types.NamespacedName]Member
	// With neither a session nor a problem, an attempt to connect is under way.
	session *session
	problem *problem.Problem
}

// supervise connects until there is a session, and is called again when that ends.
// A problem stands until the next attempt has ended.
func (l *link) supervise(ctx context.Context, failures int) {
	for ctx.Err() == nil {
		s, fault := l.openSession(ctx)
		if fault != nil {
			failures = l.backOff(ctx, failures, 0, fault)
			continue
		}
		began := time.Now()
		l.setState(ctx, s, nil)
		s.prober.start(s.ctx, s.client.probe, s.fail)
		context.AfterFunc(s.ctx, func() {
			s.client.close()
			l.supervise(ctx, l.backOff(ctx, failures, time.Since(began), s.client.unreachable(context.Cause(s.ctx))))
		})
		return
	}
}

// backOff reports the end of an attempt, waits until it is time for the next, and returns the failures in a row.
func (l *link) backOff(ctx context.Context, failures int, lasted time.Duration, fault *problem.Problem) int {
	switch tooLarge := fault.Reason == problem.ClusterTooLarge; {
	case ctx.Err() != nil:
		return 0
	case lasted >= steadySession && !tooLarge:
		// An API server that is being replaced is no outage, so try once before saying anything.
		l.setState(ctx, nil, nil)
		return 0
	case lasted > maxRetryWait:
		failures = 0
	}
	l.setState(ctx, nil, fault)
	_ = backoff.Sleep(ctx, backoff.Delay(failures+1, maxRetryWait)) // The caller looks at the context.
	return failures + 1
}

// openSession returns a session whose snapshots can be given out.
func (l *link) openSession(ctx context.Context) (*session, *problem.Problem) {
	var place slot
	if l.state() == stateConnecting { // Retries are spread by their back-off, and must not use the slots up.
		place = l.fleet.slots.take(ctx, l.urgent.Done(), dialHold)
	}
	c, fault := connect(ctx, l.target, l.fleet.codec)
	if fault != nil {
		place.giveBack()
		return nil, fault
	}

	// Only a spoke that has just answered gets the longer hold.
	if !place.extend(listHold) {
		place = l.fleet.slots.take(ctx, l.urgent.Done(), listHold)
	}
	s := startSession(ctx, c, cmp.Or(l.fleet.MaxMemory, DefaultMaxMemory), l.wakeConcerned)
	if err := s.awaitLists(place.giveBack); err != nil {
		c.close()
		return nil, c.unreachable(err)
	}
	return s, nil
}

func (l *link) setState(ctx context.Context, s *session, fault *problem.Problem) {
	l.mu.Lock()
	repeated := fault != nil && l.problem != nil && *fault == *l.problem
	l.session, l.problem = s, fault
	l.mu.Unlock()
	if repeated {
		return
	}
	if log := logr.FromContextOrDiscard(ctx); fault != nil {
		log.Info("Cannot use the spoke", "reason", fault.Reason, "message", fault.Message)
	} else {
		log.V(1).Info("The spoke's connection changed", "connected", s != nil)
	}
	l.wakeConcerned(nil, nil)
}

// wakeConcerned wakes the pools that the events concern, or all if there are no events.
func (l *link) wakeConcerned(m mirror.Mirror, events []mirror.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, member := range l.members {
		if len(events) == 0 || member.IsConcerned(m, l.target.InfraID, events) {
			l.fleet.wake(key)
		}
	}
}

// The states of a link that are not the reason of a problem.
const (
	stateConnecting = "Connecting"
	stateConnected  = "Connected"
)

func (l *link) state() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.problem != nil:
		return string(l.problem.Reason)
	case l.session != nil:
		return stateConnected
	default:
		return stateConnecting
	}
}
