// Package capacity is the one budget on which resizing, rebalancing and rollouts draw: it says which Machines
// can go while a pool keeps the ready ones that it needs. It is pure.
package capacity

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// Set is a MachineSet whose Machines count as the pool's.
type Set struct {
	*model.MachineSet

	// Avoided is true when its zone is, so that Machines that are not ready are not waited for.
	Avoided bool
	// Outdated Machines go before others that are as ready.
	Outdated []*model.Machine
	// Unproven Machines are ready, but go before any other that is.
	Unproven []*model.Machine
	// Sick Machines are not ready, and someone has asked to have them replaced. So they are not waited for.
	Sick []*model.Machine
}

// Budget tracks the shrinks of one plan.
type Budget struct {
	spoke model.Snapshot
	// spare is the number of ready Machines beyond the need. It is negative in a pool that is short.
	spare int32
	// asked is how many more replicas a smaller size asks to remove.
	asked int32
	sets  map[string]*queue
	// spared names the protected Machines that a move has left where they are.
	spared []string
}

// New opens the budget of a pool that needs that many ready Machines, and was last sized for earlier.
func New(spoke model.Snapshot, sets []Set, need, earlier int32) *Budget {
	b := &Budget{spoke: spoke, spare: -need, asked: earlier - need, sets: map[string]*queue{}}
	for _, set := range sets {
		b.sets[set.Name] = newQueue(spoke, set)
		released := slices.DeleteFunc(spoke.ReleasedFrom(set.MachineSet), spoke.IsInterrupted)
		b.spare += spoke.CountReady(b.Staying(set.Name)...) + spoke.CountReady(released...)
	}
	return b
}

// Spare is the number of ready Machines that the pool has beyond its need.
func (b *Budget) Spare() int32 { return b.spare }

// Counts tells whether the set's Machines count as the pool's.
func (b *Budget) Counts(set string) bool { return b.sets[set] != nil }

// Replicas is what is left of a set's replicas.
func (b *Budget) Replicas(set string) int32 { return b.sets[set].replicas }

// Staying returns the set's Machines that are sure to be left, whatever the MachineSet controller chooses.
func (b *Budget) Staying(set string) []*model.Machine { return b.sets[set].staying }

// ToMark returns the Machines that have to be marked before the set's replicas are lowered. There are none
// where any choice would do as well, which leaves the choice to the set's own delete policy.
func (b *Budget) ToMark(set string) []*model.Machine { return b.sets[set].toMark() }

// Shrink lowers sets towards their targets as far as the pool can afford, one group of sets after another.
// Protected Machines go last, and only as far as a smaller size asks.
func (b *Budget) Shrink(targets map[string]int32, groups ...[]string) {
	for _, names := range groups {
		b.shrink(names, targets, func(m *model.Machine) bool { return !b.spoke.IsProtected(m) })
	}
	for _, names := range groups {
		b.shrink(names, targets, func(m *model.Machine) bool { return b.asked > 0 && b.spoke.IsProtected(m) })
	}
	for _, name := range slices.Concat(groups...) {
		if staying := b.Staying(name); b.Replicas(name) > targets[name] && b.spare > 0 {
			for _, m := range staying {
				if b.spoke.IsProtected(m) {
					b.spared = append(b.spared, m.Name)
				}
			}
		}
	}
}

// Spared names the protected Machines of the sets that Shrink has left too large, although the pool could afford more.
func (b *Budget) Spared() []string { return b.spared }

// shrink begins with the sets that are furthest from their target, and then with those that are named first.
func (b *Budget) shrink(names []string, targets map[string]int32, fits func(*model.Machine) bool) {
	surplus := func(name string) int32 { return b.Replicas(name) - targets[name] }
	open := slices.Clone(names)
	for len(open) > 0 {
		name := slices.MaxFunc(open, func(x, y string) int { return int(surplus(x) - surplus(y)) })
		if surplus(name) <= 0 || !b.lower(b.sets[name], fits) {
			open = slices.DeleteFunc(open, func(other string) bool { return other == name })
		}
	}
}

// lower takes one replica from a set, if the pool can afford the Machine that goes with it.
func (b *Budget) lower(q *queue, fits func(*model.Machine) bool) bool {
	// A Machine that does not show yet may exist all the same, and cannot be marked.
	// Under Oldest another would go for it.
	if int(q.replicas) <= len(q.staying) || (q.OldestFirst && len(q.staying) > 0) {
		return b.Remove(q.Name, fits) != nil
	}
	q.replicas, b.asked = q.replicas-1, b.asked-1 // Its Machine was never made.
	return true
}

// Remove lowers a set by one Machine that fits, and returns it. It returns nil if no such Machine
// can be afforded, or if another would go in its place.
func (b *Budget) Remove(set string, fits func(*model.Machine) bool) *model.Machine {
	q := b.sets[set]
	i := slices.IndexFunc(q.candidates(), fits)
	// One more shrink would make a loss certain that has only been reckoned with.
	if i < 0 || !b.affords(q.staying[i], q.Avoided) || (q.mayBeSpared && b.spare < 0) {
		return nil
	}
	m := q.take(i)
	b.asked, b.spare = b.asked-1, b.spare-b.spoke.CountReady(m)
	return m
}

// Discard tells whether the pool can afford to delete a released Machine, and if so counts it as gone.
func (b *Budget) Discard(m *model.Machine) bool {
	if !b.affords(m, false) {
		return false
	}
	b.spare -= b.spoke.CountReady(m)
	return true
}

func (b *Budget) affords(m *model.Machine, avoided bool) bool {
	if b.spoke.IsReady(m) {
		return b.spare > 0
	}
	for _, q := range b.sets {
		if slices.Contains(q.Sick, m) {
			return true
		}
	}
	// A Node that is only rebooting comes back, so it is not given away by a pool that is short.
	return m.Node == "" || avoided || b.spare >= 0 || b.asked > 0
}
