package simulation

import (
	"cmp"
	"slices"
	"strings"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// listedZones returns the zones that a pool's own lists name.
func (s shape) listedZones() []string {
	zones := slices.Clone(s.zones)
	if len(zones) == 0 {
		for _, id := range s.subnets {
			zones = append(zones, id[len(id)-1:])
		}
	}
	return zones
}

func (s shape) allows(is instance) bool {
	return len(s.subnets) == 0 || slices.Contains(s.subnets, is.subnet)
}

func (p *machinePool) setsIn(o objects, zone string) []*model.MachineSet {
	return slices.DeleteFunc(o.setsOf(p.poolName), func(s *model.MachineSet) bool { return p.zoneOf(s) != zone })
}

// inStatus tells whether any version of the pool that the controller may hold lists the set.
func (p *machinePool) inStatus(set *model.MachineSet) bool {
	return slices.ContainsFunc(
		append([]*hivev1.MachinePool{p.cached, p.live}, p.undelivered...), func(version *hivev1.MachinePool) bool {
			return version != nil && slices.ContainsFunc(version.Status.MachineSets,
				func(s hivev1.MachineSetStatus) bool { return s.Name == set.Name })
		})
}

// beginPass returns the check of what one pass has done as a whole.
func (p *machinePool) beginPass() (judge func()) {
	mirror := p.link.mirror
	if mirror == nil {
		return func() {}
	}
	writes, sets, ready, released := p.writes, mirror.setsOf(p.poolName), p.secured(mirror), len(p.released)
	checkDefaults, checkRule := p.guardPass(), p.guardRule(sets)
	return func() {
		if p.writes != writes {
			checkDefaults()
			checkRule()
			p.checkSurge(sets)
			p.checkBudget(ready)
		}
		if len(p.released) > released {
			p.checkStepMayBegin()
		}
	}
}

func (p *machinePool) checkSurge(before []*model.MachineSet) {
	raised := func(was *model.MachineSet) bool {
		return surgeOf(get[*model.MachineSet](p.link.mirror, was.Name)) > surgeOf(was)
	}
	if !slices.ContainsFunc(before, raised) {
		return
	}
	p.h.count("surge raised")
	p.checkStepMayBegin()
}

// surge counts the extra replicas of the pool's sets, but for those that a clone has only copied.
func (p *machinePool) surge(o objects) (total int32) {
	for _, set := range o.setsOf(p.poolName) {
		if !strings.HasSuffix(set.Name, "-clone") && p.inStatus(set) {
			total += surgeOf(set)
		}
	}
	return total
}

// checkWrite judges a write as it lands, by what the controller could see.
func (p *machinePool) checkWrite(change model.Change) {
	p.checkDefaults(change)
	switch before := change.Before.(type) {
	case *model.MachineSet:
		p.checkSetWrite(change, before)
	case *model.Machine:
		p.checkMachineWrite(change, before)
	case *model.Autoscaler:
		if before.Labels[poolLabel] != p.poolName {
			p.h.failf("%s wrote to %s, which is not its autoscaler", p.poolName, before.Name)
		}
	}
}

func (p *machinePool) checkMachineWrite(change model.Change, before *model.Machine) {
	// The same pass may be adopting its set.
	set := get[*model.MachineSet](p.link.mirror, before.Set)
	if !slices.Contains(p.released, before.Name) &&
		(set == nil || cmp.Or(set.Labels[poolLabel], p.poolName) != p.poolName) {
		p.h.failf("%s wrote to %s, which is not its Machine", p.poolName, before.Name)
	}
	if change.Verb == model.Delete && (p.live == nil || p.isPaused()) {
		p.h.failf("%s was deleted for a pool that is gone or paused", before.Name)
	}
	switch after, kept := change.After.(*model.Machine); {
	case before.ClusterAPI:
		p.h.failf("%s wrote to %s, which Cluster API is in charge of", p.poolName, before.Name)
	case !kept && before.Set == "":
		p.checkReplacementServes(before)
	case !kept && p.live != nil && before.Node != "" && !p.link.mirror.ready(before) && p.isReverted(before):
		p.ledger.taken++ // It is the one kind of Machine that goes although its Node may only be rebooting.
	case kept && before.Set != "" && after.Set == "":
		p.checkRelease(before, after)
	case kept && before.Set == "" && after.Set != "":
		p.h.count("released Machine returned")
	}
}

// isReverted tells whether a rolling pool has gone back from a Machine's size to that of an older one.
func (p *machinePool) isReverted(m *model.Machine) bool {
	size := p.shapeOf(p.live).size
	return p.live.Annotations[maxSurge] != "" && p.instanceOf(m.ProviderSpec).size != size &&
		slices.ContainsFunc(p.ledger.joined, func(older *model.Machine) bool {
			return older.Created.Before(m.Created) && p.instanceOf(older.ProviderSpec).size == size
		})
}

// makesRoom tells whether a write only gives a set back the replicas that it had when the pool released its Machine.
func (p *machinePool) makesRoom(change model.Change, before *model.MachineSet) bool {
	after, stays := change.After.(*model.MachineSet)
	return stays && len(change.Edits()) == 1 && after.Replicas > before.Replicas &&
		slices.ContainsFunc(p.releasedIn(p.link.mirror), func(m *model.Machine) bool {
			return m.Released.Set == before.Name && after.Replicas <= m.Released.Replicas
		})
}

func (p *machinePool) checkSetWrite(change model.Change, before *model.MachineSet) {
	mayLackOwner := change.Verb == model.Adopt || p.makesRoom(change, before)
	if owner := before.Labels[poolLabel]; owner != p.poolName && (!mayLackOwner || owner != "") {
		p.h.failf("%s wrote to %s, which is not its set", p.poolName, before.Name)
	}
	if change.Verb == model.Delete {
		p.checkDoubtNeverDeletes(before)
		return
	}
	after := change.After.(*model.MachineSet)
	if before.NodeLabels[foreignLabel] != after.NodeLabels[foreignLabel] {
		p.h.failf("%s lost another writer's label", before.Name)
	}
	if before.ProviderSpec != after.ProviderSpec &&
		p.known().Annotations[override] == "" && !p.fallsBack(before, after) {
		p.h.failf("the providerSpec of %s was rewritten without the override", before.Name)
	}
	if own := p.ownSize(before); change.Verb == model.Orphan && own != p.instanceOf(before.ProviderSpec).size {
		p.h.count("own type given back")
		if p.instanceOf(after.ProviderSpec).size != own {
			p.h.failf("%s is orphaned with a fallback type", before.Name)
		}
	}
	if sizeOf(after) != sizeOf(before) && p.cloud.isDown() {
		p.h.count("scaled while EC2 was down")
	}
}

// The first promise. A delete is judged by what the hub holds, however stale the controller's cache is.
func (p *machinePool) checkDoubtNeverDeletes(set *model.MachineSet) {
	version := p.live
	if version == nil || p.isPaused() {
		p.h.failf("%s was deleted for a pool that is gone or paused", set.Name)
		return
	}
	if version.DeletionTimestamp != nil {
		if policy := version.Annotations[deletionPolicy]; policy != "Delete" {
			p.h.failf("%s was deleted under the policy %q", set.Name, policy)
		}
		return
	}
	s := p.shapeOf(version)
	zones := p.wantedZones(version)
	if len(zones) == 0 || slices.Contains(zones, p.zoneOf(set)) {
		p.h.failf("%s was deleted, but the pool does not exclude its zone", set.Name)
	}
	for _, zone := range zones {
		if !slices.ContainsFunc(p.setsIn(p.link.mirror, zone),
			func(other *model.MachineSet) bool { return s.allows(p.instanceOf(other.ProviderSpec)) }) {
			p.h.failf("%s was deleted while zone %s has no set", set.Name, zone)
		}
	}
	oddName := strings.HasSuffix(set.Name, "-odd") || strings.HasSuffix(set.Name, "-clone")
	if set.ClusterAPI || (oddName && !p.inStatus(set)) {
		p.h.failf("%s was deleted, but the pool was not in charge of it", set.Name)
	}
}

func (p *machinePool) checkRemoval() {
	// The spoke lets no label be taken from a set that Cluster API is in charge of.
	keepsLabel := func(s *model.MachineSet) bool { return s.ClusterAPI }
	if p.link.mirror == nil {
		p.h.failf("%s went although its spoke was not seen", p.poolName)
	} else if left := slices.DeleteFunc(p.link.mirror.setsOf(p.poolName), keepsLabel); len(left) > 0 {
		p.h.failf("%s went while it still owned %s", p.poolName, left[0].Name)
	} else if left := p.releasedIn(p.link.mirror); len(left) > 0 {
		p.h.failf("%s went and left %s without a set", p.poolName, left[0].Name)
	}
}
