package lookup

import (
	"time"

	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Freshness says which earlier answers will do for required questions, and at what age they are checked again.
type Freshness struct {
	NotBefore time.Time
	MaxAge    time.Duration
}

// Reader is one plan's view of a source. It gives the same answer each time, and notes what was lacking, for Questions.
// Without a required answer the plan is in doubt; without an advisory one, only what asked for it waits.
// It is not safe for concurrent use.
type Reader[Q comparable, A any] struct {
	cache  *Cache[Q, A]
	source Source[Q, A]
	fresh  Freshness
	now    time.Time
	// unusable is the result of every question when there is no cache.
	unusable error

	answers, advice map[Q]seen[A]

	required, advisory request[Q]
	denied             []Q
	failure            error
	awaitsAdvice       bool
}

type seen[A any] struct {
	Result[A]

	known bool
}

// Reader returns a view of what the source has said so far.
func (c *Cache[Q, A]) Reader(source Source[Q, A], fresh Freshness) *Reader[Q, A] {
	return &Reader[Q, A]{
		cache: c, source: source, fresh: fresh, now: time.Now(), answers: map[Q]seen[A]{}, advice: map[Q]seen[A]{},
	}
}

// Unusable returns a Reader for a source that cannot be asked at all, which counts as denying every question.
func Unusable[Q comparable, A any](why error) *Reader[Q, A] { return &Reader[Q, A]{unusable: why} }

func (r *Reader[Q, A]) look(memo map[Q]seen[A], q Q, answeredSince, failedSince time.Time) seen[A] {
	if r.cache == nil {
		return seen[A]{Result: Result[A]{Err: r.unusable}, known: true}
	}
	found, done := memo[q]
	if !done {
		found.Result, found.known = r.cache.known(r.source.Key, q, answeredSince, failedSince)
		memo[q] = found
	}
	return found
}

// Require returns an answer that the plan cannot do without.
func (r *Reader[Q, A]) Require(q Q) (answer A, answered bool) {
	found := r.look(r.answers, q, r.fresh.NotBefore, r.fresh.NotBefore)
	if found.known && found.Err == nil {
		r.required.Checked = append(r.required.Checked, q)
		return found.Answer, true
	}
	r.required.Needed = append(r.required.Needed, q)
	if r.failure == nil {
		r.failure = found.Err
	}
	return answer, false
}

// Recall returns the answer to something that the caller has on record, if a periodic check has brought one.
func (r *Reader[Q, A]) Recall(q Q) (answer A, answered bool) {
	r.required.Checked = append(r.required.Checked, q)
	found := r.look(r.answers, q, r.fresh.NotBefore, r.fresh.NotBefore)
	return found.Answer, found.known && found.Err == nil
}

// Incomplete tells whether a required answer is lacking.
func (r *Reader[Q, A]) Incomplete() bool { return len(r.required.Needed) > 0 }

// Failure is why a required answer is lacking. It is nil while the answers are merely on their way.
func (r *Reader[Q, A]) Failure() error { return r.failure }

// Outcome is what has become of an advisory question.
type Outcome int

// The outcomes. Failed is tried again with back-off, and Denied only seldom.
const (
	Pending Outcome = iota
	Answered
	Denied
	Failed
)

// Peek returns what is known of an advisory question, and never leads to a call.
// Advice is believed for twice as long as it takes to be asked for again, so that it never lapses while in use.
func (r *Reader[Q, A]) Peek(q Q) (Result[A], Outcome) {
	found := r.look(r.advice, q, r.now.Add(-2*recheckInterval),
		order.Latest(r.fresh.NotBefore, r.now.Add(-2*maxTroubleInterval)))
	switch {
	case !found.known:
		return found.Result, Pending
	case found.Err == nil:
		return found.Result, Answered
	case r.cache == nil, r.source.Denied != nil && r.source.Denied(found.Err):
		return found.Result, Denied
	}
	return found.Result, Failed
}

// Advise is Peek, and also has the question asked.
func (r *Reader[Q, A]) Advise(q Q) (Result[A], Outcome) {
	result, outcome := r.Peek(q)
	switch outcome {
	case Answered:
		r.advisory.Checked = append(r.advisory.Checked, q)
	case Denied:
		r.denied = append(r.denied, q)
	default:
		r.advisory.Needed = append(r.advisory.Needed, q)
		r.awaitsAdvice = r.awaitsAdvice || outcome == Pending
	}
	return result, outcome
}

// Questions returns what is lacking or due. Advisory questions go in batches of their own, so that they can fail alone.
func (r *Reader[Q, A]) Questions() Questions {
	if r.cache == nil {
		return Questions{}
	}
	cache, source := r.cache, r.source
	batchOf := func(wanted request[Q], fresh Freshness) func(func()) time.Time {
		wanted.Freshness = fresh
		return func(wake func()) time.Time { return cache.ask(source, wanted, wake) }
	}
	oldestAdvice := r.now.Add(-2 * recheckInterval)
	return Questions{AwaitsAdvice: r.awaitsAdvice, asks: []func(func()) time.Time{
		batchOf(r.required, r.fresh),
		batchOf(r.advisory, Freshness{NotBefore: oldestAdvice, MaxAge: recheckInterval}),
		batchOf(request[Q]{Checked: r.denied}, Freshness{NotBefore: oldestAdvice, MaxAge: maxTroubleInterval}),
	}}
}
