package simulation

import (
	"slices"
	"strings"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// checkEnding ends every fault, takes the remedies that only a person can,
// and expects each pool to get what it asks for.
func (h *history) checkEnding() {
	c := h.main
	h.notef("--- the end")
	c.openLedgers()
	c.heal()
	for _, p := range c.livePools() {
		p.correct()
	}
	// One remedy can uncover the need for the next.
	for round := 0; round == 0 || (round < 4 && c.needsRemedy()); round++ {
		h.runUntilQuiet(pastBackOff)
		if c.needsRemedy() {
			c.remedy()
			h.runUntilQuiet(briefWait)
		}
	}
	if slices.ContainsFunc(c.livePools(),
		func(p *machinePool) bool { return p.condition("FallbackInUse").Status == "True" }) {
		h.runUntilQuiet(pastFallback)
	}
	h.checkPromises()
	for _, p := range c.livePools() {
		p.checkSettled()
	}
	if p := c.pools[0]; p.live != nil && h.failure == "" {
		p.checkARolloutNeedsNoHelp()
	}
}

// correct mends the mistakes in a pool.
func (p *machinePool) correct() {
	p.edit(func(next *hivev1.MachinePool, s *shape) {
		isTypo := func(place string) bool { return strings.HasSuffix(place, typoZone) }
		s.zones = slices.DeleteFunc(slices.Clone(s.zones), isTypo)
		s.subnets = slices.DeleteFunc(slices.Clone(s.subnets), isTypo)
		if s.size == brokenSize {
			s.size = mendedSize
		}
		if next.Annotations[deletionPolicy] == "orphan" {
			next.Annotations[deletionPolicy] = "Orphan"
		}
		if bounds := next.Spec.Autoscaling; bounds != nil && p.platform.noScaleFromZero {
			bounds.MinReplicas = max(bounds.MinReplicas, int32(len(realZones())))
			bounds.MaxReplicas = max(bounds.MinReplicas, bounds.MaxReplicas)
		}
		if next.Annotations[maxSurge] == "0" {
			next.Annotations[maxSurge] = "1"
		}
		delete(next.Annotations, rolloutWindow)
		delete(next.Annotations, misspelt)
		next.Spec.MachineLabels = nil
		next.Annotations[override] = "true"
	})
}

func (c *cluster) failedMachines() []*model.Machine {
	return list(c.spoke.objects, func(m *model.Machine) bool { return m.Phase == "Failed" })
}

func (c *cluster) needsRemedy() bool {
	return len(c.failedMachines())+len(c.migratedMachines())+len(c.unlocatedMachines()) > 0 ||
		c.markedByHand != "" ||
		slices.ContainsFunc(c.livePools(),
			func(p *machinePool) bool { return !p.isSynced() || p.lacksAddedMachines() || p.isHalted() })
}

func (c *cluster) migratedMachines() []*model.Machine {
	return list(c.spoke.objects, func(m *model.Machine) bool { return m.ClusterAPI })
}

// unlocatedMachines are those of which a pool says that their subnet cannot be told.
func (c *cluster) unlocatedMachines() []*model.Machine {
	return c.namedBy("UpToDate", "MachineSubnetUnknown")
}

// namedBy returns the Machines that any pool's condition names while it has that reason.
func (c *cluster) namedBy(condition, reason string) []*model.Machine {
	return list(c.spoke.objects, func(m *model.Machine) bool {
		return !m.Deleting && slices.ContainsFunc(c.livePools(), func(p *machinePool) bool {
			return p.condition(condition).Reason == reason && strings.Contains(p.condition(condition).Message, m.Name)
		})
	})
}

func (p *machinePool) isHalted() bool { return p.condition("Progressing").Reason == "RolloutHalted" }

// lacksAddedMachines tells whether a pool waits for Machines that the autoscaler has removed.
// A set is given them only once.
func (p *machinePool) lacksAddedMachines() bool {
	return p.undone && p.live.Spec.Autoscaling != nil &&
		strings.Contains(p.condition("Progressing").Message, "raise minReplicas")
}

// remedy removes what others have put in the pools' way, and the Machines that have failed.
func (c *cluster) remedy() {
	c.h.notef("remedies")
	for _, p := range c.livePools() {
		if p.lacksAddedMachines() {
			p.edit(func(next *hivev1.MachinePool, _ *shape) {
				next.Spec.Autoscaling.MinReplicas = next.Spec.Autoscaling.MaxReplicas
			})
		}
		if p.sparesWorkers() {
			p.edit(func(next *hivev1.MachinePool, _ *shape) { next.Annotations[allowNoWorkers] = "true" })
		}
		if p.isHalted() { // Any edit lets it try again.
			p.edit(func(next *hivev1.MachinePool, _ *shape) { toggle(next.Annotations, rolloutOrder, "1") })
		}
	}
	for _, m := range c.migratedMachines() {
		c.editMachine(m, func(m *model.Machine) { m.ClusterAPI = false })
	}
	marked := append(c.namedBy("Progressing", "RolloutHalted"), get[*model.Machine](c.spoke.objects, c.markedByHand))
	for _, m := range order.Distinct(order.Keep(marked, func(m *model.Machine) bool {
		return m != nil && m.MarkedByOther
	})) {
		c.editMachine(m, func(m *model.Machine) { m.MarkedByOther = false })
	}
	c.markedByHand = ""
	for _, m := range c.failedMachines() {
		c.deleteMachine(m)
	}
	for _, m := range c.unlocatedMachines() {
		for _, p := range c.pools {
			if slices.Contains(p.joined(), m) {
				p.ledger.taken++
			}
		}
		c.deleteMachine(m)
	}
	if foreign := get[*model.Autoscaler](c.spoke.objects, foreignAutoscaler); foreign != nil {
		c.remove(foreign)
	}
	for _, a := range list(c.spoke.objects, func(a *model.Autoscaler) bool { return a.Labels[poolLabel] == "" }) {
		c.remove(a)
	}
	for _, set := range all[*model.MachineSet](c.spoke.objects) {
		i := slices.IndexFunc(c.pools,
			func(p *machinePool) bool { return p.live != nil && p.poolName == set.Labels[poolLabel] })
		switch {
		case i < 0:
			c.remove(set)
		case set.ClusterAPI:
			c.editSet(set, func(s *model.MachineSet) { s.ClusterAPI = false })
		case c.pools[i].condition("Synced").Reason == "DuplicateMachineSets" && !c.pools[i].inStatus(set):
			c.noteInterference(set, 0)
			c.remove(set)
		}
	}
}

func (p *machinePool) checkSettled() {
	rolls := p.live.Annotations[maxSurge] != ""
	switch {
	case !p.isSynced(), p.condition("Ready").Status != "True", p.condition("Progressing").
		Status != "False", p.surge(p.spoke.objects) > 0:
		p.h.failf("%s does not settle", p.poolName)
	case len(p.releasedIn(p.spoke.objects)) > 0:
		p.h.failf("%s leaves a Machine without a set", p.poolName)
	case p.condition("FallbackInUse").Status == "True":
		p.h.failf("%s does not return to its own type", p.poolName)
	case slices.ContainsFunc(p.spoke.setsOf(p.poolName),
		func(s *model.MachineSet) bool { return s.Annotations[scaleDownNote] != "" }):
		p.h.failf("%s still holds off the autoscaler", p.poolName)
	case rolls && !p.saysNothingIsOutdated():
		p.h.failf("the rollout of %s does not finish", p.poolName)
	case rolls && p.shapeOf(p.live).size != firstSize && p.live.Spec.Autoscaling != nil:
		p.h.count("autoscaled rollout finished")
	case rolls && p.shapeOf(p.live).size != firstSize:
		p.h.count("rollout finished")
	}
}
