package simulation

import (
	"slices"
	"strings"
	"time"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// ledger is the checks' own account of a pool's capacity, from one time of rest to the next.
type ledger struct {
	// joined holds the Machines that had had a Node at the start, ready or not.
	joined []*model.Machine
	// least is the lowest need since then, and resized is true if the pool has been given another size.
	least   int32
	resized bool
	// taken counts the Machines that other writers have cost the pool, and added those that they have given it.
	taken, added int32
	// unready names the Machines that were not ready at some time, and avoided the zones that were avoided.
	unready, avoided []string
}

// avoidedZones returns the zones that a pool or its cluster avoids.
func (p *machinePool) avoidedZones(version *hivev1.MachinePool, deployment *hivev1.ClusterDeployment) []string {
	names := strings.Split(version.Annotations[avoidZones]+","+deployment.Annotations[avoidZones], ",")
	return slices.DeleteFunc(realZones(),
		func(zone string) bool { return !slices.Contains(names, p.platform.zoneName(zone)) })
}

func (p *machinePool) total() (total int32) {
	for _, set := range p.spoke.setsOf(p.poolName) {
		if !strings.HasSuffix(set.Name, "-clone") {
			total += sizeOf(set)
		}
	}
	return total
}

// track follows the pool's need. Under autoscaling that starts from what it needed before, and moves with the
// autoscaler and the bounds alone: what the controller moves between sets does not change it.
func (p *machinePool) track() {
	l := &p.ledger
	switch {
	case p.live == nil || p.live.DeletionTimestamp != nil:
		p.need = 0
	case p.live.Spec.Replicas != nil:
		p.need = int32(*p.live.Spec.Replicas)
	case p.live.Spec.Autoscaling != nil:
		bounds := p.live.Spec.Autoscaling
		p.need = min(max(min(p.need, p.total(), l.least), bounds.MinReplicas), bounds.MaxReplicas)
	default:
		p.need = 0 // A pool without a size says nothing of what it needs.
	}
	l.least = min(l.least, p.need)
	if p.live != nil {
		l.avoided = append(l.avoided, p.avoidedZones(p.live, p.deployment)...)
	}
}

// openLedgers starts the accounts of a step.
func (c *cluster) openLedgers() {
	for _, p := range c.pools {
		p.openLedger()
	}
}

func (p *machinePool) openLedger() {
	if p.live != nil && p.live.Spec.Autoscaling != nil && p.isSynced() && !p.isWaiting() {
		p.undone = false
		p.need = p.total() // With nothing on the move, the sets tell what the autoscaler has added.
	}
	p.ledger = ledger{least: p.need}
	p.track()
	p.ledger.least = p.need
	for _, m := range p.joined() {
		p.ledger.joined = append(p.ledger.joined, m)
		if !p.spoke.ready(m) {
			p.ledger.unready = append(p.ledger.unready, m.Name)
		}
	}
}

// joined returns the pool's Machines that serve, or will again once their Nodes are back.
func (p *machinePool) joined() (machines []*model.Machine) {
	machines = p.releasedIn(p.spoke.objects)
	for _, set := range p.spoke.setsOf(p.poolName) {
		machines = append(machines, p.spoke.machinesOf(set)...)
	}
	return slices.DeleteFunc(machines, func(m *model.Machine) bool { return m.Node == "" })
}

// releasedIn returns the Machines that the pool has taken out of their sets, to have them replaced.
func (p *machinePool) releasedIn(o objects) []*model.Machine {
	if len(p.released) == 0 {
		return nil
	}
	return list(o, func(m *model.Machine) bool {
		return m.Set == "" && m.MachineLabels[setLabel] == "" && !m.Deleting && slices.Contains(p.released, m.Name)
	})
}

// noteInterference records that another writer has changed a set's replicas, or taken the set away.
func (c *cluster) noteInterference(set *model.MachineSet, replicas int32) {
	for _, p := range c.pools {
		if p.poolName != set.Labels[poolLabel] {
			continue
		}
		p.ledger.added += max(0, replicas-set.Replicas)
		if lost := set.Replicas - replicas; lost > 0 {
			p.ledger.taken += lost
			p.undone = true
			if p.live != nil && p.live.Spec.Replicas == nil {
				p.need -= lost
				p.ledger.least -= lost
			}
		}
	}
}

func (c *cluster) noteUnready(machine string) {
	for _, p := range c.pools {
		p.ledger.unready = append(p.ledger.unready, machine)
	}
}

// The sixth promise, on the spoke itself: but for a smaller size and other writers, the pool never ends up with
// fewer Nodes than it had and needs. A Node that is down counts, or reboots could wear the pool away.
func (p *machinePool) checkMakeBeforeBreak() {
	l, now := &p.ledger, p.joined()
	have := int32(len(now)) + l.taken
	for _, m := range l.joined {
		gone := !slices.ContainsFunc(now, func(other *model.Machine) bool { return other.Name == m.Name })
		if gone && slices.Contains(l.unready, m.Name) &&
			(l.resized || slices.Contains(l.avoided, p.instanceOf(m.ProviderSpec).zone)) {
			have++
		}
	}
	if had := int32(len(l.joined)); have < min(had, l.least) {
		p.h.failf("%s had %d Nodes and needs %d, but is down to %d", p.poolName, had, l.least, len(now))
	}
}

// secured counts the ready Machines that the pool keeps if each set's controller makes the worst choice.
func (p *machinePool) secured(o objects) (ready int32) {
	kept := p.releasedIn(o)
	for _, set := range o.setsOf(p.poolName) {
		_, staying := o.shrink(set)
		kept = append(kept, staying...)
	}
	for _, m := range kept {
		if o.ready(m) && !o.isInterrupted(m) {
			ready++
		}
	}
	return ready
}

// The sixth promise, by what one pass could see: it gives up a ready Machine only if enough others are ready.
func (p *machinePool) checkBudget(before int32) {
	need := p.ledger.least
	if after := p.secured(p.link.mirror); after < min(before, need) {
		p.h.failf("a pass left %s with %d of %d ready Machines, and it needs %d", p.poolName, after, before, need)
	} else if after < before {
		p.h.count("ready Machine given up")
	}
}

// checkWaiting expects a pool that says that it waits to have cause.
func (p *machinePool) checkWaiting() {
	switch p.condition("Progressing").Reason {
	case "Rebalancing":
		p.h.count("Rebalancing")
		if replicas := p.live.Spec.Replicas; replicas != nil &&
			int64(p.secured(p.spoke.objects)) > *replicas+int64(p.surge(p.spoke.objects))+p.othersLack() &&
			// They cannot be marked to go.
			len(list(p.spoke.objects, func(m *model.Machine) bool { return m.ClusterAPI })) == 0 {
			p.h.failf("%s waits, although it has ready Machines to spare", p.poolName)
		}
	case "DrainBlocked":
		p.h.count("DrainBlocked")
		if !p.drainsBlock {
			p.h.failf("%s tells of a blocked drain, but there is none", p.poolName)
		}
		return
	}
	for _, set := range p.spoke.setsOf(p.poolName) {
		for _, m := range list(p.spoke.objects,
			func(m *model.Machine) bool { return m.Set == set.Name && m.Deleting }) {
			if time.Since(m.Drain.Since) > grace+briefWait {
				p.h.failf("%s does not tell that the drain of %s is blocked", p.poolName, m.Name)
			}
		}
	}
}

// activeZones returns the zones that get a share, in no order. It is empty if the pool avoids them all.
func (p *machinePool) activeZones() []string {
	zones := p.wantedZones(p.live)
	if len(zones) == 0 {
		for _, set := range p.spoke.setsOf(p.poolName) {
			zones = append(zones, p.zoneOf(set))
		}
	}
	avoided := p.avoidedZones(p.live, p.deployment)
	return slices.DeleteFunc(zones, func(zone string) bool { return slices.Contains(avoided, zone) })
}

// checkAvoidedZonesAreLeft judges a pool that is synced and waits for nothing.
func (p *machinePool) checkAvoidedZonesAreLeft() {
	active, spec := p.activeZones(), p.live.Spec
	if len(active) == 0 || (spec.Replicas == nil && spec.Autoscaling == nil) {
		return
	}
	for _, set := range p.wantedSets() {
		if slices.Contains(active, p.zoneOf(set)) {
			continue
		}
		p.h.count("zone left")
		if set.Replicas > 0 {
			p.h.failf("%s has %d replicas in an avoided zone, and %s waits for nothing",
				set.Name, set.Replicas, p.poolName)
		}
	}
}
