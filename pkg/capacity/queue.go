package capacity

import (
	"cmp"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// choice says who decides whether a Machine goes when its set shrinks.
type choice int

const (
	// preferred Machines go before any other, in an order that the MachineSet controller does not promise.
	preferred choice = iota
	// markable ones go if we mark them.
	markable
	// unmarkable ones go last, again in any order.
	unmarkable
)

// queue holds a set's Machines in the order in which they would go. Wherever the MachineSet controller
// chooses, it is taken to make the worst choice.
type queue struct {
	Set

	spoke model.Snapshot
	// shrinking is true while the controller has yet to act on an earlier shrink.
	shrinking bool
	// mayBeSpared is true if that shrink is taken to cost a Node which the controller could yet leave alone.
	mayBeSpared bool

	replicas       int32
	staying, taken []*model.Machine
}

func newQueue(spoke model.Snapshot, set Set) *queue {
	machines := spoke.MachinesOf(set.Name)
	excess := max(0, len(machines)-int(set.Replicas))
	q := &queue{Set: set, spoke: spoke, shrinking: excess > 0, replicas: set.Replicas}

	// It is too late to mark the victims of an earlier shrink.
	slices.SortStableFunc(machines, func(a, b *model.Machine) int {
		return cmp.Or(order.TrueFirst(q.choiceOf(a) == preferred, q.choiceOf(b) == preferred), q.worth(b)-q.worth(a))
	})
	q.staying = machines[excess:]
	q.mayBeSpared = slices.ContainsFunc(machines[:excess], func(m *model.Machine) bool {
		return m.Node != "" && len(q.staying) > 0 &&
			(q.choiceOf(m) != preferred || q.choiceOf(q.staying[0]) == preferred)
	})
	slices.SortStableFunc(q.staying, func(a, b *model.Machine) int {
		if q.choiceOf(a) != markable || q.choiceOf(b) != markable {
			return cmp.Or(cmp.Compare(q.choiceOf(a), q.choiceOf(b)), q.worth(b)-q.worth(a))
		}
		return cmp.Or(q.worth(a)-q.worth(b), order.TrueFirst(a.Marked, b.Marked), a.Created.Compare(b.Created))
	})
	return q
}

func (q *queue) choiceOf(m *model.Machine) choice {
	switch {
	// Our own marks are taken back, unless the controller may be acting on them.
	case m.GoesFirst(), m.Marked && (q.shrinking || m.ClusterAPI):
		return preferred
	case m.ClusterAPI:
		return unmarkable
	default:
		return markable
	}
}

// worth ranks Machines by what their loss costs.
func (q *queue) worth(m *model.Machine) int {
	var worth int
	switch {
	case slices.Contains(q.Unproven, m), q.spoke.IsReady(m) && q.spoke.Nodes[m.Node].Cordoned:
		worth = 4
	case q.spoke.IsReady(m):
		worth = 6
	case m.Node != "":
		worth = 2
	}
	if !slices.Contains(q.Outdated, m) {
		worth++
	}
	if q.spoke.IsProtected(m) {
		worth += 8
	}
	return worth
}

// candidates returns the first of the staying Machines: those of which any one can be made the next to go.
func (q *queue) candidates() []*model.Machine {
	if len(q.staying) == 0 || (int(q.replicas) > len(q.staying) && !q.OldestFirst) {
		return nil
	}
	if q.choiceOf(q.staying[0]) != markable {
		return q.staying[:1]
	}
	end := len(q.staying)
	for q.choiceOf(q.staying[end-1]) != markable {
		end--
	}
	return q.staying[:end]
}

func (q *queue) take(i int) *model.Machine {
	m := q.staying[i]
	q.staying, q.taken, q.replicas = slices.Delete(q.staying, i, i+1), append(q.taken, m), q.replicas-1
	return m
}

func (q *queue) toMark() []*model.Machine {
	chosen := slices.DeleteFunc(slices.Clone(q.taken), func(m *model.Machine) bool { return q.choiceOf(m) != markable })
	if len(chosen) == 0 || len(q.staying) == 0 {
		return nil
	}
	byWorth := func(a, b *model.Machine) int { return q.worth(a) - q.worth(b) }
	if byWorth(slices.MinFunc(chosen, byWorth), slices.MaxFunc(q.staying, byWorth)) >= 0 {
		return nil
	}
	return chosen
}
