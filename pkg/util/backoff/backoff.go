// Package backoff spaces out attempts that keep failing.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

// Delay is the wait after the nth failure in a row: about a second after the first, doubling up to the limit.
func Delay(n int, limit time.Duration) time.Duration {
	return Jitter(min(time.Second<<min(max(n-1, 0), 20), limit))
}

// Jitter shortens a wait by up to a quarter, so that a fleet does not move in step.
// The clock's nanoseconds are its seed, so a run on a virtual clock repeats.
func Jitter(d time.Duration) time.Duration {
	seeded := rand.New(rand.NewPCG(uint64(time.Now().UnixNano()), uint64(d)))
	return d - time.Duration(seeded.Int64N(int64(d/4+1)))
}

// Sleep returns the context's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
