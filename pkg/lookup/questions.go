package lookup

import (
	"context"
	"time"

	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Questions is what a plan needs to know. Nothing is sent until its caller asks.
type Questions struct {
	// AwaitsAdvice is true while an advisory question has neither an answer nor a failure.
	AwaitsAdvice bool

	// asks has one for each batch. It returns when the next of its questions falls due.
	asks []func(wake func()) time.Time
}

// Readers are one plan's views of its sources.
type Readers []interface{ Questions() Questions }

// Questions returns those of all the sources.
func (readers Readers) Questions() (all Questions) {
	for _, reader := range readers {
		some := reader.Questions()
		all.AwaitsAdvice = all.AwaitsAdvice || some.AwaitsAdvice
		all.asks = append(all.asks, some.asks...)
	}
	return all
}

// Ask starts the look-ups that are due, and does not wait. Wake is called, on another goroutine, when one has ended.
// It returns when to plan again without being woken, or the zero time.
func (q Questions) Ask(wake func()) (next time.Time) {
	for _, ask := range q.asks {
		next = order.Earliest(next, ask(wake))
	}
	return next
}

// Await asks, and waits until it is worth planning again. The error is the context's.
func (q Questions) Await(ctx context.Context) error {
	waiting, wake := context.WithCancel(ctx)
	defer wake()
	if next := q.Ask(wake); !next.IsZero() {
		defer time.AfterFunc(time.Until(next), wake).Stop()
	}
	<-waiting.Done()
	return ctx.Err()
}
