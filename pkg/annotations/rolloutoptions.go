package annotations

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // The image has no time zone files.

	"github.com/robfig/cron/v3"
)

const maxFallbackTypes = 20

// SurgeLimit is how many extra Machines a rollout may have, as a number or in percent. The zero value pauses it.
type SurgeLimit struct{ Count, Percent int32 }

// ReadSurge reads the value of MaxSurge. It returns nil for a bad one.
func ReadSurge(value string) *SurgeLimit {
	number, percent := strings.CutSuffix(value, "%")
	switch surge, err := strconv.ParseInt(number, 10, 32); {
	case err != nil, surge < 0, surge > MaxReplicas:
		return nil
	case percent:
		return &SurgeLimit{Percent: int32(surge)}
	default:
		return &SurgeLimit{Count: int32(surge)}
	}
}

// Of applies the surge to a pool's size, and rounds up.
func (s SurgeLimit) Of(size int32) int32 {
	return s.Count + int32((int64(size)*int64(s.Percent)+99)/100)
}

// Pauses is false for nil.
func (s *SurgeLimit) Pauses() bool { return s != nil && *s == SurgeLimit{} }

// Window holds the minutes in which a step may begin. The zero value holds all.
type Window struct{ schedule cron.Schedule }

// At tells whether the window is open, and the earliest time at which that can change, or zero.
func (w Window) At(now time.Time) (open bool, changes time.Time) {
	if w.schedule == nil {
		return true, time.Time{}
	}
	minute := now.UTC().Truncate(time.Minute)
	next := w.schedule.Next(minute.Add(-time.Second))
	if next.Equal(minute) {
		return true, minute.Add(time.Minute)
	}
	return false, next
}

func parseWindow(value string) (cron.Schedule, error) {
	fields := strings.Fields(value)
	if len(fields) < 5 { // The parser panics on a time zone with nothing after it.
		return nil, fmt.Errorf("it has %d fields", len(fields))
	}
	window, err := cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).
		Parse(strings.Join(fields, " "))
	if err != nil {
		return nil, err
	}
	if window.Next(time.Unix(0, 0).UTC()).IsZero() { // It looks five years ahead, which covers every date.
		return nil, errors.New("it matches no day")
	}
	return window, nil
}

// MayReplace tells whether the pool itself asks for Machines to be replaced.
func (o Options) MayReplace() bool {
	return o.MaxSurge != nil || ((!o.ReplaceBefore.IsZero() || o.MaxAge > 0) && !o.NeverReplaces)
}

// Requests tells whether ReplaceBefore asks by now for a Machine of that time to be replaced.
func (o Options) Requests(created, now time.Time) bool {
	return created.Before(o.ReplaceBefore) && !now.Before(o.ReplaceBefore)
}

// readAge returns 0 for a bad value.
func readAge(value string) time.Duration {
	if number, inDays := strings.CutSuffix(value, "d"); inDays {
		days, err := strconv.ParseUint(number, 10, 16)
		if err != nil {
			return 0
		}
		return time.Duration(days) * 24 * time.Hour
	}
	age, _ := time.ParseDuration(value)
	return max(0, age)
}
