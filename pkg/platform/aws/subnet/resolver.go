package subnet

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
	"k8s.io/utils/lru"

	"poolkeeper.io/poolkeeper/pkg/internal/backoff"
	"poolkeeper.io/poolkeeper/pkg/internal/order"
)

const (
	maxAnswers = 50_000
	maxBudgets = 10_000

	// Half of what EC2 allows an account in a region, which the clusters' own controllers draw on too.
	budgetPerSecond = 10
	budgetBurst     = 50

	batchTimeout = 2 * time.Minute
	maxRetryWait = time.Minute
)

// Resolver asks EC2 and remembers the answers. It is safe for concurrent use.
type Resolver struct {
	calls, lookups *prometheus.CounterVec

	mu      sync.Mutex // never held during a call
	entries *lru.Cache // key to *entry
	budgets *lru.Cache // Account.Budget to *rate.Limiter
}

type key struct {
	account  string
	question Question
}

// entry is all that is known of one question. A failure does not displace an earlier answer.
type entry struct {
	answer     Answer
	answeredAt time.Time

	err               error
	failures          int
	failedAt, retryAt time.Time

	flight *flight
}

// flight is a batch of questions that is being asked.
type flight struct{ waiters []func() }

// NewResolver returns an empty Resolver. The registerer may be nil.
func NewResolver(registerer prometheus.Registerer) *Resolver {
	metrics := promauto.With(registerer)
	return &Resolver{
		calls: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "poolkeeper_ec2_calls_total", Help: "Calls to EC2.",
		}, []string{"action", "result"}),
		lookups: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "poolkeeper_ec2_cache_lookups_total", Help: "Questions for EC2 that the cache could answer, or had to send.",
		}, []string{"result"}),
		entries: lru.New(maxAnswers),
		budgets: lru.New(maxBudgets),
	}
}

func (r *Resolver) entry(account Account, q Question) *entry {
	k := key{account.Key, q}
	if found, ok := r.entries.Get(k); ok {
		return found.(*entry)
	}
	e := &entry{}
	r.entries.Add(k, e)
	return e
}

func (e *entry) answeredSince(notBefore time.Time) bool {
	return !e.answeredAt.IsZero() && !e.answeredAt.Before(notBefore)
}

// Known returns the answer if there is one from notBefore or later, and else the last failure to get one.
// An earlier failure counts only until it may be retried.
func (r *Resolver) Known(account Account, q Question, notBefore time.Time) (Answer, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entry(account, q)
	if e.answeredSince(notBefore) {
		r.lookups.WithLabelValues("hit").Inc()
		return e.answer, true
	}
	if e.err == nil || (e.failedAt.Before(notBefore) && !time.Now().Before(e.retryAt)) {
		return Answer{}, false
	}
	return Answer{Err: e.err}, true
}

// Request is what one caller wants to know.
type Request struct {
	// Needed questions are asked unless they have an answer from NotBefore or later.
	Needed []Question
	// Checked questions are asked once MaxAge has passed since NotBefore and since they were last tried.
	Checked   []Question
	NotBefore time.Time
	MaxAge    time.Duration
	// Wake is called, on another goroutine, when an attempt at any of the questions has ended.
	Wake func()
}

// Ask starts the look-ups that are due, bar those that are under way or backing off, and does not wait for them.
// It returns when the next falls due, or the zero time. The context has to outlive the look-ups.
func (r *Resolver) Ask(ctx context.Context, account Account, request Request) (next time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now, own := time.Now(), &flight{}
	var batch []Question
	joined := map[*flight]bool{}
	consider := func(q Question, e *entry, due time.Time) {
		switch {
		case due.After(now):
			next = order.Earliest(next, due)
			return
		case e.flight == nil:
			e.flight, batch = own, append(batch, q)
		}
		if !joined[e.flight] {
			joined[e.flight] = true
			e.flight.waiters = append(e.flight.waiters, request.Wake)
		}
	}

	for _, q := range request.Needed {
		if e := r.entry(account, q); e.answeredSince(request.NotBefore) {
			next = now // The answer came after the caller looked.
		} else {
			consider(q, e, e.retryAt)
		}
	}
	for _, q := range request.Checked {
		e := r.entry(account, q)
		consider(q, e, order.Latest(e.retryAt, order.Latest(request.NotBefore, e.answeredAt, e.failedAt).Add(request.MaxAge)))
	}
	if len(batch) > 0 {
		r.lookups.WithLabelValues("miss").Add(float64(len(batch)))
		go r.fly(ctx, account, r.budget(account), batch, own)
	}
	return next
}

func (r *Resolver) budget(account Account) *rate.Limiter {
	if found, ok := r.budgets.Get(account.Budget); ok {
		return found.(*rate.Limiter)
	}
	budget := rate.NewLimiter(budgetPerSecond, budgetBurst)
	r.budgets.Add(account.Budget, budget)
	return budget
}

func (r *Resolver) fly(ctx context.Context, account Account, budget *rate.Limiter, batch []Question, own *flight) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	c := caller{budget: budget, calls: r.calls, answers: map[Question]Answer{}}
	var err error
	if c.client, err = account.Connect(ctx); err == nil {
		err = c.answer(ctx, batch)
	}
	for _, wake := range r.land(account, batch, own, c.answers, err) {
		wake()
	}
}

func (r *Resolver) land(account Account, batch []Question, own *flight, answers map[Question]Answer, err error) (waiters []func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	for q, answer := range answers {
		e := r.entry(account, q)
		*e = entry{answer: answer, answeredAt: now, flight: e.flight}
	}
	var retryAt time.Time // One for the batch, so that it is retried as a batch.
	for _, q := range batch {
		e := r.entry(account, q)
		e.flight = nil
		if _, answered := answers[q]; answered {
			continue
		}
		e.failures++
		if retryAt.IsZero() {
			retryAt = now.Add(backoff.Delay(e.failures, maxRetryWait))
		}
		e.err, e.failedAt, e.retryAt = err, now, retryAt
	}
	return own.waiters
}
