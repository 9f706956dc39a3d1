package stages

import (
	"maps"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
)

// The methods here are those of `poolkeeper rollout`. Each returns the ledger to store, and the pools that it concerns.

// Approve covers the changes that wait in a stage now. It is false if the policy has no such stage.
func (d Decision) Approve(stored annotations.LedgerRecord, stage string) (annotations.LedgerRecord, []*Pool, bool) {
	i := slices.IndexFunc(d.stages, func(s stageState) bool { return s.name == stage })
	if i < 0 {
		return stored, nil, false
	}
	waiting := slices.DeleteFunc(slices.Concat(d.stages[i].waiting, d.stages[i].passedOver),
		func(p *Pool) bool { return p.State.hasBegun() })
	stored.Approved = with(stored.Approved, waiting)
	return stored, waiting, true
}

// Skip has a pool's present change hold nobody back. The pool still gets its turn, or keeps it.
func (Decision) Skip(stored annotations.LedgerRecord, p *Pool) annotations.LedgerRecord {
	stored.Skipped = with(stored.Skipped, []*Pool{p})
	return stored
}

// Resume lets the changes go on that are held because a pool gave up its own.
func (d Decision) Resume(stored annotations.LedgerRecord, fleet Fleet) (annotations.LedgerRecord, []*Pool) {
	var held []*Pool
	for _, p := range fleet.Pools {
		if d.Ledger.Abandoned[p.Change] && !p.State.hasBegun() {
			held = append(held, p)
		}
	}
	stored.Resumed, stored.Abandoned = with(stored.Resumed, held), nil
	return stored, held
}

func with(ids annotations.ChangeIDs, pools []*Pool) annotations.ChangeIDs {
	ids = maps.Clone(ids)
	for _, p := range pools {
		ids.Add(p.Change)
	}
	return ids
}
