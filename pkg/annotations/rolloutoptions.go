package annotations

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const maxFallbackTypes = 20

// RollsOut tells whether the pool has a max-surge, even one of 0.
func (o Options) RollsOut() bool { return o.MaxSurge > 0 || o.surgePercent > 0 || o.RolloutPaused }

// Surge is how many extra Machines a pool of that size may have.
func (o Options) Surge(size int32) int32 {
	return o.MaxSurge + int32((int64(size)*int64(o.surgePercent)+99)/100)
}

// Window tells whether a step may begin now, and the earliest time at which that can change, or zero.
func (o Options) Window(now time.Time) (open bool, changes time.Time) {
	if o.window == nil {
		return true, time.Time{}
	}
	minute := now.UTC().Truncate(time.Minute)
	next := o.window.Next(minute.Add(-time.Second))
	if next.Equal(minute) {
		return true, minute.Add(time.Minute)
	}
	return false, next
}

func (o *Options) readSurge(value string) bool {
	number, percent := strings.CutSuffix(value, "%")
	surge, err := strconv.ParseInt(number, 10, 32)
	if err != nil || surge < 0 || surge > MaxReplicas {
		return false
	}
	o.RolloutPaused = surge == 0
	if percent {
		o.surgePercent = int32(surge)
	} else {
		o.MaxSurge = int32(surge)
	}
	return true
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
