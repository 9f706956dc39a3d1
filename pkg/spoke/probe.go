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

// prober finds a spoke that is gone, which watches alone do not. It is safe for concurrent use.
type prober struct {
	suspicion chan struct{}

	mu              sync.Mutex
	heard, accepted time.Time
}

// newProber is for a spoke that has just answered.
func newProber() *prober {
	now := time.Now()
	return &prober{suspicion: make(chan struct{}, 1), heard: now, accepted: now}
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

// suspect asks for a probe at once.
func (p *prober) suspect() {
	select {
	case p.suspicion <- struct{}{}:
	default:
	}
}

func (p *prober) due(silence, unproven time.Duration) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return order.Earliest(p.heard.Add(silence), p.accepted.Add(unproven))
}

// run probes until that fails or the context ends.
func (p *prober) run(ctx context.Context, probe func(context.Context) error) error {
	silence, unproven := backoff.Jitter(maxSilence-probeTick), backoff.Jitter(maxUnproven-probeTick)
	for {
		due := p.due(silence, unproven)
		if time.Now().Before(due) {
			toTick := probeTick - due.Sub(due.Truncate(probeTick))
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-time.After(time.Until(due) + toTick):
				continue
			case <-p.suspicion:
			}
		}
		if err := probe(ctx); err != nil {
			return err
		}
		p.noteAccepted()
		select {
		case <-p.suspicion: // It arose during the probe, which has answered it.
		default:
		}
	}
}
