package operator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"poolkeeper.io/poolkeeper/pkg/settings"
)

// quietPeriod is how long a wait passes for normal, and then how often it is warned of.
const quietPeriod = time.Minute

// readiness tells /readyz, the metrics and the log what the process waits for.
type readiness struct {
	gauge *prometheus.GaugeVec

	mu      sync.Mutex
	awaited []settings.Awaited
	// since is when this wait began, and logged when it was last mentioned. Both are zero outside a wait.
	since, logged time.Time
}

func newReadiness(gauge *prometheus.GaugeVec, pending []settings.Awaited) *readiness {
	r := &readiness{gauge: gauge}
	r.set(append(pending, settings.Awaited{What: awaitedAPIServer, Detail: "the API server has not answered yet"}))
	return r
}

func (r *readiness) ready(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.awaited) > 0 {
		logger(ctx).Info("Ready")
	}
	r.set(nil)
	r.since, r.logged = time.Time{}, time.Time{}
}

// await records a poll's result. A change is logged at once, and a long wait becomes a warning.
func (r *readiness) await(ctx context.Context, awaited []settings.Awaited) {
	if len(awaited) == 0 || ctx.Err() != nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()

	now := time.Now()
	if r.since.IsZero() {
		r.since = now
	}
	// Details are not compared: an error from AWS has a new request ID every time.
	same := slices.EqualFunc(r.awaited, awaited, func(a, b settings.Awaited) bool { return a.What == b.What })
	r.set(awaited)
	if same && now.Sub(r.logged) < quietPeriod {
		return
	}
	level, waited := slog.LevelInfo, now.Sub(r.since)
	if waited >= quietPeriod {
		level = slog.LevelWarn
	}
	logger(ctx).Log(ctx, level, "Waiting", "for", describe(awaited), "waited", waited.Round(time.Second).String())
	r.logged = now
}

// set changes only the series that differ, so that a scrape never sees a gap in a wait.
func (r *readiness) set(awaited []settings.Awaited) {
	for _, old := range r.awaited {
		if !slices.ContainsFunc(awaited, func(a settings.Awaited) bool { return a.What == old.What }) {
			r.gauge.DeleteLabelValues(old.What)
		}
	}
	for _, a := range awaited {
		r.gauge.WithLabelValues(a.What).Set(1)
	}
	r.awaited = awaited
}

// check has a line for each thing that is awaited.
func (r *readiness) check() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	lines := make([]error, len(r.awaited))
	for i, a := range r.awaited {
		lines[i] = fmt.Errorf("waiting (%s): %s", a.What, a.Detail)
	}
	return errors.Join(lines...)
}

func describe(awaited []settings.Awaited) string {
	details := make([]string, len(awaited))
	for i, a := range awaited {
		details[i] = a.Detail
	}
	return strings.Join(details, "; ")
}
