package reconcile

import (
	"slices"
	"time"

	"poolkeeper.io/poolkeeper/pkg/apply"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// cloudWait is how long a pool waits for its cloud before it scales on a guess at its zones. Most answers
// come sooner, and a guess that is overturned a moment later would start machines for nothing.
const cloudWait = time.Second

// decision is a plan whose Again counts the look-ups too.
type decision struct {
	plan.Plan

	// awaitsCloud is true if the plan is left alone until a look-up has ended.
	awaitsCloud bool
}

// plan decides, and starts the look-ups that the next plan needs.
func (r *Runner) plan(m *Memory, scene model.Scene, resolved Resolved) decision {
	if resolved.isPremature(scene) {
		again := resolved.readers.Questions().Ask(r.waker(scene.Pool))
		return decision{Plan: plan.Plan{Again: again}, awaitsCloud: true}
	}
	planned, questions := resolved.Plan(scene)
	planned.Again = order.Earliest(planned.Again, questions.Ask(r.waker(scene.Pool)))
	now, hasSets := time.Now(), len(scene.Pool.Status.MachineSets) > 0

	// One edit of both type and size would else start Machines of the old type, a moment before the check has passed.
	growsUnchecked := planned.AwaitsPreflight && hasSets && slices.ContainsFunc(planned.Changes, apply.Grows)
	if !planned.Pending && !growsUnchecked {
		m.pendingSince = time.Time{}
		if own, ok := r.Clouds.Of(scene.Pool); ok {
			planned.Again = order.Earliest(planned.Again, own.Recheck(planned.Problems, &m.Lookups, now))
		}
		return decision{Plan: planned}
	}
	m.pendingSince = order.Earliest(m.pendingSince, now)
	if !hasSets { // There is nothing to guess by.
		return decision{Plan: planned, awaitsCloud: true}
	}
	guessAt := order.IfAfter(m.pendingSince.Add(cloudWait), now)
	planned.Again = order.Earliest(planned.Again, guessAt)
	return decision{Plan: planned, awaitsCloud: !guessAt.IsZero()}
}

// isPremature tells that a plan would be dropped: the cloud has yet to answer, and there are no sets to guess by.
// In a fleet's first start, that is so in half of all passes.
func (r Resolved) isPremature(scene model.Scene) bool {
	return r.layout.Pending && len(scene.Pool.Status.MachineSets) == 0
}
