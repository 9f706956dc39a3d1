package lookup

import (
	"slices"
	"time"

	"poolkeeper.io/poolkeeper/pkg/util/backoff"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const (
	// recheckInterval is about how often an answer that is relied on is asked for again.
	recheckInterval = time.Hour
	// While an answer or a denial is in the way, it is asked for more often, so that its cure is noticed.
	minTroubleInterval, maxTroubleInterval = 5 * time.Second, 5 * time.Minute
	// sharedAnswer lets callers that arrive together use each other's look-ups.
	sharedAnswer = time.Second
	// sharedAtStart does the same for those that were waiting, which a large fleet's start takes in any order.
	sharedAtStart = 5 * time.Minute
)

// Schedule decides how fresh one caller's answers have to be. The zero value is that after a restart.
type Schedule struct {
	fixed        bool
	subject      []string
	notBefore    time.Time
	interval     time.Duration
	troubleSince time.Time
}

// OneOff returns the schedule of a command, which takes any answer of the last minute.
func OneOff(now time.Time) *Schedule {
	return &Schedule{fixed: true, notBefore: now.Add(-time.Minute), interval: recheckInterval}
}

// Freshness asks for new answers only when the caller is new or its subject has changed.
func (s *Schedule) Freshness(subject []string, created, now time.Time) Freshness {
	first := s.notBefore.IsZero()
	if !s.fixed && (first || !slices.Equal(subject, s.subject)) {
		*s = Schedule{subject: subject, notBefore: now.Add(-sharedAnswer), interval: backoff.Jitter(recheckInterval)}
		if first {
			s.notBefore = order.Earliest(s.notBefore, order.Latest(created, now.Add(-sharedAtStart)))
		}
	}
	fresh := Freshness{NotBefore: s.notBefore, MaxAge: s.interval}
	if !s.troubleSince.IsZero() {
		fresh.MaxAge = min(max(now.Sub(s.troubleSince)/4, minTroubleInterval), maxTroubleInterval)
	}
	return fresh
}

// NoteTrouble records whether an answer is in the caller's way, and tells whether that has just begun.
func (s *Schedule) NoteTrouble(troubled bool, now time.Time) (began bool) {
	began = troubled && s.troubleSince.IsZero()
	if began {
		s.troubleSince = now
	} else if !troubled {
		s.troubleSince = time.Time{}
	}
	return began
}
