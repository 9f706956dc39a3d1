package simulation

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

func addWishes(annotations map[string]string, wishes model.Wishes) {
	if wishes.Replace {
		annotations["poolkeeper.io/replace"] = "true"
	}
	if wishes.DoNotDisrupt {
		annotations["poolkeeper.io/do-not-disrupt"] = "true"
	}
}

// TestCausesAndRenamesCostNoCapacity has Machines replaced for one cause after another, across restarts and lagging
// watches, beside one that is protected. Then it renames the pool.
func TestCausesAndRenamesCostNoCapacity(t *testing.T) {
	t.Parallel()
	for seed := range uint64(14) {
		var h *history
		synctest.Test(t, func(t *testing.T) {
			h = newHistory(t.Context(), *firstSeed+seed, tally{})
			h.renew()
			h.controller.stop()
			time.Sleep(time.Hour) // Lets look-ups run out.
		})
		if h.failure != "" {
			t.Fatal(h.failure)
		}
	}
}

func (h *history) renew() {
	const size = 6
	c, p := h.main, h.main.pools[0]
	c.drainsBlock = false
	p.edit(func(next *hivev1.MachinePool, _ *shape) {
		next.Annotations = map[string]string{override: "true", maxSurge: "1"}
		next.Spec.Replicas, next.Spec.Autoscaling = new(int64(size)), nil
		if h.chance(50) {
			next.Spec.Replicas = nil
			next.Spec.Autoscaling = &hivev1.Autoscaling{MinReplicas: size, MaxReplicas: size}
		}
	})
	h.runUntilQuiet(pastBackOff)
	serving := []*machinePool{p}
	h.onWrite = func(writer *machinePool, _ model.Change) {
		var ready int32
		for _, each := range serving {
			ready += each.secured(c.spoke.objects)
		}
		if ready < size {
			h.failf("%s wrote with only %d of %d Machines ready", writer.poolName, ready, size)
		}
	}
	protected := pick(h, p.joined()...)
	c.editMachine(protected, func(m *model.Machine) { m.DoNotDisrupt = true })
	h.runUntilQuiet(briefWait)

	for _, cause := range h.rand.Perm(4) {
		before := p.joined()
		due := slices.DeleteFunc(slices.Clone(before), func(m *model.Machine) bool { return m.Name == protected.Name })
		c.openLedgers()
		due = p.giveCause(cause, due)
		h.stumble()
		for _, m := range before {
			stays := slices.ContainsFunc(p.joined(), func(other *model.Machine) bool { return other.Name == m.Name })
			if stays == slices.Contains(due, m) {
				h.failf("after cause %d, whether %s is still there is %v", cause, m.Name, stays)
			}
		}
		if reason := p.condition("Progressing").Reason; len(due) > 1 && reason != "DoNotDisrupt" {
			h.failf("after cause %d, Progressing says %s", cause, reason)
		}
		p.edit(func(next *hivev1.MachinePool, _ *shape) { delete(next.Annotations, "poolkeeper.io/max-age") })
		h.runUntilQuiet(briefWait)
	}

	c.openLedgers()
	p.edit(func(next *hivev1.MachinePool, _ *shape) {
		next.Annotations[deletionPolicy], next.DeletionTimestamp = "Delete", new(metav1.Now())
	})
	h.controller.runDue()
	c.addPool("renamed", size, "a", "b", "c")
	serving = append(serving, c.pools[len(c.pools)-1])
	h.stumble()
	if p.live != nil || serving[1].secured(c.spoke.objects) != size {
		h.failf("the pool has not been renamed")
	}
}

// TestSpotReturnsAndCostsNoCapacity has a spot pool grow while there is no spot capacity, try for it in vain,
// and then get it back.
func TestSpotReturnsAndCostsNoCapacity(t *testing.T) {
	t.Parallel()
	for n := range uint64(*histories/25 + 1) {
		simulate(t, (*history).returnToSpot, 2*(*firstSeed+n), tally{}) // Even seeds are on AWS.
	}
}

func (h *history) returnToSpot() {
	c, p := h.main, h.main.pools[0]
	c.drainsBlock = false
	autoscales := h.chance(50)
	resize := func(size int32) {
		c.openLedgers()
		p.edit(func(next *hivev1.MachinePool, s *shape) {
			s.spot = true
			next.Annotations = map[string]string{override: "true", maxSurge: "1", fallbackTypes: "on-demand"}
			next.Spec.Replicas, next.Spec.Autoscaling = new(int64(size)), nil
			if autoscales {
				next.Spec.Replicas = nil
				next.Spec.Autoscaling = &hivev1.Autoscaling{MinReplicas: size, MaxReplicas: size}
			}
		})
		h.runUntilQuiet(pastGrace)
	}
	const size = 6
	expect := func(when string, want int) {
		onDemand := slices.DeleteFunc(p.joined(),
			func(m *model.Machine) bool { return c.instanceOf(m.ProviderSpec).spot })
		if ready := p.secured(c.spoke.objects); len(onDemand) != want || ready < size || p.isHalted() {
			h.failf("%s, %d Machines are ready and %d on demand, and halted is %v",
				when, ready, len(onDemand), p.isHalted())
		}
	}
	resize(3)
	c.noSpot = true
	resize(size)
	expect("after the fallback", 3)

	h.onWrite = func(writer *machinePool, _ model.Change) {
		if ready := p.secured(c.spoke.objects); ready < size {
			h.failf("%s wrote with only %d of %d Machines ready", writer.poolName, ready, size)
		}
	}
	for _, c.noSpot = range []bool{true, false} {
		for until := time.Now().Add(3 * time.Hour); h.failure == "" && time.Now().Before(until); {
			c.openLedgers()
			h.stumble()
			h.runUntilQuiet(pastGrace)
		}
		if c.noSpot {
			expect("after tries in vain", 3)
		}
	}
	expect("with spot capacity back", 0)
}

// giveCause returns those of the Machines that are to be replaced for it.
func (p *machinePool) giveCause(cause int, machines []*model.Machine) []*model.Machine {
	switch cause {
	case 0:
		p.edit(func(_ *hivev1.MachinePool, s *shape) { s.size = lastSize })
	case 1:
		p.edit(func(next *hivev1.MachinePool, _ *shape) {
			next.Annotations["poolkeeper.io/replace-before"] = time.Now().Format(time.RFC3339)
		})
	case 2:
		p.edit(func(next *hivev1.MachinePool, _ *shape) { next.Annotations["poolkeeper.io/max-age"] = "3h" })
		youngest := slices.MaxFunc(machines, func(a, b *model.Machine) int { return a.Created.Compare(b.Created) })
		for p.h.failure == "" && time.Since(youngest.Created) < 3*time.Hour {
			p.h.runUntilQuiet(pastGrace)
		}
	default:
		one := pick(p.h, machines...)
		node := *get[*model.Node](p.spoke.objects, one.Node)
		node.Replace = true
		p.put(&node)
		return []*model.Machine{one}
	}
	return machines
}

// stumble lets the controller get some way on lagging watches, restarts it, and lets it finish.
func (h *history) stumble() {
	for range h.rand.IntN(12) {
		h.main.deliverSome()
		h.controller.runSome()
		h.main.tick()
		time.Sleep(time.Second)
	}
	h.restart()
	h.runUntilQuiet(pastBackOff)
}
