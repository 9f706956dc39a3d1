package stages

import (
	"maps"
	"slices"
	"strings"
	"time"

	"poolkeeper.io/poolkeeper/pkg/annotations"
)

// book is a ledger while it is brought up to date with the pools.
type book struct {
	annotations.LedgerRecord

	policy Policy
	now    time.Time
	pools  []*Pool
}

// review returns a ledger as the pools' states leave it. It gives out no turn.
func review(policy Policy, before annotations.LedgerRecord, pools []*Pool, now time.Time) annotations.LedgerRecord {
	b := book{policy: policy, now: now, pools: pools}
	turns := make(map[string]annotations.TurnRecord, len(before.Turns))
	for _, turn := range before.Turns {
		turns[turn.Pool] = turn
	}
	var givenUp []annotations.TurnRecord
	for _, p := range pools {
		b.carryOver(before, p)
		turn, had := turns[p.Key]
		delete(turns, p.Key)
		if policy.stageOf(p) < 0 {
			continue
		}
		if s := p.standing; !had && s.Phase.hasBegun() { // It has begun by itself, or the ledger has been lost.
			had, turn = true, annotations.TurnRecord{Pool: p.Key, Revision: s.Revision, Since: s.Since.Unix()}
		}
		if !had {
			continue
		}
		if p.hasGivenUp(turn) {
			givenUp, turn = append(givenUp, turn), annotations.TurnRecord{Pool: p.Key, Since: now.Unix()}
		}
		b.keepTurn(p, turn)
	}
	for _, turn := range slices.AppendSeq(givenUp, maps.Values(turns)) {
		if turn.Revision != "" && !before.Skipped[annotations.ChangeID(turn.Pool, turn.Revision)] {
			b.abandon(turn)
		}
	}
	return b.LedgerRecord
}

// carryOver keeps what is noted of a pool's present change. What was noted of any other is thereby forgotten.
func (b *book) carryOver(before annotations.LedgerRecord, p *Pool) {
	if p.State == Done {
		return
	}
	// The pool's own word outlasts a ledger that is only in memory.
	reported := p.State == Waiting && p.standing.Phase == Abandoned
	switch {
	case p.State.hasBegun():
	case before.Resumed[p.Change] && (reported || before.Abandoned[p.Change]):
		b.Resumed.Add(p.Change)
	case before.Abandoned[p.Change], reported:
		b.Abandoned.Add(p.Change)
	}
	if before.Approved[p.Change] {
		b.Approved.Add(p.Change)
	}
	if before.Skipped[p.Change] {
		b.Skipped.Add(p.Change)
	}
}

// hasGivenUp tells whether the pool has been edited or reverted before its turn had proven anything.
func (p *Pool) hasGivenUp(turn annotations.TurnRecord) bool {
	switch {
	case turn.Revision == "", p.standing.Phase == Proven && p.standing.Revision == turn.Revision:
		return false
	case p.State == Unreported:
		return !strings.HasPrefix(turn.Revision, p.revision)
	default:
		return turn.Revision != p.revision
	}
}

// keepTurn drops a turn that has ended, or that the pool can no longer begin.
func (b *book) keepTurn(p *Pool, turn annotations.TurnRecord) {
	switch {
	case p.PassedOver, p.State == Done:
		return
	case p.State == Waiting && (turn.Revision == "" || p.isPaused() || b.Abandoned[p.Change]):
		return
	case p.State.hasBegun():
		turn.Revision = p.revision
	}
	if failing := p.standing.Phase == Halted; failing != turn.Failing {
		turn.Failing, turn.Since = failing, p.standing.Since.Unix()
	}
	b.Turns = append(b.Turns, turn)
}

// abandon holds the changes that were waiting behind a turn that was given up.
func (b *book) abandon(turn annotations.TurnRecord) {
	for _, p := range b.pools {
		if (p.State == Waiting || p.State == Unreported) && p.Key != turn.Pool && b.policy.stageOf(p) >= 0 &&
			!b.isOfTheCure(p, turn) {
			b.Abandoned.Add(p.Change)
			delete(b.Resumed, p.Change)
		}
	}
}

// isOfTheCure tells a change that came with the commit that ended the turn, whose edits arrive in any order.
func (b *book) isOfTheCure(p *Pool, turn annotations.TurnRecord) bool {
	s := p.standing
	if p.State == Unreported { // It has only just been edited, and had the earlier change or was waiting with it.
		return s.Phase != "" && s.Phase != Applied
	}
	if s.Phase == Found {
		return false
	}
	age := b.policy.settleIn(0)
	if s.Phase == Reverting || s.WaitingSince.Before(s.Since) {
		age = b.policy.settle
	} else if s.Since.Unix() == turn.Since {
		return false
	}
	return s.Since.Unix() >= turn.Since && b.now.Before(after(s.Since, age))
}
