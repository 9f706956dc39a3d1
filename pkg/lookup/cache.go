// Package lookup asks a slow source, such as a cloud, in the background, so that no caller waits for it.
// It caches answers, sends each question once however many want it, and keeps to a budget.
package lookup

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/utils/lru"

	"poolkeeper.io/poolkeeper/pkg/util/backoff"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const (
	maxAnswers = 100_000
	maxBudgets = 10_000

	batchTimeout = 2 * time.Minute
	maxRetryWait = time.Minute
)

// Result is an answer, or why there is none.
type Result[A any] struct {
	Answer A
	Err    error
}

// Source is one party that can be asked.
type Source[Q comparable, A any] struct {
	// Key is equal for the sources that give the same answers, and Budget for those that share a rate limit.
	Key, Budget string
	// Fetch answers a batch, and may answer more than was asked. It waits for the budget before each call.
	Fetch func(ctx context.Context, budget *rate.Limiter, batch []Q) map[Q]Result[A]
	// Combines, if set, tells the questions that cost little more together than alone.
	// While the source is busy, batches of only those are gathered into one.
	Combines func(Q) bool
	// Denied, if set, tells the failures that asking again at once would not cure.
	Denied func(error) bool
}

// Options is the budget of each source, and a hook for metrics.
type Options struct {
	PerSecond rate.Limit
	Burst     int
	// Count, if set, is told how many questions the cache answered, or had to send.
	Count func(hit bool, questions int)
}

// Cache holds what its sources have said. It is safe for concurrent use.
type Cache[Q comparable, A any] struct {
	options Options
	// life is the look-ups' own context: they serve every caller, so none may cancel them.
	life context.Context
	end  context.CancelFunc

	mu      sync.Mutex // never held during a call
	entries *lru.Cache // key to *entry
	budgets *lru.Cache // Source.Budget to *rate.Limiter
	queues  *lru.Cache // Source.Key to *queue
}

type key[Q comparable] struct {
	source   string
	question Q
}

// entry is all that is known of one question. A failure does not displace an earlier answer.
type entry[A any] struct {
	answer     A
	answeredAt time.Time

	err               error
	failures          int
	failedAt, retryAt time.Time

	flight *flight
}

// flight is a batch of questions that is being asked.
type flight struct{ waiters []func() }

// New returns an empty Cache.
func New[Q comparable, A any](options Options) *Cache[Q, A] {
	if options.Count == nil {
		options.Count = func(bool, int) {}
	}
	life, end := context.WithCancel(context.Background())
	return &Cache[Q, A]{options: options, life: life, end: end, entries: lru.New(maxAnswers),
		budgets: lru.New(maxBudgets), queues: lru.New(maxBudgets)}
}

// Close ends the look-ups that are under way, and fails any later ones.
func (c *Cache[Q, A]) Close() { c.end() }

func (c *Cache[Q, A]) entry(source string, q Q) *entry[A] {
	return held(c.entries, key[Q]{source, q}, func() *entry[A] { return &entry[A]{} })
}

// held returns what a cache has under the key, which it is given if it has nothing.
func held[V any](cache *lru.Cache, key lru.Key, create func() *V) *V {
	if found, ok := cache.Get(key); ok {
		return found.(*V)
	}
	value := create()
	cache.Add(key, value)
	return value
}

func (e *entry[A]) answeredSince(notBefore time.Time) bool {
	return !e.answeredAt.IsZero() && !e.answeredAt.Before(notBefore)
}

// known returns the answer if it is from answeredSince or later, and else the last failure to get one.
// A failure from before failedSince counts only until it may be retried.
func (c *Cache[Q, A]) known(source string, q Q, answeredSince, failedSince time.Time) (Result[A], bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entry(source, q)
	if e.answeredSince(answeredSince) {
		c.options.Count(true, 1)
		return Result[A]{Answer: e.answer}, true
	}
	if e.err == nil || (e.failedAt.Before(failedSince) && !time.Now().Before(e.retryAt)) {
		return Result[A]{}, false
	}
	return Result[A]{Err: e.err}, true
}

// request is what one caller wants to know.
type request[Q comparable] struct {
	// Needed questions are asked unless they have an answer from NotBefore or later.
	Needed []Q
	// Checked questions are asked once MaxAge has passed since NotBefore and since they were last tried.
	Checked []Q
	Freshness
}

// ask sends the questions that are due as one batch, bar those that are under way or backing off, and does not wait.
// It returns when the next falls due, or the zero time.
func (c *Cache[Q, A]) ask(source Source[Q, A], wanted request[Q], wake func()) (next time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now, own := time.Now(), &flight{}
	var batch []Q
	joined := map[*flight]bool{}
	consider := func(q Q, e *entry[A], due time.Time) {
		switch {
		case due.After(now):
			next = order.Earliest(next, due)
			return
		case e.flight == nil:
			e.flight, batch = own, append(batch, q)
		}
		if !joined[e.flight] {
			joined[e.flight] = true
			e.flight.waiters = append(e.flight.waiters, wake)
		}
	}

	for _, q := range wanted.Needed {
		if e := c.entry(source.Key, q); e.answeredSince(wanted.NotBefore) {
			next = now // The answer came after the caller looked.
		} else {
			consider(q, e, e.retryAt)
		}
	}
	for _, q := range wanted.Checked {
		e := c.entry(source.Key, q)
		consider(q, e,
			order.Latest(e.retryAt, order.Latest(wanted.NotBefore, e.answeredAt, e.failedAt).Add(wanted.MaxAge)))
	}
	if len(batch) > 0 {
		c.options.Count(false, len(batch))
		c.send(source, batch, own)
	}
	return next
}

func (c *Cache[Q, A]) fetch(source Source[Q, A], budget *rate.Limiter, batch []Q, own *flight) {
	ctx, cancel := context.WithTimeout(c.life, batchTimeout)
	defer cancel()
	for _, wake := range c.store(source.Key, batch, own, source.Fetch(ctx, budget, batch)) {
		wake()
	}
}

// errUnanswered keeps a question that a source overlooked from being taken for an empty answer.
var errUnanswered = errors.New("the look-up gave no answer")

func (c *Cache[Q, A]) store(source string, batch []Q, own *flight, results map[Q]Result[A]) (waiters []func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for q, result := range results {
		if result.Err == nil {
			e := c.entry(source, q)
			*e = entry[A]{answer: result.Answer, answeredAt: now, flight: e.flight}
		}
	}
	var retryAt time.Time // One for the batch, so that it is retried as a batch.
	for _, q := range batch {
		e := c.entry(source, q)
		e.flight = nil
		result, present := results[q]
		if !present {
			result.Err = errUnanswered
		} else if result.Err == nil {
			continue
		}
		e.failures++
		if retryAt.IsZero() {
			retryAt = now.Add(backoff.Delay(e.failures, maxRetryWait))
		}
		e.err, e.failedAt, e.retryAt = result.Err, now, retryAt
	}
	return own.waiters
}
