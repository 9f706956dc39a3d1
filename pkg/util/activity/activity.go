// Package activity lets lesser work wait for a controller's passes, without ever blocking them.
package activity

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// Passes tracks the passes that are under way. The zero value is ready for use.
type Passes struct {
	mutex   sync.Mutex
	running map[chan struct{}]bool
}

// Begin notes a pass until end is called.
func (p *Passes) Begin() (end func()) {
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

func (p *Passes) current() []chan struct{} {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Collect(maps.Keys(p.running))
}

// Outlast waits for the passes that have begun. After it, none acts on an older view than the caller's.
func (p *Passes) Outlast(ctx context.Context) error {
	for _, done := range p.current() {
		select {
		case <-done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Yield waits for a moment when no pass is under way, but no longer than patience.
func (p *Passes) Yield(ctx context.Context, patience time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for len(p.current()) > 0 {
		if p.Outlast(ctx) != nil {
			return
		}
	}
}
