package plan

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/capacity"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// keptSurge is the part of a set's surge that is still of use. The rest shrinks like any surplus.
func (p planner) keptSurge(z rollingZone, target int32, halt annotations.RolloutRecord) int32 {
	switch {
	case z.set == nil:
		return 0
	case z.held(), p.layout.generator == nil:
		return z.set.Surge()
	case p.options.RollsOut() && p.Pool.Spec.Autoscaling == nil && halt.Halt == "":
		return min(z.set.Surge(), int32(len(p.replaceable(z))-len(z.unusable)), target)
	default:
		return 0
	}
}

// rollOut takes the next step in replacing outdated Machines: it ends the steps whose replacements
// are ready, and begins as many as max-surge has room for.
func (p planner) rollOut(b budgeted, budget *capacity.Budget) budgeted {
	b.zones = slices.Clone(b.zones)
	for i, z := range b.zones {
		if len(z.released) > 0 {
			var more extras
			b.zones[i], more = p.endRelease(z, budget, haltOf(b.rolling()).Halt != "")
			b.extras = b.and(more)
		}
	}

	stall, why := p.stall(b.rolling())
	if b.drift != nil && b.drift.Outdated > 0 && p.options.RollsOut() && !p.layout.inDoubt() {
		b = p.stepZones(b, budget, stall)
	}
	b.extras = b.and(p.keepRecords(b.zones)).and(p.holdOffScaleDown(b.zones))
	for _, z := range b.zones {
		b.extras = b.and(p.retryFailed(z))
	}

	if b.drift != nil && b.drift.Outdated > 0 {
		underWay := slices.ContainsFunc(b.zones,
			func(z budgetedZone) bool { return !z.held() && (z.surge > 0 || len(z.released) > 0) })
		drift := *b.drift
		drift.Stall, drift.Stalled, drift.Progress = stall, why, p.progress(b.zones, drift.Outdated)
		drift.RollingOut = stall == notStalled || (underWay && stall != halted && stall != notAsked && !p.sparesWorkers)
		_, windowChanges := p.options.Window(p.Now)
		b.drift, b.again = &drift, order.Earliest(b.again, windowChanges)
	}
	return b
}

func (b budgeted) rolling() []rollingZone {
	zones := make([]rollingZone, len(b.zones))
	for i, z := range b.zones {
		zones[i] = z.rollingZone
	}
	return zones
}

func (p planner) stepZones(b budgeted, budget *capacity.Budget, stall Stall) budgeted {
	room := p.options.Surge(b.need) - p.extra(b)
	for i, z := range b.zones {
		if !p.standsStill(z) {
			continue
		}
		if lowered := p.lowerSurge(z, budget, stall == halted); lowered > 0 {
			b.zones[i].surge, b.zones[i].replicas = z.surge-lowered, z.replicas-lowered
			continue
		}
		if stall != notStalled || budget.Spare() < 0 || len(z.unusable)+len(z.stuck) > 0 || p.Spoke.AwaitsRules {
			continue
		}
		if p.Pool.Spec.Autoscaling == nil {
			raise := max(0, min(room, int32(len(p.replaceable(z.rollingZone)))-z.surge, z.target-z.surge))
			b.zones[i].surge, b.zones[i].replicas, room = z.surge+raise, z.replicas+raise, room-raise
		} else {
			releases := p.release(z, room)
			b.zones[i].releasing = len(releases) > 0
			b.machines = slices.Concat(b.machines, releases)
			room = room - int32(len(releases))
		}
	}
	return b
}

// standsStill tells whether a set has the very Machines that it asks for. Only then is a step safe.
func (p planner) standsStill(z budgetedZone) bool {
	return !z.held() && z.set != nil && !p.hidesMachines(z.set) && len(z.released) == 0 &&
		z.replicas == z.set.Replicas && z.surplus() == 0 && len(p.Spoke.MachinesOf(z.set.Name)) == int(z.replicas)
}

// extra is the number of Machines beyond the sets' targets: asked for, running, released or still draining.
func (p planner) extra(b budgeted) int32 {
	extra := int32(len(p.Draining()))
	for _, z := range b.zones {
		if z.set != nil {
			extra += max(int32(len(p.Spoke.MachinesOf(z.set.Name))), z.replicas) + int32(len(z.released)) - z.target
		}
	}
	for _, l := range b.left {
		if p.isKnown(l.set) { // It is on its way out, but its steps are still running.
			extra += l.set.Surge() + int32(len(p.Spoke.ReleasedFrom(l.set)))
		}
	}
	return extra
}

// lowerSurge removes the outdated Machines whose replacements are ready, and returns how many.
func (p planner) lowerSurge(z budgetedZone, budget *capacity.Budget, isHalted bool) int32 {
	goes := func(m *model.Machine) bool {
		if !z.isOutdated(m) || m.ClusterAPI {
			return false
		}
		if m.Node == "" {
			return !z.isReplacement(m)
		}
		return !isHalted && p.Spoke.IsReady(m) && p.standIns(z, m, budget.Staying(z.set.Name)) >= z.target
	}
	var removed int32
	for !p.sparesWorkers && removed < z.surge && budget.Remove(z.set.Name, goes) != nil {
		removed++
	}
	return removed
}

// standIns counts the other Machines that can be trusted with the work of one that is to go.
// If that one is unproven itself, outdated ones like it will do:
// else a rule that no old Node meets would stop the cure.
func (p planner) standIns(z budgetedZone, going *model.Machine, machines []*model.Machine) int32 {
	var count int32
	for _, m := range machines {
		if m != going && p.Spoke.IsReady(m) &&
			(!z.isUnproven(m) || (z.isUnproven(going) && z.isOutdated(m) && !z.isReplacement(m))) {
			count++
		}
	}
	return count
}
