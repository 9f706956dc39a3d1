package spoke

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var errGone = errors.New("the spoke is gone")

// probeUntilFault returns what ended the probing.
func probeUntilFault(ctx context.Context, p *prober, probe func(context.Context) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	p.start(ctx, probe, fail)
	<-ctx.Done()
	return context.Cause(ctx)
}

// firstProbe does something every ten seconds of a simulated hour, and returns when the first probe came.
func firstProbe(t *testing.T, do func(*prober)) (after time.Duration, probed bool) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	p, began := newProber(), time.Now()
	go func() {
		for ticks := time.Tick(10 * time.Second); ; {
			select {
			case <-ticks:
				do(p)
			case <-ctx.Done():
				return
			}
		}
	}()
	err := probeUntilFault(ctx, p, func(context.Context) error { return errGone })
	return time.Since(began), errors.Is(err, errGone)
}

func TestASpokeIsProbedOnlyWhenNothingElseShowsThatItIsThere(t *testing.T) {
	for name, c := range map[string]struct {
		do               func(*prober)
		earliest, latest time.Duration
	}{
		"silence":           {func(*prober) {}, 20 * time.Second, 30 * time.Second},
		"events alone":      {(*prober).noteEvent, 3 * time.Minute, 5 * time.Minute},
		"a slow request":    {(*prober).suspect, 10 * time.Second, 10 * time.Second},
		"accepted requests": {do: (*prober).noteAccepted},
	} {
		synctest.Test(t, func(t *testing.T) {
			after, probed := firstProbe(t, c.do)
			if require.Equal(t, c.latest > 0, probed, name); probed {
				assert.GreaterOrEqual(t, after, c.earliest, name)
				assert.LessOrEqual(t, after, c.latest, name)
				assert.Zero(t, after%probeTick, "%s: timers fire together", name)
			}
		})
	}
}

func TestOneProbeAnswersEverySuspicionThatAroseBeforeItsAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
		defer cancel()
		p, probes := newProber(), new(atomic.Int32)
		p.suspect()
		err := probeUntilFault(ctx, p, func(context.Context) error {
			if probes.Add(1) == 1 {
				p.suspect()
			}
			return nil
		})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.EqualValues(t, 1, probes.Load())
	})
}
