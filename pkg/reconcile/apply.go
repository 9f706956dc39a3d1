package reconcile

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
)

const parallelWrites = 16

// outcome is what became of a plan's changes.
type outcome struct {
	// made holds the objects as the spoke stored them.
	made     []model.Change
	failures []*problem.Problem
	// cutShort is true when another pass follows shortly, and this one has too little to report.
	cutShort bool
}

// result is what became of one change. The zero value is a write that has not ended, or not begun.
type result struct {
	// made is the change as the spoke stored it, or nil if that altered nothing. With an error, only a part was kept.
	made *model.Change
	err  error
}

// apply makes the changes stage by stage. A change that is not made stops the later ones
// for what it serves, and every deletion of a set that waits for the others.
func (p *pass) apply(ctx context.Context, writer spoke.Writer, changes []model.Change) outcome {
	if slices.ContainsFunc(changes, func(c model.Change) bool { return !isBackground(c) }) {
		release, ok := writer.Reserve()
		if !ok {
			return outcome{cutShort: true}
		}
		defer release()
	}
	p.memory.retries.keepOnly(changes)
	background := p.resumeBackgroundWrites(ctx, writer)

	var done outcome
	var unfinished, retrying bool
	stopped := stoppedChanges{}
	for stage := model.StagePrepare; stage <= model.StageRetire; stage++ {
		var batch []model.Change
		for _, change := range changes {
			if change.Stage == stage && stopped.allow(change) {
				batch = append(batch, change)
			}
		}
		for i, r := range p.writeAll(ctx, writer, background, batch) {
			if r.made != nil {
				done.made = append(done.made, *r.made)
			}
			problem, again := p.memory.retries.note(batch[i], r, time.Now())
			p.dueAt(again)
			switch {
			case problem != nil:
				done.failures = append(done.failures, problem)
			case r.err != nil:
				retrying = true
			case r.made == nil:
				unfinished = true
			default:
				continue
			}
			stopped.add(batch[i])
		}
	}
	p.memory.repairs.note(done.made, p.pool, time.Now())
	waiting := p.awaitsBackgroundWrites(unfinished)
	done.cutShort = (retrying || waiting) && len(done.failures) == 0
	return done
}

// stoppedChanges holds what the changes that were not made serve,
// and whether one of them was more than a Machine's or a Node's.
type stoppedChanges map[string]bool

func (s stoppedChanges) add(change model.Change) {
	s[change.Serves] = s[change.Serves] || !isPerMachine(change)
}

// allow lets a set grow whatever became of the writes to its Machines, which only choose who goes when it shrinks.
func (s stoppedChanges) allow(change model.Change) bool {
	if change.Stage == model.StageRetire {
		return len(s) == 0
	}
	firmly, stopped := s[change.Serves]
	return !stopped || (!firmly && grows(change))
}

func isPerMachine(change model.Change) bool {
	kind := change.Object().Kind()
	return kind == model.KindMachine || kind == model.KindNode
}

func grows(change model.Change) bool {
	before, existed := change.Before.(*model.MachineSet)
	after, exists := change.After.(*model.MachineSet)
	return existed && exists && after.Size() > before.Size() && after.Replicas > before.Replicas
}

// writeAll makes changes side by side, bar those that are backing off, and returns the result of each.
func (p *pass) writeAll(
	ctx context.Context, writer spoke.Writer, background *backgroundBatch, batch []model.Change,
) []result {
	results := make([]result, len(batch))
	var indexes []int
	var writes errgroup.Group
	writes.SetLimit(parallelWrites)
	for i, change := range batch {
		switch held := p.backingOff(change); {
		case held != nil:
			results[i].err = held
		case isBackground(change):
			indexes = append(indexes, i)
		default:
			writes.Go(func() error {
				results[i] = write(ctx, writer, change)
				return nil
			})
		}
	}
	background.write(ctx, batch, indexes, results)
	_ = writes.Wait() // The errors are in the results.
	return results
}

// backingOff returns why a change is not tried now, or nil.
func (p *pass) backingOff(change model.Change) error {
	now := time.Now()
	if until := p.memory.repairs.heldUntil(change, p.pool); now.Before(until) {
		return backOffError{problem: fight(change), until: until}
	}
	return p.memory.retries.backingOff(change, now)
}
