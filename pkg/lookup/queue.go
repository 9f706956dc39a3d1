package lookup

import (
	"slices"
	"time"

	"golang.org/x/time/rate"

	"poolkeeper.io/poolkeeper/pkg/util/backoff"
)

// A source gets promptBatches at once, and after that one every gatherInterval. So a fleet that shares
// a credential makes calls by the length of its start and not by its size, and a lone question never waits.
const (
	promptBatches  = 20
	gatherInterval = 2 * time.Second
	// quietTime ends a wait that gains nothing: a command asks no more until it has its answers.
	quietTime = 500 * time.Millisecond
)

// queue gathers the batches of one source that can be combined.
type queue[Q comparable] struct {
	pace *rate.Limiter
	// next is nil unless the batch is waiting for its time.
	next     *flight
	batch    []Q
	joinedAt time.Time
}

// send starts a flight, or merges it into one that waits. It is called with the cache locked.
func (c *Cache[Q, A]) send(source Source[Q, A], batch []Q, own *flight) {
	budget := held(c.budgets, source.Budget,
		func() *rate.Limiter { return rate.NewLimiter(c.options.PerSecond, c.options.Burst) })
	if source.Combines == nil || slices.ContainsFunc(batch, func(q Q) bool { return !source.Combines(q) }) {
		go c.fetch(source, budget, batch, own)
		return
	}
	waiting := held(c.queues, source.Key, func() *queue[Q] {
		return &queue[Q]{pace: rate.NewLimiter(rate.Every(gatherInterval), promptBatches)}
	})
	if waiting.next != nil {
		for _, q := range batch {
			c.entry(source.Key, q).flight = waiting.next
		}
		waiting.batch = append(waiting.batch, batch...)
		waiting.next.waiters = append(waiting.next.waiters, own.waiters...)
		waiting.joinedAt = time.Now()
		return
	}
	turn := waiting.pace.Reserve()
	if turn.Delay() == 0 {
		go c.fetch(source, budget, batch, own)
		return
	}
	waiting.next, waiting.batch, waiting.joinedAt = own, batch, time.Now()
	go func() { c.fetch(source, budget, c.gather(waiting, turn), own) }()
}

// gather takes the waiting batch when its turn comes, or when nothing has joined it for quietTime.
func (c *Cache[Q, A]) gather(waiting *queue[Q], turn *rate.Reservation) []Q {
	c.mu.Lock()
	defer c.mu.Unlock()
	// After Close, the fetch fails the batch.
	for c.life.Err() == nil {
		wait := min(turn.Delay(), quietTime-time.Since(waiting.joinedAt))
		if wait <= 0 {
			break
		}
		c.mu.Unlock()
		_ = backoff.Sleep(c.life, wait)
		c.mu.Lock()
	}
	turn.Cancel() // A turn that was not waited for would put off the next.
	batch := waiting.batch
	waiting.next, waiting.batch = nil, nil
	return batch
}
