package apply

import (
	"maps"
	"time"

	"github.com/cespare/xxhash/v2"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

const (
	// freeRepairs is how often a field gets the same value without a wait.
	freeRepairs   = 4
	maxRepairWait = 5 * time.Minute
	// quietPeriod is how long a field has to stay as it was written for its count to start again.
	quietPeriod = 2 * maxRepairWait
)

// repairs notices a fight: the same value written to the same field again and again, for an unchanged pool.
// It keeps only hashes, since a pool that rests has no pass in which to forget.
type repairs struct {
	generation int64
	fields     map[hash]repair
}

type hash = uint64

type repair struct {
	value hash
	count int
	// at is in nanoseconds since the epoch, and wait is how long after it the next is held.
	at   int64
	wait time.Duration
}

func (r repair) isQuiet(now time.Time) bool { return now.Sub(time.Unix(0, r.at)) > quietPeriod }

// writesOf lists the values that a change writes. Creating and deleting count as writing a field with no name.
func writesOf(change model.Change) map[hash]hash {
	edits := []model.Edit{{After: string(change.Verb)}}
	if change.Verb != model.Create && change.Verb != model.Delete {
		edits = change.Edits()
	}
	subject, writes := change.Subject(), map[hash]hash{}
	for _, edit := range edits {
		writes[xxhash.Sum64String(subject+" "+edit.Field)] = xxhash.Sum64String(edit.After)
	}
	return writes
}

// note records the changes that a pass has made.
func (r *repairs) note(changes []model.Change, p *hivev1.MachinePool, now time.Time) {
	if r.generation != p.Generation || r.fields == nil {
		*r = repairs{generation: p.Generation, fields: map[hash]repair{}}
	}
	for _, change := range changes {
		for field, value := range writesOf(change) {
			next := repair{value: value, count: 1, at: now.UnixNano()}
			if last := r.fields[field]; last.value == value && !last.isQuiet(now) {
				next.count = last.count + 1
			}
			if next.count >= freeRepairs {
				next.wait = backoff.Delay(next.count-freeRepairs+1, maxRepairWait)
			}
			r.fields[field] = next
		}
	}
	maps.DeleteFunc(r.fields, func(_ hash, last repair) bool { return last.isQuiet(now) })
}

// heldUntil is when a change may be made. One that writes anything new is never held.
func (r *repairs) heldUntil(change model.Change, p *hivev1.MachinePool) time.Time {
	var until time.Time
	if r.generation != p.Generation || len(r.fields) == 0 {
		return until
	}
	for field, value := range writesOf(change) {
		last := r.fields[field]
		if last.value != value || last.wait == 0 {
			return time.Time{}
		}
		until = order.Earliest(until, time.Unix(0, last.at).Add(last.wait))
	}
	return until
}

func fight(change model.Change) *problem.Problem {
	what := "undoing the pool's changes to"
	if change.Verb != model.Create && change.Verb != model.Delete {
		var fields []string
		for _, edit := range change.Edits() {
			fields = append(fields, edit.Field)
		}
		what = "changing " + phrase.List(fields) + " of"
	}
	return problem.New(model.SyncFailure(change.Object().Kind()), "Another writer keeps %s %s, so repairs back off.",
		what, change.Subject()).
		Fix("Stop that writer, or make the pool agree with it.")
}
