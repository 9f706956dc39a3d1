package reconcile

import (
	"context"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke"
)

const (
	// backgroundWait is how long one pass waits for its background writes, all together.
	backgroundWait = 500 * time.Millisecond
	// backgroundReportWait is how long the status waits for them.
	backgroundReportWait = 5 * time.Second
)

// isBackground tells whether a write may outlast its pass. Only those to sets may not,
// so a slow webhook on any other kind holds up no scaling.
func isBackground(change model.Change) bool { return change.Object().Kind() != model.KindMachineSet }

// backgroundWrites are those that have outlasted their pass. None is queued:
// one that a pass cannot begin is left to a later plan, so no write rests on an old one.
type backgroundWrites struct {
	// inFlight is keyed by subject.
	inFlight map[string]*backgroundWrite
	// unfinishedSince is when a pass first left some undone, or zero.
	unfinishedSince time.Time
}

type backgroundWrite struct {
	// result is nil until the write has ended. That wakes the pool if the pass has stopped waiting.
	result   atomic.Pointer[result]
	detached atomic.Bool
}

// backgroundBatch is one pass's share of those writes.
type backgroundBatch struct {
	pass   *pass
	writer spoke.Writer
	// ended holds the writes of earlier passes that have ended since the last one.
	ended    map[string]*backgroundWrite
	deadline time.Time
}

// resumeBackgroundWrites takes note of the writes that have ended between passes.
func (p *pass) resumeBackgroundWrites(ctx context.Context, writer spoke.Writer) *backgroundBatch {
	b := &backgroundBatch{pass: p, writer: writer, ended: map[string]*backgroundWrite{}}
	var made []model.Change
	for subject, w := range p.memory.backgroundWrites.inFlight {
		if r := w.result.Load(); r != nil {
			b.ended[subject] = w
			delete(p.memory.backgroundWrites.inFlight, subject)
			if r.made != nil {
				made = append(made, *r.made)
			}
		}
	}
	// They are not in this pass's outcome, since its snapshot may be newer than they are.
	if len(made) > 0 {
		p.announceChanges(ctx, made)
		p.memory.repairs.note(made, p.pool, time.Now())
		p.noteWrite()
	}
	return b
}

// write fills in the results of those changes, given by index, that end before the pass's deadline.
func (b *backgroundBatch) write(ctx context.Context, changes []model.Change, indexes []int, results []result) {
	if len(indexes) == 0 {
		return
	}
	state := &b.pass.memory.backgroundWrites
	if state.inFlight == nil {
		state.inFlight = map[string]*backgroundWrite{}
	}
	if b.deadline.IsZero() {
		b.deadline = time.Now().Add(backgroundWait)
	}
	queue := b.unsent(changes, indexes, results)
	ours, ended := map[int]*backgroundWrite{}, make(chan int, len(queue))
	collect := func(i int) {
		results[i] = *ours[i].result.Load()
		delete(ours, i)
		delete(state.inFlight, changes[i].Subject())
	}
	timeout := time.NewTimer(time.Until(b.deadline))
	defer timeout.Stop()
	for waiting := true; waiting; {
		for ; len(queue) > 0 && len(state.inFlight) < parallelWrites; queue = queue[1:] {
			i := queue[0]
			ours[i] = b.begin(ctx, changes[i], func() { ended <- i })
		}
		if len(ours) == 0 {
			return // Any that are left wait for an earlier pass's writes, whose end wakes the pool.
		}
		select {
		case i := <-ended:
			collect(i)
		case <-timeout.C:
			waiting = false
		}
	}
	for _, w := range ours {
		w.detached.Store(true)
		if w.result.Load() != nil {
			b.pass.dueIn(0)
		}
	}
}

// unsent returns the changes for which no earlier pass's write stands, and fills in the failures of those that do.
func (b *backgroundBatch) unsent(changes []model.Change, indexes []int, results []result) (unsent []int) {
	for _, i := range indexes {
		switch subject := changes[i].Subject(); {
		case b.pass.memory.backgroundWrites.inFlight[subject] != nil:
		case b.ended[subject] == nil:
			unsent = append(unsent, i)
		default:
			// After a success, the snapshot is older than the write or the plan wants something else by now.
			results[i].err = b.ended[subject].result.Load().err
			if results[i].err == nil {
				delete(b.pass.memory.retries, subject)
				b.pass.dueIn(0)
			}
		}
	}
	return unsent
}

func (b *backgroundBatch) begin(ctx context.Context, change model.Change, ended func()) *backgroundWrite {
	w, writer := &backgroundWrite{}, b.writer
	wake, key := b.pass.Wake, client.ObjectKeyFromObject(b.pass.pool)
	b.pass.memory.backgroundWrites.inFlight[change.Subject()] = w
	go func() {
		w.result.Store(new(write(ctx, writer, change)))
		ended()
		if w.detached.Load() && wake != nil {
			wake(key)
		}
	}()
	return w
}

// awaitsBackgroundWrites tells whether to hold back the status for unfinished writes.
// A pool never goes while it has any.
func (p *pass) awaitsBackgroundWrites(unfinished bool) bool {
	state, now := &p.memory.backgroundWrites, time.Now()
	deleting := p.pool.DeletionTimestamp != nil
	if !unfinished {
		state.unfinishedSince = time.Time{}
		return deleting && len(state.inFlight) > 0
	}
	if state.unfinishedSince.IsZero() {
		state.unfinishedSince = now
	}
	if reportAt := state.unfinishedSince.Add(backgroundReportWait); now.Before(reportAt) {
		p.dueAt(reportAt)
		return true
	}
	return deleting
}
