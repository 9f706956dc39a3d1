package activity_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/util/activity"
)

// overlapping has one pass under way for the next two seconds, and another from the first second to the third.
func overlapping(t *testing.T) *activity.Passes {
	passes, ended := &activity.Passes{}, make(chan struct{})
	time.AfterFunc(2*time.Second, passes.Begin())
	time.AfterFunc(time.Second, func() {
		defer close(ended)
		defer passes.Begin()()
		time.Sleep(2 * time.Second)
	})
	t.Cleanup(func() { <-ended })
	return passes
}

func TestOutlastIgnoresLaterPasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		assert.NoError(t, overlapping(t).Outlast(t.Context()))
		assert.Equal(t, 2*time.Second, time.Since(start))
	})
}

func TestOutlastEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorIs(t, overlapping(t).Outlast(ctx), context.DeadlineExceeded)
	})
}

func TestYieldWaitsForLaterPassesTooWithinItsPatience(t *testing.T) {
	for patience, want := range map[time.Duration]time.Duration{
		time.Minute: 3 * time.Second, 2500 * time.Millisecond: 2500 * time.Millisecond, -time.Second: 0,
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			overlapping(t).Yield(t.Context(), patience)
			assert.Equal(t, want, time.Since(start), "with a patience of %s", patience)
		})
	}
}

func TestNothingWaitsWithoutAPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var passes activity.Passes
		start := time.Now()
		passes.Yield(t.Context(), time.Minute)
		assert.NoError(t, passes.Outlast(t.Context()))
		assert.Zero(t, time.Since(start))
	})
}
