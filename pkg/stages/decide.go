package stages

import (
	"cmp"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// maxTurns bounds the turns of all stages together, so that the ledger fits an annotation.
const maxTurns = 500

// Fleet is a hub at one moment.
type Fleet struct {
	Pools []*Pool
	// Clusters holds the labels of every ClusterDeployment.
	Clusters []labels.Set
}

// Decision says who may go on. The zero value is for a hub on which nothing is staged.
type Decision struct {
	Policy Policy
	// Ledger has to be stored before anyone acts on the decision.
	Ledger annotations.LedgerRecord
	// Again is when to decide again although nothing has changed, or zero.
	Again time.Time

	stages []stageState
	turns  map[string]string
	// waits is true while any change does, staged or not.
	waits bool
}

// stageState is where one stage has got to. Its pools are those of the Fleet.
type stageState struct {
	stage

	pools                      int
	underWay, failing, waiting []*Pool
	// passedOver pools have a change that holds nobody back.
	passedOver []*Pool
	// taken counts the turns, and lowestOrder is the first rollout-order that has yet to finish.
	taken       int
	lowestOrder int32
	// lastProven is when a turn last ended, and untriedSince when the latest change of a sleeping cluster came.
	lastProven, untriedSince time.Time

	// behind is true while an earlier stage has to finish. blocked is why none may begin until someone acts, if so.
	behind  bool
	blocked model.Wait
	// queued, unapproved and abandoned are the stage's other waits, which are put into words once.
	queued, unapproved, abandoned model.Wait
}

// Decide brings a ledger up to date, and gives out the turns that are free.
func Decide(policy Policy, ledger annotations.LedgerRecord, fleet Fleet, now time.Time) Decision {
	d := Survey(policy, ledger, fleet, now)
	for i := range d.stages {
		for _, p := range d.next(i, now) {
			d.turns[p.Key] = p.revision
			d.Ledger.Turns = append(d.Ledger.Turns,
				annotations.TurnRecord{Pool: p.Key, Revision: p.revision, Since: now.Unix()})
		}
	}
	slices.SortFunc(d.Ledger.Turns, func(a, b annotations.TurnRecord) int { return cmp.Compare(a.Pool, b.Pool) })
	return d
}

// Survey is Decide without new turns.
func Survey(policy Policy, ledger annotations.LedgerRecord, fleet Fleet, now time.Time) Decision {
	policy.Fault = cmp.Or(policy.Fault, policy.emptyStage(fleet.Clusters))
	d := Decision{Policy: policy, Ledger: ledger, turns: map[string]string{}}
	if len(policy.stages) > 0 || policy.Fault == "" { // Else it is not known which pools are staged.
		d.Ledger = review(policy, ledger, fleet.Pools, now)
	}
	for _, turn := range d.Ledger.Turns {
		d.turns[turn.Pool] = turn.Revision
	}
	for _, s := range policy.stages {
		d.stages = append(d.stages, stageState{stage: s, lowestOrder: math.MaxInt32})
	}
	for _, p := range fleet.Pools {
		d.Again, d.waits = order.Earliest(d.Again, p.Expires), d.waits || p.State == Waiting
		if stage := policy.stageOf(p); stage >= 0 {
			d.count(&d.stages[stage], p)
		}
	}
	for _, s := range d.stages { // Every shard is to name the same pools.
		for _, pools := range [][]*Pool{s.failing, s.underWay, s.waiting, s.passedOver} {
			slices.SortFunc(pools, func(a, b *Pool) int { return cmp.Compare(a.Key, b.Key) })
		}
	}
	d.findWaits()
	return d
}

func (d *Decision) count(s *stageState, p *Pool) {
	s.pools++
	_, hasTurn := d.turns[p.Key]
	switch {
	case p.State == Done:
		if p.standing.Phase == Proven {
			s.lastProven = order.Latest(s.lastProven, p.standing.Since)
		}
		return
	case d.Ledger.Skipped[p.Change]:
		s.passedOver = append(s.passedOver, p)
		return
	case p.PassedOver && p.State == Waiting:
		s.passedOver, s.untriedSince = append(s.passedOver, p), order.Latest(s.untriedSince, p.standing.Since)
		return
	case p.standing.Phase == Halted, hasTurn && p.unseen:
		s.failing = append(s.failing, p)
	case hasTurn:
		s.underWay = append(s.underWay, p)
	default:
		s.waiting = append(s.waiting, p)
	}
	if hasTurn {
		s.taken++
	}
	s.lowestOrder = min(s.lowestOrder, p.options.RolloutOrder)
}

func (s *stageState) isBusy() bool { return len(s.waiting)+len(s.underWay)+len(s.failing) > 0 }

// isUntried tells a stage whose only changes are those of sleeping clusters, and so prove nothing.
func (s *stageState) isUntried() bool { return !s.isBusy() && s.lastProven.Before(s.untriedSince) }

// next returns the pools of a stage whose turn begins now.
func (d *Decision) next(stage int, now time.Time) []*Pool {
	s := &d.stages[stage]
	if s.behind || s.blocked != (model.Wait{}) {
		return nil
	}
	var ready []*Pool
	for _, p := range slices.Concat(s.waiting, s.passedOver) {
		if _, hasTurn := d.turns[p.Key]; hasTurn || p.State != Waiting || p.unseen {
			continue
		}
		switch wait, ends := d.ownWait(stage, p, now); {
		case wait != model.Wait{}:
			d.Again = order.Earliest(d.Again, ends)
		case p.options.RolloutOrder <= s.lowestOrder:
			ready = append(ready, p)
		}
	}
	slices.SortStableFunc(ready, func(a, b *Pool) int { return a.standing.Since.Compare(b.standing.Since) })
	return ready[:max(0, min(len(ready), s.room(s.pools)-s.taken, maxTurns-len(d.turns)))]
}
