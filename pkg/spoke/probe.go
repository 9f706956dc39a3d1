package spoke

import (
	"context"
	"sync"
	"time"

	"poolkeeper.io/poolkeeper/pkg/util/backoff"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const (
	// A spoke is probed when it has been silent for maxSilence. Events show that it is there but not that
	// the credentials still work, so it is also probed when it has accepted no request for maxUnproven.
	maxSilence  = 30 * time.Second
	maxUnproven = 5 * time.Minute
	// probeTick is the step in which probes are timed. Waking the process costs more than a probe,
	// so a fleet's timers fire together.
	probeTick = 2 * time.Second
)

// prober finds a spoke that is gone, which watches alone do not. It runs on a timer, since a goroutine
// for each spoke would keep a stack. It is safe for concurrent use.
type prober struct {
	silence, unproven time.Duration

	mu              sync.Mutex
	heard, accepted time.Time
	suspected       bool
	// timer is nil until the start.
	timer *time.Timer
}

// newProber is for a spoke that has just answered.
func newProber() *prober {
	now := time.Now()
	return &prober{
		silence: backoff.Jitter(maxSilence - probeTick), unproven: backoff.Jitter(maxUnproven - probeTick),
		heard: now, accepted: now,
	}
}

// noteEvent records that a watch has delivered something.
func (p *prober) noteEvent() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heard = time.Now()
}

// noteAccepted records that a request has succeeded.
func (p *prober) noteAccepted() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.accepted = time.Now()
	p.heard = p.accepted
}

// suspect asks for a probe at once, unless one is under way.
func (p *prober) suspect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.suspected = true; p.timer != nil && p.timer.Stop() {
		p.timer.Reset(0)
	}
}

// start probes until the context ends, or until a probe fails, which it tells.
func (p *prober) start(ctx context.Context, probe func(context.Context) error, fail func(error)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	timer := time.AfterFunc(0, func() {
		for ctx.Err() == nil && p.isDueElseWait() {
			if err := probe(ctx); err != nil {
				fail(err)
				return
			}
			p.noteProbed()
		}
	})
	p.timer = timer
	context.AfterFunc(ctx, func() { timer.Stop() })
}

// isDueElseWait sets the timer unless it is time for a probe.
func (p *prober) isDueElseWait() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	due := order.Earliest(p.heard.Add(p.silence), p.accepted.Add(p.unproven))
	if p.suspected || !time.Now().Before(due) {
		return true
	}
	p.timer.Reset(time.Until(due) + probeTick - due.Sub(due.Truncate(probeTick)))
	return false
}

// noteProbed also answers a suspicion that arose during the probe.
func (p *prober) noteProbed() {
	p.noteAccepted()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.suspected = false
}
