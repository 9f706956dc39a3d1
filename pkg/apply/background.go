package apply

import (
	"context"
	"sync/atomic"
	"time"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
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
	// inFlight is keyed by subject. A result is nil until its write has ended.
	inFlight map[string]*atomic.Pointer[result]
	// ended holds those that ended between the last pass and this one.
	ended map[string]result
	// deadline is when this pass stops waiting, or zero before its first such write.
	deadline time.Time
	// unfinishedSince is when a pass first left some undone, or zero.
	unfinishedSince time.Time
}

// resume begins a pass, and returns what was written since the last one.
func (b *backgroundWrites) resume() (made []model.Change) {
	before := b.inFlight
	b.inFlight, b.ended, b.deadline = map[string]*atomic.Pointer[result]{}, map[string]result{}, time.Time{}
	for subject, pending := range before {
		r := pending.Load()
		if r == nil {
			b.inFlight[subject] = pending
			continue
		}
		if b.ended[subject] = *r; r.made != nil {
			made = append(made, *r.made)
		}
	}
	return made
}

// write fills in the results of the changes in the queue, given by index, that end before the pass's deadline.
// Each that ends later wakes the pool.
func (b *backgroundWrites) write(
	ctx context.Context, request Request, changes []model.Change, queue []int, results []result,
) {
	if len(queue) == 0 {
		return
	}
	b.deadline = order.Earliest(b.deadline, time.Now().Add(backgroundWait))
	timeout := time.After(time.Until(b.deadline))
	ours := make([]atomic.Pointer[result], len(changes))
	ended, gaveUp := make(chan int), make(chan struct{})
	defer close(gaveUp)
	for running := 0; ; running-- {
		for ; len(queue) > 0 && len(b.inFlight) < parallelWrites; queue = queue[1:] {
			i := queue[0]
			b.inFlight[changes[i].Subject()] = &ours[i]
			running++
			go func() {
				ours[i].Store(new(write(ctx, request.Writer, changes[i])))
				select {
				case ended <- i:
				case <-gaveUp:
					request.Wake()
				}
			}()
		}
		if running == 0 {
			return // Any that are left wait for an earlier pass's writes.
		}
		select {
		case i := <-ended:
			results[i] = *ours[i].Load()
			delete(b.inFlight, changes[i].Subject())
		case <-timeout:
			return
		}
	}
}

// holdStatusUntil returns how long the status waits for unfinished writes, or zero if it does not.
func (b *backgroundWrites) holdStatusUntil(unfinished bool, now time.Time) time.Time {
	if !unfinished {
		b.unfinishedSince = time.Time{}
		return time.Time{}
	}
	b.unfinishedSince = order.Earliest(b.unfinishedSince, now)
	return order.IfAfter(b.unfinishedSince.Add(backgroundReportWait), now)
}
