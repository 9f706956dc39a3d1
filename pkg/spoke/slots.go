package spoke

import (
	"context"
	"sync"
	"time"
)

// A spoke keeps its slot no longer than this, so that one that hangs holds up no other for long.
const (
	dialHold = 500 * time.Millisecond
	listHold = 2500 * time.Millisecond
)

// slots bound how many spokes are connecting. Handshakes and first lists take CPU, and all that is under way shares it:
// with more of them a fleet would start no sooner, and an edit would wait longer at each of its steps.
type slots struct {
	// urgent ones are only for the spokes of urgent pools, which may take the usual ones too.
	usual, urgent chan struct{}
}

func newSlots() slots {
	const usual, urgent = 24, 16
	return slots{usual: make(chan struct{}, usual), urgent: make(chan struct{}, urgent)}
}

// slot is one spoke's place. The zero value holds none.
type slot struct {
	free    func()
	overdue *time.Timer
}

// take waits for a slot, unless the context ends. Once isUrgent is closed, it takes an urgent one too.
func (s slots) take(ctx context.Context, isUrgent <-chan struct{}, hold time.Duration) slot {
	var urgent, taken chan struct{}
	for taken == nil {
		select {
		case s.usual <- struct{}{}:
			taken = s.usual
		case urgent <- struct{}{}:
			taken = urgent
		case <-isUrgent:
			urgent, isUrgent = s.urgent, nil
		case <-ctx.Done():
			return slot{}
		}
	}
	free := sync.OnceFunc(func() { <-taken })
	return slot{free: free, overdue: time.AfterFunc(hold, free)}
}

// extend keeps the slot for that long from now, and is false if it is no longer held.
func (s slot) extend(hold time.Duration) bool {
	held := s.overdue != nil && s.overdue.Stop()
	if held {
		s.overdue.Reset(hold)
	}
	return held
}

// giveBack may be called more than once.
func (s slot) giveBack() {
	if s.overdue != nil {
		s.overdue.Stop()
		s.free()
	}
}
