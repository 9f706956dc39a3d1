package simulation

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

const (
	allowNoWorkers = "poolkeeper.io/allow-no-workers"
	misspelt       = "poolkeeper.io/rollout-windows"
)

// hazard makes one thing happen that the default settings have to keep harmless.
func (h *history) hazard() {
	p := pick(h, h.main.pools[0], h.main.pools[0], pick(h, h.main.pools...))
	if p.live == nil {
		return
	}
	released := slices.DeleteFunc(p.releasedIn(p.spoke.objects), func(m *model.Machine) bool {
		return !p.spoke.ready(m) || p.spoke.isInterrupted(m) || m.ClusterAPI
	})
	switch roll := h.rand.IntN(100); {
	case len(released) > 0 && h.chance(70):
		p.interrupt(pick(h, released...))
	case roll < 15 && p.platform.hasSubnets:
		p.scarceSize = p.shapeOf(p.live).size
		h.notef("faults: %+v", p.faults)
		p.edit(func(next *hivev1.MachinePool, _ *shape) {
			next.Annotations[fallbackTypes] = instanceType(fallbackSizes()[0]) + "," + instanceType(fallbackSizes()[1])
			next.Spec.Replicas, next.Spec.Autoscaling = new(int64(8)), nil
		})
	case roll < 35:
		p.edit(func(next *hivev1.MachinePool, _ *shape) { toggle(next.Annotations, misspelt, someMinutes) })
	case roll < 55:
		p.edit(func(next *hivev1.MachinePool, _ *shape) {
			next.Spec.Taints = []corev1.Taint{{Key: pick(h, "x", "y"), Effect: corev1.TaintEffectNoExecute}}
			next.Annotations[syncMachines] = "true"
		})
	case roll < 85:
		for _, each := range h.main.livePools() {
			if h.chance(80) {
				each.edit(func(next *hivev1.MachinePool, _ *shape) {
					next.Spec.Replicas, next.Spec.Autoscaling = new(int64(0)), nil
				})
			}
		}
	case roll < 90:
		p.edit(func(next *hivev1.MachinePool, _ *shape) { toggle(next.Annotations, allowNoWorkers, "true") })
	default:
		p.edit(func(next *hivev1.MachinePool, _ *shape) {
			next.Annotations[deletionPolicy], next.DeletionTimestamp = "Delete", &next.CreationTimestamp
		})
	}
}

// interrupt gives notice that a spot instance goes. No health check sees that on a released Machine.
func (p *machinePool) interrupt(m *model.Machine) {
	p.notef("%s is interrupted", m.Name)
	p.h.count("released Machine interrupted")
	node := *get[*model.Node](p.spoke.objects, m.Node)
	node.Terminating = true
	p.put(&node)
	p.ledger.taken++
}

func (o objects) isInterrupted(m *model.Machine) bool {
	node := get[*model.Node](o, m.Node)
	return node != nil && node.Terminating
}

// workers returns the Machines that take ordinary pods and stay, if each set's controller makes the worst choice.
func (o objects) workers() []*model.Machine {
	kept := list(o, func(m *model.Machine) bool {
		return m.Set == "" && m.MachineLabels[setLabel] == "" && !m.Deleting
	})
	for _, set := range list(o, func(s *model.MachineSet) bool { return !s.Deleting }) {
		_, staying := o.shrink(set)
		kept = append(kept, staying...)
	}
	return slices.DeleteFunc(kept, func(m *model.Machine) bool {
		node := get[*model.Node](o, m.Node)
		return !o.ready(m) || node.Cordoned || node.Terminating || len(node.Taints)+len(m.Taints) > 0
	})
}

// guardPass returns the check that one pass has kept to the defaults, by what it could see.
func (p *machinePool) guardPass() (judge func()) {
	mirror := p.link.mirror
	hadWorkers, ready := len(mirror.workers()) > 0, p.secured(mirror)
	stepping := len(p.releasedIn(mirror)) > 0 ||
		slices.ContainsFunc(mirror.setsOf(p.poolName), func(s *model.MachineSet) bool { return surgeOf(s) > 0 })
	given := p.cached.Annotations
	return func() {
		if hadWorkers && len(mirror.workers()) == 0 && given[allowNoWorkers] != "true" {
			p.h.failf("%s took the cluster's last worker", p.poolName)
		}
		if given[misspelt] != "" && !stepping && p.secured(mirror) < ready {
			p.h.failf("%s gave up a ready Machine despite a misspelt annotation", p.poolName)
		}
	}
}

// checkDefaults judges a write as it lands.
func (p *machinePool) checkDefaults(change model.Change) {
	switch after := change.After.(type) {
	case *model.MachineSet:
		before, existed := change.Before.(*model.MachineSet)
		if existed && p.cached.Annotations[misspelt] != "" && (before.ProviderSpec != after.ProviderSpec ||
			!slices.Equal(before.Taints, after.Taints) || !maps.Equal(before.NodeLabels, after.NodeLabels)) {
			p.h.failf("the template of %s changed despite a misspelt annotation", after.Name)
		}
	case *model.Machine:
		had := change.Before.(*model.Machine).Taints
		if node := get[*model.Node](p.link.mirror, after.Node); node != nil {
			had = slices.Concat(had, node.Taints)
		}
		p.checkEvictsNothing(after.Name, had, after.Taints)
	case *model.Node:
		p.checkEvictsNothing(after.Name, change.Before.(*model.Node).Taints, after.Taints)
	}
	if set, ok := change.Before.(*model.MachineSet); ok && slices.Contains(p.disowned, set.UID) && !p.inStatus(set) {
		switch change.Verb {
		case model.Delete:
			p.h.failf("%s was deleted, although the pool had disowned it", set.Name)
		case model.Orphan:
			p.h.count("disowned set spared")
		default:
		}
	}
}

func addsNoExecute(before, after []corev1.Taint) bool {
	return slices.ContainsFunc(after, func(t corev1.Taint) bool {
		return t.Effect == corev1.TaintEffectNoExecute && !slices.Contains(before, t)
	})
}

func (p *machinePool) checkEvictsNothing(name string, before, after []corev1.Taint) {
	if addsNoExecute(before, after) {
		p.h.failf("%s was given a NoExecute taint while it runs", name)
	}
}

func (p *machinePool) sparesWorkers() bool { return p.condition("Synced").Reason == "LastWorkers" }

// checkDefaultsAtRest expects a pool to hold back only with cause, and to keep no Machine that is lost.
func (p *machinePool) checkDefaultsAtRest() {
	p.disowned = nil
	if p.isOutOfReach() {
		return
	}
	if p.live.Annotations[misspelt] != "" {
		p.h.count("braked")
		if p.condition("UnsupportedConfiguration").Reason != "InvalidPool" {
			p.h.failf("%s does not report its misspelt annotation", p.poolName)
		}
	}
	if p.sparesWorkers() {
		p.h.count("LastWorkers")
		for _, m := range p.spoke.workers() {
			if set := get[*model.MachineSet](p.spoke.objects, m.Set); set != nil &&
				set.Labels[poolLabel] != p.poolName &&
				set.Labels[poolLabel] != "" {
				p.h.failf("%s waits for another worker, but there is %s", p.poolName, m.Name)
			}
		}
	}
	for _, m := range p.releasedIn(p.spoke.objects) {
		if p.spoke.isInterrupted(m) && !m.ClusterAPI && p.live.DeletionTimestamp == nil {
			p.h.failf("nothing drains %s, which is interrupted", m.Name)
		}
	}
	for _, set := range p.spoke.setsOf(p.poolName) {
		if p.condition("Synced").Reason == "DuplicateMachineSets" && !p.inStatus(set) &&
			strings.Contains(p.condition("Synced").Message, "MachineSet "+set.Name+" has") {
			p.disowned = append(p.disowned, set.UID)
		}
	}
	if !p.isSynced() || p.live.Annotations[maxSurge] != "" || p.isWaiting() {
		return
	}
	for _, set := range p.wantedSets() {
		for _, m := range p.spoke.machinesOf(set) {
			size := p.instanceOf(m.ProviderSpec).size
			if m.Phase == "Failed" && !m.ClusterAPI && size == brokenSize &&
				p.instanceOf(set.ProviderSpec).size != size {
				p.h.failf("%s failed on an earlier template, and is still there", m.Name)
			}
		}
	}
}
