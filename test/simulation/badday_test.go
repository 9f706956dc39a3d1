package simulation

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// What can be under way on a bad day.
const (
	aFallback = "a fallback"
	aSurge    = "a surge"
	aRelease  = "an autoscaled step"
	anOutage  = "a zone outage"
)

// TestBadDays begins one thing in each history, and lets two or three mishaps meet it at once.
func TestBadDays(t *testing.T) {
	interesting := []string{
		aFallback, aSurge, aRelease, anOutage, "overdue step halted", "harmless day", "size kept in an outage",
		"own type given back", "health check deleted a Machine",
	}
	for _, m := range mishaps() {
		interesting = append(interesting, m.name)
	}
	simulateMany(t, (*history).badDay, interesting)
}

func TestBadDaysThatOnceFailed(t *testing.T) {
	for _, seed := range []uint64{111, 178, 774, 869, 926, 1395, 1405, 4363} {
		simulate(t, (*history).badDay, seed, tally{})
	}
}

// mishap is one thing that goes wrong. A harmless one is no failure of a replacement, and must halt nothing.
type mishap struct {
	name     string
	harmless bool
	happen   func(*machinePool)
}

func mishaps() []mishap {
	return []mishap{
		{"a health check deletes Machines", false, func(p *machinePool) { p.healthCheck = true }},
		{"no Machine is made", false, func(p *machinePool) { p.noLaunches = true }},
		{"a Machine is marked", false, (*machinePool).markByHand},
		{"a type is set by hand", false, (*machinePool).retypeByHand},
		{"a record is spoilt", false, (*machinePool).spoilRecord},
		{"a webhook drops records", false, func(p *machinePool) {
			p.dropped = pick(p.h, records(), []string{pick(p.h, records()...)})
		}},
		{"a write is refused", false, func(p *machinePool) { p.frozen = p.someSet().Name }},
		{"the pool is invalid", false, func(p *machinePool) {
			p.edit(func(next *hivev1.MachinePool, _ *shape) { next.Spec.MachineLabels = map[string]string{"a b": ""} })
		}},
		{"the pool is orphaned", false, func(p *machinePool) {
			p.edit(func(next *hivev1.MachinePool, _ *shape) {
				next.Annotations[deletionPolicy], next.DeletionTimestamp = "Orphan", new(metav1.Now())
			})
		}},
		{"the size is lowered", true, (*machinePool).lowerSize},
		{"autoscaling is switched", true, (*machinePool).switchAutoscaling},
		{"the autoscaler adds a Machine", true, func(p *machinePool) { p.decide(p.someSet(), 1, "", "added") }},
		{"the cluster hibernates", true, (*machinePool).hibernate},
		{"a write conflicts", true, func(p *machinePool) { p.editSet(p.someSet(), func(*model.MachineSet) {}) }},
		{"the controller restarts", true, func(p *machinePool) { p.h.restart() }},
	}
}

func records() []string {
	return []string{
		surgeNote, fallbackNote, releasedNote, rolloutNote,
		"poolkeeper.io/rebalance", "poolkeeper.io/scale-down-was",
	}
}

func (h *history) badDay() {
	c, p := h.main, h.main.pools[0]
	c.drainsBlock = false
	underWay := pick(h, aSurge, aRelease, aRelease, anOutage)
	if c.platform.hasSubnets && h.chance(40) {
		underWay = aFallback
	}
	h.count(underWay)
	p.prepare(underWay)
	size := p.total()

	h.notef("--- %s", underWay)
	c.openLedgers()
	c.slowBoot = true
	p.begin(underWay)
	if h.chance(70) { // Else the mishaps meet its first pass.
		h.runUntilQuiet(briefWait)
	}
	harmless, happened := p.suffer()
	h.runUntilQuiet(briefWait)
	if c.slowBoot = !harmless && h.chance(50); !c.slowBoot && h.chance(50) {
		c.frozen = ""
	}
	writes := c.writes
	h.runUntilQuiet(pastGrace)
	if c.writes-writes > 200 {
		h.failf("the controller spins, with %d writes", c.writes-writes)
	}

	c.checkNoMachineLacksASet()
	if p.live != nil {
		p.checkMakeBeforeBreak()
		p.checkNothingFailsSilently()
		p.checkNoStepWaitsInSilence()
	}
	if harmless && underWay != aFallback {
		h.count("harmless day")
		if p.isHalted() || p.condition("UpToDate").Status != "True" {
			h.failf("%s has not finished, although nothing failed", p.poolName)
		}
	}
	if underWay == anOutage && p.live != nil && p.live.DeletionTimestamp == nil && !p.ledger.resized {
		p.checkSizeIsKept(size, happened)
	}
}

// prepare brings the pool to rest, with two Machines in each zone. Under autoscaling that is above its minimum.
func (p *machinePool) prepare(underWay string) {
	for _, autoscales := range []bool{false, underWay == aRelease || underWay == anOutage} {
		p.openLedgers()
		p.edit(func(next *hivev1.MachinePool, _ *shape) {
			next.Spec.Replicas, next.Spec.Autoscaling, next.Annotations = new(int64(6)), nil, map[string]string{}
			if autoscales {
				next.Spec.Replicas, next.Spec.Autoscaling = nil, &hivev1.Autoscaling{MinReplicas: 3, MaxReplicas: 18}
			}
			if autoscales && underWay == aRelease {
				next.Spec.Autoscaling.MaxReplicas = pick[int32](p.h, 6, 9)
			}
		})
		p.h.runUntilQuiet(briefWait)
	}
}

func (p *machinePool) begin(underWay string) {
	p.edit(func(next *hivev1.MachinePool, s *shape) {
		switch underWay {
		case aFallback:
			p.scarceSize, p.slowBoot, p.overQuota = s.size, p.h.chance(30), p.h.chance(50)
			next.Annotations[fallbackTypes] = instanceType(fallbackSizes()[0]) + "," + instanceType(fallbackSizes()[1])
			next.Spec.Replicas = new(int64(8))
			if p.h.chance(50) {
				next.Annotations[override] = "true"
			}
		case anOutage:
			p.downZone, next.Annotations[avoidZones] = "a", p.platform.zoneName("a")
		default:
			s.size, next.Annotations[override], next.Annotations[maxSurge] = mendedSize, "true", pick(p.h, "1", "2")
		}
	})
	p.tick()
}

// suffer draws the mishaps, with passes in between that see only some of them.
func (p *machinePool) suffer() (harmless bool, happened []string) {
	h, all := p.h, mishaps()
	if harmless = h.chance(25); harmless {
		all = slices.DeleteFunc(all, func(m mishap) bool { return !m.harmless })
	}
	for _, i := range h.rand.Perm(len(all))[:2+h.rand.IntN(2)] {
		if p.live == nil || p.live.DeletionTimestamp != nil || len(p.spoke.setsOf(p.poolName)) == 0 {
			break
		}
		h.notef("mishap: %s", all[i].name)
		h.count(all[i].name)
		happened, p.faultsChanged = append(happened, all[i].name), time.Now()
		all[i].happen(p)
		h.rough = true
		for range h.rand.IntN(3) {
			p.deliverSome()
			h.controller.runSome()
			if h.chance(50) {
				p.tick()
			}
		}
		h.rough = false
	}
	return harmless, happened
}

// someSet favours those in which something is under way.
func (p *machinePool) someSet() *model.MachineSet {
	sets := p.spoke.setsOf(p.poolName)
	busy := slices.DeleteFunc(slices.Clone(sets), func(set *model.MachineSet) bool {
		return !slices.ContainsFunc(p.spoke.machinesOf(set), func(m *model.Machine) bool { return m.Node == "" })
	})
	return pick(p.h, slices.Concat(sets, busy, busy, busy)...)
}

func (p *machinePool) markByHand() {
	if machines := p.spoke.machinesOf(p.someSet()); len(machines) > 0 {
		p.markedByHand = pick(p.h, machines...).Name
		p.editMachine(get[*model.Machine](p.spoke.objects, p.markedByHand),
			func(m *model.Machine) { m.Marked, m.MarkedByOther = false, true })
		p.ledger.taken++ // A shrink that has been decided already may take it.
	}
}

func (p *machinePool) retypeByHand() {
	size := pick(p.h, mendedSize, lastSize)
	if p.platform.hasSubnets && p.h.chance(50) {
		size = pick(p.h, fallbackSizes()...)
	}
	p.editSet(p.someSet(), func(set *model.MachineSet) { set.ProviderSpec = p.resized(set.ProviderSpec, size) })
}

// spoilRecord wipes or garbles one record or all, or leaves one where it does not belong.
func (p *machinePool) spoilRecord() {
	keys, value := pick(p.h, records(), []string{pick(p.h, records()...)}), pick(p.h, "", "", "{", "99", "1")
	p.notef("%v become %q", keys, value)
	for _, set := range pick(p.h, p.spoke.setsOf(p.poolName), []*model.MachineSet{p.someSet()}) {
		p.editSet(set, func(set *model.MachineSet) {
			set.Annotations = maps.Collect(maps.All(set.Annotations))
			for _, key := range keys {
				if set.Annotations[key] = value; value == "" || key == releasedNote {
					delete(set.Annotations, key)
				}
			}
		})
	}
	for _, m := range p.releasedIn(p.spoke.objects) {
		if slices.Contains(keys, releasedNote) {
			p.editMachine(m, loseRelease)
		}
	}
}

// loseRelease leaves what only the checks know: without a time, the API shows no annotation.
func loseRelease(m *model.Machine) {
	m.Released = &annotations.ReleaseRecord{Pool: m.Released.Pool, Set: m.Released.Set}
}

// admit is the webhook that drops records.
func (c *cluster) admit(object model.Object) {
	switch o := object.(type) {
	case *model.MachineSet:
		maps.DeleteFunc(o.Annotations, func(key, _ string) bool { return slices.Contains(c.dropped, key) })
	case *model.Machine:
		if o.Released != nil && slices.Contains(c.dropped, releasedNote) {
			loseRelease(o)
		}
	}
}

func (p *machinePool) lowerSize() {
	p.edit(func(next *hivev1.MachinePool, _ *shape) {
		if by := 1 + p.h.rand.Int32N(2); next.Spec.Replicas != nil {
			*next.Spec.Replicas -= int64(by)
		} else {
			next.Spec.Autoscaling.MaxReplicas = max(next.Spec.Autoscaling.MinReplicas, 6-by)
		}
	})
}

func (p *machinePool) switchAutoscaling() {
	p.edit(func(next *hivev1.MachinePool, _ *shape) {
		if size := next.Spec.Replicas; size == nil {
			next.Spec.Replicas, next.Spec.Autoscaling = new(int64(6)), nil
		} else {
			most := int32(*size) + pick[int32](p.h, 0, 3)
			next.Spec.Replicas, next.Spec.Autoscaling = nil, &hivev1.Autoscaling{MinReplicas: 3, MaxReplicas: most}
		}
	})
}

// hibernate stops the spoke for longer than grace. Its autoscaler then counts the time for which it slept.
func (p *machinePool) hibernate() {
	for _, state := range []string{"Hibernating", "Running"} {
		p.asleep = state != "Running"
		p.editDeployment(func(d *hivev1.ClusterDeployment) { d.Spec.PowerState, d.Generation = state, d.Generation+1 })
		if p.asleep {
			p.h.runUntilQuiet(pastGrace)
		}
	}
}

// runHealthCheck deletes the Machines that have failed, or have been without a Node for its default of ten minutes.
func (c *cluster) runHealthCheck() {
	for _, m := range all[*model.Machine](c.spoke.objects) {
		failed := m.Phase == "Failed" && (c.h.rough || time.Since(m.FailedAt) > 2*briefWait)
		if m.Set != "" && m.Node == "" && !m.Deleting && (failed || time.Since(m.Created) > 10*time.Minute) {
			c.h.count("health check deleted a Machine")
			c.deleteMachine(m)
		}
	}
}

// checkNoStepWaitsInSilence judges a pool whose spoke has got no further for longer than grace.
func (p *machinePool) checkNoStepWaitsInSilence() {
	switch progressing := p.condition("Progressing"); {
	case progressing.Reason == "RollingOut" && p.isSynced():
		p.h.failf("%s is still RollingOut, and does not say why", p.poolName)
	case strings.Contains(progressing.Message, "a step has not ended"):
		p.h.count("overdue step halted")
	}
}

// checkSizeIsKept ends an outage's faults, and expects the other zones to have what the autoscaler had reached.
func (p *machinePool) checkSizeIsKept(size int32, happened []string) {
	p.faults, p.faultsChanged = faults{downZone: p.downZone}, time.Now()
	p.edit(func(next *hivev1.MachinePool, _ *shape) { next.Spec.MachineLabels = nil })
	p.h.runUntilQuiet(pastBackOff)
	most := size + p.ledger.added // A late write of the autoscaler can undo a whole shrink.
	if slices.Contains(happened, "a webhook drops records") || slices.Contains(happened, "a record is spoilt") {
		// Without a record, a zone's Machines may be added twice, on top of a first try that was half made.
		// They are then the autoscaler's to remove.
		most = max(most, size+1) + size/3
	}
	if total := p.total(); total < size-p.ledger.taken || total > most {
		p.h.failf("%s had %d replicas before the outage, and has %d", p.poolName, size, total)
	}
	p.h.count("size kept in an outage")
}

// checkCeiling judges a pass that has released a Machine. The autoscaler may fill the sets up to their bounds.
func (p *machinePool) checkCeiling(surge int) {
	bounds, mirror := p.known().Spec.Autoscaling, p.link.mirror
	if bounds == nil || p.isWaiting() || p.total() > bounds.MaxReplicas {
		return
	}
	machines := len(p.releasedIn(mirror))
	for _, set := range mirror.setsOf(p.poolName) {
		if p.inStatus(set) {
			machines += len(list(mirror, func(m *model.Machine) bool { return m.Set == set.Name && m.Deleting }))
			machines += max(int(set.Replicas), len(mirror.machinesOf(set)))
		}
	}
	if machines > int(bounds.MaxReplicas)+surge {
		p.h.failf("%s comes to %d Machines, more than its maximum and its surge", p.poolName, machines)
	}
}
