package outbox_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/util/activity"
	"poolkeeper.io/poolkeeper/pkg/util/outbox"
)

// server takes every event but those whose note is "refuse" or "hang".
type server struct {
	client.Client

	notes chan string
}

func (s server) Create(ctx context.Context, object client.Object, _ ...client.CreateOption) error {
	switch note := object.(*eventsv1.Event).Note; note {
	case "refuse":
		return errors.New("refused")
	case "hang":
		<-ctx.Done()
		return ctx.Err()
	default:
		s.notes <- note
		return nil
	}
}

// bench is an Outbox with all that is around it.
type bench struct {
	*outbox.Outbox

	passes  activity.Passes
	dropped prometheus.Counter
	arrived chan string
}

func newBench(t *testing.T, backlog int) *bench {
	b := &bench{dropped: prometheus.NewCounter(prometheus.CounterOpts{Name: "dropped_total"}),
		arrived: make(chan string, backlog)}
	var err error
	b.Outbox, err = outbox.New(
		outbox.Options{Client: server{notes: b.arrived}, Backlog: backlog, Passes: &b.passes, Dropped: b.dropped})
	require.NoError(t, err)
	return b
}

func (b *bench) start(t *testing.T) {
	go func() { assert.NoError(t, b.Start(t.Context())) }()
}

func (b *bench) event(note string) *eventsv1.Event {
	return b.Event(corev1.ObjectReference{Name: "worker"}, corev1.EventTypeNormal, "Updated", "Sync", note)
}

func (b *bench) post(notes ...string) {
	for _, note := range notes {
		b.Post(b.event(note))
	}
}

func TestEventsGiveWayForAtMostTenSecondsTogether(t *testing.T) {
	for pass, want := range map[time.Duration]time.Duration{
		0: 0, 2 * time.Second: 2 * time.Second, time.Hour: 10 * time.Second,
	} {
		synctest.Test(t, func(t *testing.T) {
			b, start := newBench(t, 2), time.Now()
			defer time.AfterFunc(pass, b.passes.Begin()).Stop()
			b.post("first", "second")
			b.start(t)

			for _, note := range []string{"first", "second"} {
				assert.Equal(t, note, <-b.arrived)
				assert.Equal(t, want, time.Since(start), "behind a pass of %s", pass)
			}
		})
	}
}

func TestEventsLeaveAtTwentyASecondAfterABurstAndWithinTwoMinutes(t *testing.T) {
	for count, seconds := range map[int]float64{60: 2, 6000: 120} {
		synctest.Test(t, func(t *testing.T) {
			b, start := newBench(t, count), time.Now()
			for range count {
				b.post("note")
			}
			b.start(t)

			for range count {
				<-b.arrived
			}
			assert.InEpsilon(t, seconds, time.Since(start).Seconds(), 0.005)
		})
	}
}

func TestLostEventsAreCountedAndHoldUpNoOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, 3)
		b.post("refuse", "hang", "fits", "overflows")
		assert.Equal(t, 1.0, testutil.ToFloat64(b.dropped))
		b.start(t)

		assert.Equal(t, "fits", <-b.arrived)
		synctest.Wait()
		assert.Empty(t, b.arrived)
		assert.Equal(t, 3.0, testutil.ToFloat64(b.dropped))
	})
}

func TestANoteIsCutToWholeCharactersWithinTheLimit(t *testing.T) {
	b, start := newBench(t, 0), strings.Repeat("x", 1022)
	for end, want := range map[string]string{"ab": "ab", "abc": "ab", "éa": "é", "aé": "a", "€": ""} {
		assert.Equal(t, start+want, b.event(start+end).Note, end)
	}
}
