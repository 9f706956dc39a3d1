package plan

import (
	"fmt"
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/capacity"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/rollout"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

type budgetedZone struct {
	*shapedZone
	*rollout.Set

	// victims have to be marked before the replicas are lowered.
	victims []*model.Machine
	// causes names those of its outdated Machines, for events.
	causes string
}

// budgeted is the pool with every size decided.
type budgeted struct {
	zones []budgetedZone
	left  []leftover
	// record is for the sets to carry, and zero unless Machines are moving between them.
	record annotations.RebalanceRecord
	// ready counts the pool's ready Machines that are sure to stay.
	need, ready int32
	topsUp      bool
	// shrinks is true if the pool is larger than its size. It may be keeping Machines for what other pools lack.
	shrinks bool
	lack    shortfall
	// spared names the protected Machines that alone keep a move from ending.
	spared []string
	// drift is nil when providerSpecs cannot be compared.
	drift  *Drift
	writes model.Writes
}

// budget grows sets at once, and shrinks them as far as the pool keeps the ready Machines that it needs.
// What is left goes to the rollout. The writes are those of the earlier steps.
func (p *planner) budget(zones []shapedZone, left []leftover, writes model.Writes) budgeted {
	b := budgeted{left: slices.Clone(left), writes: writes}
	var roll *rollout.Rollout
	b.zones, roll = p.observeRollout(zones, &b.writes)
	members := p.members(b)
	floors := make([]int32, len(zones))
	for i, z := range b.zones {
		floors[i] = roll.Floor(z.Set)
	}
	t := p.targets(zones, left, members, floors)
	b.need = t.need
	if b.shrinks = t.earlier > t.need; b.shrinks {
		b.lack = p.shortfall()
		t.need += min(b.lack.machines, t.earlier-t.need)
	}
	budget := capacity.New(p.Spoke, members, t.need, t.earlier)

	for i, z := range b.zones {
		z.Target = t.sizes[i]
		if z.Surge = roll.KeptSurge(z.Set); p.layout.Generator == nil && z.set != nil {
			z.Surge = z.set.Surge() // It cannot be told whether the surge is still of use.
		}
	}
	if !p.sparesWorkers && !t.recordsFirst {
		p.shrink(budget, b)
		b.spared = budget.Spared()
	}
	for i, z := range b.zones {
		z.Replicas = z.Target + z.Surge
		if z.set != nil && !z.held() {
			z.Replicas = max(z.Replicas, budget.Replicas(z.set.Name))
		}
		if (p.sparesWorkers || b.lack.machines > 0) && z.bounds != nil && z.Surplus() > 0 {
			b.zones[i].bounds = p.unlowered(z.sizedZone, Bounds{})
		}
	}
	b.drift = p.drift(b.zones, roll.Next(budget, t.need, p.extraIn(left)))

	for i, z := range b.zones {
		if z.set != nil && !z.held() {
			b.zones[i].victims, b.zones[i].causes = budget.ToMark(z.set.Name), roll.CausesOf(z.Outdated...)
		}
	}
	for i, l := range b.left {
		if l.mayGo {
			b.left[i].Replicas, b.left[i].victims = budget.Replicas(l.set.Name), budget.ToMark(l.set.Name)
		}
	}
	if p.isMoving(b, t) {
		b.record = annotations.RebalanceRecord{Total: t.need, Shares: t.shares}
	}
	b.ready, b.topsUp = t.need+budget.Spare(), t.topsUp
	return b
}

// isMoving tells whether the sets' total is, or after a failed write could be, above the size that the pool is to keep.
func (p *planner) isMoving(b budgeted, t targets) bool {
	var waits, blocked, grows, gives, recorded bool
	for _, z := range b.zones {
		if !z.held() {
			waits = waits || z.Surplus() > 0
			grows, gives = grows || z.Target > z.size(), gives || z.Target < z.size()
			recorded = recorded || rebalanceOf(z.set).Total > 0
		}
	}
	for _, l := range b.left {
		waits, blocked = waits || (l.Surplus() > 0 && l.mayGo), blocked || l.Surplus() > 0
		gives = gives || (l.mayGo && l.set.Size() > 0)
	}
	return waits || ((grows || recorded) && (blocked || gives || t.shares != "")) || (recorded && p.layout.inDoubt())
}

// members returns the sets whose Machines count towards the pool's need.
func (p *planner) members(b budgeted) []capacity.Set {
	var members []capacity.Set
	for _, z := range b.zones {
		if z.set != nil && (!z.held() || p.owns(z.set)) { // A set that cannot be adopted is not the pool's to count on.
			members = append(members,
				capacity.Set{
					MachineSet: z.set, Avoided: z.avoided, Outdated: z.Outdated, Unproven: z.Unproven, Sick: z.Sick,
				})
		}
	}
	for _, l := range b.left {
		if l.isMember() {
			members = append(members, capacity.Set{
				MachineSet: l.set, Avoided: l.avoided,
				Unproven: rollout.Unproven(p.Spoke, p.Spoke.MachinesOf(l.set.Name)),
			})
		}
	}
	return members
}

// shrink spends the budget on the zones that are being left before it evens out the others.
func (p *planner) shrink(budget *capacity.Budget, b budgeted) {
	var leaving, others []string
	targets := map[string]int32{}
	for _, z := range b.zones {
		switch {
		case z.set == nil || z.held() || p.hidesMachines(z.set):
		case len(z.Released) > 0: // They return first.
		case z.avoided:
			leaving = append(leaving, z.set.Name)
		default:
			others, targets[z.set.Name] = append(others, z.set.Name), z.Target+z.Surge
		}
	}
	for _, l := range b.left {
		if l.mayGo && len(p.Spoke.ReleasedFrom(l.set)) == 0 && !p.hidesMachines(l.set) {
			leaving = append(leaving, l.set.Name)
		}
	}
	budget.Shrink(targets, leaving, others)
}

// rebalancing says what waits for what. It is empty if nothing does.
func (p *planner) rebalancing(b budgeted) string {
	var giving, blocked, lacking []string
	for _, z := range b.zones {
		if !z.held() && z.Surplus() > 0 {
			giving = append(giving, fmt.Sprintf("%s (%d to %d)", z.set.Name, z.Replicas-z.Surge, z.Target))
		}
		wanted, ready := max(z.share, z.Target), p.countReady(z.set)
		if z.held() && z.set != nil && !p.owns(z.set) {
			// The set is not the pool's, so no event would keep a count true.
			lacking = append(lacking, z.Zone+" (left alone)")
			continue
		}
		if ready < wanted && !z.avoided {
			lacking = append(lacking, fmt.Sprintf("%s (%d of %d)", z.Zone, ready, wanted))
		}
	}
	for _, l := range b.left {
		if l.Surplus() > 0 && l.mayGo {
			giving = append(giving, fmt.Sprintf("%s (%d to 0)", l.set.Name, l.Replicas))
		} else if l.Surplus() > 0 {
			blocked = append(blocked, l.set.Name)
		}
	}

	if len(giving) > 0 && b.lack.machines > 0 {
		return "Waiting to shrink " + phrase.List(giving) + ". " + p.awaitsSiblings(b.lack)
	}
	var sentences []string
	if len(giving) > 0 {
		sentences = append(sentences, fmt.Sprintf("Waiting to shrink %s, because the pool needs %s and has %d.",
			phrase.List(giving), phrase.Count(int(b.need), "ready Machine"), b.ready))
	}
	if len(blocked) > 0 {
		sentences = append(sentences,
			"Waiting to remove "+phrase.List(blocked)+" until the problems in the pool's other conditions are solved.")
	}
	if len(sentences) == 0 {
		return ""
	}
	if len(lacking) > 0 {
		sentences = append(sentences, "Not yet ready: "+phrase.List(lacking)+".")
	} else if len(giving) > 0 && p.Pool.Spec.Autoscaling != nil {
		// They were added once, and the autoscaler has taken them away again.
		sentences = append(sentences, "No more Machines are on their way: raise minReplicas to that need, "+
			"or lower maxReplicas, until the move is over.")
	}
	return strings.Join(append(sentences,
		"If a quota keeps new Machines from starting, lower the pool's size, then raise it again."), " ")
}

// countReady is 0 for nil.
func (p *planner) countReady(set *model.MachineSet) int32 {
	if set == nil {
		return 0
	}
	return p.Spoke.CountReady(p.Spoke.MachinesOf(set.Name)...)
}

// countJoined counts the Machines that have a Node, ready or not. It is 0 for nil.
func (p *planner) countJoined(set *model.MachineSet) int32 {
	return int32(len(p.Spoke.Machines.Select(func(m *model.Machine) bool {
		return set != nil && m.Set == set.Name && !m.Deleting && m.Node != ""
	})))
}

// machines looks past this pass, to where the edit ends.
func (p *planner) machines(b budgeted) Machines {
	var m Machines
	var gone, added, outdated int
	for _, z := range b.zones {
		if p.HasOtherOwner(z.set) {
			continue
		}
		if z.set != nil {
			m.Before += machinesIn(p.Spoke, z.set)
		}
		m.After += int(z.Target)
		gone, added = gone+int(max(0, z.size()-z.Target)), added+int(max(0, z.Target-z.size()))
		if p.policy.Surge != nil && !z.held() {
			outdated += max(0, len(z.Outdated)-int(max(0, z.size()-z.Target)))
		}
	}
	for _, l := range b.left {
		if l.isMember() {
			m.Before += machinesIn(p.Spoke, l.set)
		}
		if l.mayGo {
			gone += int(l.set.Size())
		} else if l.isMember() {
			m.After += int(l.set.Size())
		}
	}
	// What a zone that is left alone cannot take stays where it is.
	kept := min(gone, max(0, int(b.need)-m.After))
	m.After, m.Replaced = m.After+kept, outdated+min(gone-kept, added)
	return m
}
