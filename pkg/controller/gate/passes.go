package gate

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// passes tracks the work on Nodes that is under way, so that other work can wait for it without ever blocking it.
type passes struct {
	mutex   sync.Mutex
	running map[chan struct{}]bool
}

func (p *passes) begin() (end func()) {
	done := make(chan struct{})
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.running == nil {
		p.running = map[chan struct{}]bool{}
	}
	p.running[done] = true
	return func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		delete(p.running, done)
		close(done)
	}
}

func (p *passes) current() []chan struct{} {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Collect(maps.Keys(p.running))
}

// outlast waits for the passes that have begun. After it, none acts on an older view of the rules than the caller's.
func (p *passes) outlast(ctx context.Context) error {
	for _, done := range p.current() {
		select {
		case <-done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// yield waits for a moment when no Node is being worked on, but no longer than patience.
func (p *passes) yield(ctx context.Context, patience time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for len(p.current()) > 0 {
		if p.outlast(ctx) != nil {
			return
		}
	}
}
