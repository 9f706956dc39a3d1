// Package apply makes a plan's writes: in stages, with deletes confirmed by the hub itself, and with back-off
// for those that fail or that another writer undoes.
package apply

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const parallelWrites = 16

// Request is one plan to carry out.
type Request struct {
	Scene   model.Scene
	Changes []model.Change
	Writer  spoke.Writer
	// Live reads the hub past any cache, to confirm deletes.
	Live hub.Source
	// Wake asks for another pass over the pool, and must not block.
	Wake func()
}

// Outcome is what became of a plan's changes.
type Outcome struct {
	// Made holds the objects as the spoke stored them.
	Made []model.Change
	// MadeEarlier holds the writes that have ended since the last pass. This one's snapshot may be newer than they are.
	MadeEarlier []model.Change
	Failures    []*problem.Problem
	// CutShort is true when another pass follows shortly, and this one has too little to report.
	CutShort bool
	// Hub is what the hub itself last said of the scene. Once it has overtaken it, the rest of the plan is dropped.
	Hub hub.Comparison
	// Again is when the next pass is due without an event, or zero.
	Again time.Time
}

// Memory is what one pool's writes hand on to its next pass. The zero value is that after a restart.
type Memory struct {
	retries    retries
	repairs    repairs
	background backgroundWrites
}

// result is what became of one change. The zero value is a write that has not ended, or not begun.
type result struct {
	// made is the change as the spoke stored it, or nil if that altered nothing. With an error, only a part was kept.
	made *model.Change
	err  error
}

// Apply asks the hub before the first write, so that none of an overtaken plan is made,
// and again before a delete that earlier writes have delayed. A failed read stops no scaling.
func (m *Memory) Apply(ctx context.Context, request Request) Outcome {
	writer := newConfirmingWriter(request)
	request.Writer = writer
	var done Outcome
	if err := writer.confirm(ctx, request.Changes...); !errors.Is(err, hub.ErrOvertaken) {
		done = m.applyStages(ctx, request)
	}
	done.Hub = *writer.last.Load()
	return done
}

// applyStages makes the changes stage by stage. A change that is not made stops the later ones
// for what it serves, and every deletion of a set that waits for the others.
func (m *Memory) applyStages(ctx context.Context, request Request) Outcome {
	if slices.ContainsFunc(request.Changes, func(c model.Change) bool { return !isBackground(c) }) {
		unlock, ok := request.Writer.Reserve()
		if !ok {
			return Outcome{CutShort: true}
		}
		defer unlock()
	}
	pool := request.Scene.Pool
	m.retries = m.retries.only(request.Changes)
	done := Outcome{MadeEarlier: m.background.resume()}
	m.repairs.note(done.MadeEarlier, pool, time.Now())

	var unfinished, retrying bool
	stopped := stoppedChanges{}
	for stage := model.StagePrepare; stage <= model.StageRetire; stage++ {
		var batch []model.Change
		for _, change := range request.Changes {
			if change.Stage == stage && stopped.allow(change) {
				batch = append(batch, change)
			}
		}
		if len(batch) == 0 {
			continue
		}
		for i, r := range m.writeAll(ctx, request, batch) {
			if r.made != nil {
				done.Made = append(done.Made, *r.made)
			}
			failure, again := m.retries.note(batch[i], r, time.Now())
			done.Again = order.Earliest(done.Again, again)
			switch {
			case failure != nil:
				done.Failures = append(done.Failures, failure)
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
	m.repairs.note(done.Made, pool, time.Now())

	reportAt := m.background.holdStatusUntil(unfinished, time.Now())
	keepsPool := pool.DeletionTimestamp != nil && (unfinished || len(m.background.inFlight) > 0)
	done.CutShort = (retrying || keepsPool || !reportAt.IsZero()) && len(done.Failures) == 0
	done.Again = order.Earliest(done.Again, reportAt)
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
	return !stopped || (!firmly && Grows(change))
}

func isPerMachine(change model.Change) bool {
	kind := change.Object().Kind()
	return kind == model.KindMachine || kind == model.KindNode
}

// Grows tells whether a change starts Machines for a larger size.
func Grows(change model.Change) bool {
	before, existed := change.Before.(*model.MachineSet)
	after, exists := change.After.(*model.MachineSet)
	return existed && exists && after.Size() > before.Size() && after.Replicas > before.Replicas
}

// writeAll makes changes side by side, bar those that are backing off, and returns the result of each.
func (m *Memory) writeAll(ctx context.Context, request Request, batch []model.Change) []result {
	results := make([]result, len(batch))
	var background []int
	var writes errgroup.Group
	writes.SetLimit(parallelWrites)
	for i, change := range batch {
		earlier, ended := m.background.ended[change.Subject()]
		switch held := m.backingOff(change, request.Scene.Pool); {
		case held != nil:
			results[i].err = held
		case m.background.inFlight[change.Subject()] != nil:
		case ended && earlier.err != nil:
			results[i].err = earlier.err
		case ended: // The snapshot is older than that write, or the plan wants something else by now.
			delete(m.retries, change.Subject())
			request.Wake()
		case isBackground(change):
			background = append(background, i)
		default:
			writes.Go(func() error {
				results[i] = write(ctx, request.Writer, change)
				return nil
			})
		}
	}
	m.background.write(ctx, request, batch, background, results)
	_ = writes.Wait() // The errors are in the results.
	return results
}

// backingOff returns why a change is not tried now, or nil.
func (m *Memory) backingOff(change model.Change, pool *hivev1.MachinePool) error {
	now := time.Now()
	if until := m.repairs.heldUntil(change, pool); now.Before(until) {
		return backOffError{problem: fight(change), until: until}
	}
	if last := m.retries[change.Subject()]; now.Before(last.notBefore) && maps.Equal(last.writes, writesOf(change)) {
		return backOffError{problem: last.problem, until: last.notBefore}
	}
	return nil
}
