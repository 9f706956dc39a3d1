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

	batches []batch
}

// Readers are one plan's views of its sources.
type Readers []interface{ Questions() Questions }

// Questions returns those of all the sources.
func (readers Readers) Questions() (all Questions) {
	for _, reader := range readers {
		some := reader.Questions()
		all.AwaitsAdvice = all.AwaitsAdvice || some.AwaitsAdvice
		all.batches = append(all.batches, some.batches...)
	}
	return all
}

type batch interface{ ask(wake func()) time.Time }

type sourceBatch[Q comparable, A any] struct {
	cache  *Cache[Q, A]
	source Source[Q, A]
	wanted request[Q]
}

func (b sourceBatch[Q, A]) ask(wake func()) time.Time { return b.cache.ask(b.source, b.wanted, wake) }

// Ask starts the look-ups that are due, and does not wait. Wake is called, on another goroutine, when one has ended.
// It returns when to plan again without being woken, or the zero time.
func (q Questions) Ask(wake func()) (next time.Time) {
	for _, each := range q.batches {
		next = order.Earliest(next, each.ask(wake))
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
