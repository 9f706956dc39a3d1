package pool

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // The image has no time zone files.

	"github.com/robfig/cron/v3"
)

// Annotations on a MachinePool that steer its rollouts.
const (
	AnnotationRolloutWindow = AnnotationPrefix + "rollout-window"
	AnnotationRolloutOrder  = AnnotationPrefix + "rollout-order"
	AnnotationFallbackTypes = AnnotationPrefix + "fallback-types"
)

// Annotations by which a rollout keeps its state on the spoke.
const (
	AnnotationRollout  = AnnotationPrefix + "rollout"
	AnnotationFallback = AnnotationPrefix + "fallback"
	// AnnotationScaleDownWas holds a set's own scale-down delay while a rollout has replaced that.
	AnnotationScaleDownWas = AnnotationPrefix + "scale-down-was"
	// AnnotationReleased holds a Machine's ReleaseRecord as JSON.
	AnnotationReleased = AnnotationPrefix + "released"
)

// Other records on a MachineSet.
const (
	// AnnotationRetried says up to when the set's failed Machines of an earlier template are deleted.
	AnnotationRetried = AnnotationPrefix + "retried"
	// AnnotationStray is on a set that has a pool's label, and that the pool has reported as not its own.
	AnnotationStray = AnnotationPrefix + "stray"
)

const maxFallbackTypes = 20

// ReleaseRecord is on a Machine that a rollout has taken out of its set, so that the set makes a replacement.
type ReleaseRecord struct {
	// Pool is a spec.name.
	Pool string    `json:"pool"`
	Set  string    `json:"set"`
	At   time.Time `json:"at"`
	// Replicas is what the set had then.
	Replicas int32 `json:"replicas"`
}

// ReleasedBy tells whether a rollout of that pool has taken the Machine out of its set.
func (m *Machine) ReleasedBy(pool string) bool {
	return m.Released != nil && m.Released.Pool == pool && m.Set == ""
}

// ReleasedFrom returns the Machines that are out of a set, in name order, without those being deleted.
func (s Snapshot) ReleasedFrom(set *MachineSet) []*Machine {
	return Select(s.Machines, func(m *Machine) bool { return m.ReleasedBy(set.Pool()) && m.Released.Set == set.Name && !m.Deleting })
}

// IsInterrupted tells whether the cloud is taking back the Machine's spot instance.
func (s Snapshot) IsInterrupted(m *Machine) bool {
	node := s.Nodes[m.Node]
	return node != nil && node.Terminating
}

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
	window, err := cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(strings.Join(fields, " "))
	if err != nil {
		return nil, err
	}
	if window.Next(time.Unix(0, 0).UTC()).IsZero() { // It looks five years ahead, which covers every date.
		return nil, errors.New("it matches no day")
	}
	return window, nil
}
