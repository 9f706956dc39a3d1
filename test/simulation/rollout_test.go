package simulation

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

const (
	rolloutWindow = "poolkeeper.io/rollout-window"
	rolloutOrder  = "poolkeeper.io/rollout-order"
	fallbackTypes = "poolkeeper.io/fallback-types"
	fallbackNote  = "poolkeeper.io/fallback"
	scaleDownNote = "machine.openshift.io/autoscaling-options-scaledownunneededtime"

	// someMinutes is the one window that pools get.
	someMinutes = "5-9,20-24,35-39,50-54 * * * *"
	// pastFallback is how long a set may keep another type than its own.
	pastFallback = 31 * time.Minute
)

func isInSomeMinutes(t time.Time) bool { return t.UTC().Minute()%15/5 == 1 }

// steer changes how a pool rolls out.
func (h *history) steer(p *hivev1.MachinePool) {
	switch roll := h.rand.IntN(100); {
	case roll < 45:
		p.Annotations[maxSurge] = pick(h, "0", "0", "1", "34%")
	case roll < 65:
		toggle(p.Annotations, rolloutWindow, someMinutes)
	case h.main.platform.hasSubnets:
		toggle(p.Annotations, fallbackTypes, instanceType(fallbackSizes()[0])+","+instanceType(fallbackSizes()[1]))
	}
}

// resized returns a providerSpec for another size.
func (c *cluster) resized(spec model.ProviderSpec, size int) model.ProviderSpec {
	at := c.platform.size.FindStringSubmatchIndex(string(spec))
	if len(at) > 4 { // The name spells out the memory too.
		spec = spec[:at[4]] + model.ProviderSpec(strconv.Itoa(4*size)) + spec[at[5]:]
	}
	return spec[:at[2]] + model.ProviderSpec(strconv.Itoa(size)) + spec[at[3]:]
}

// allowsSize tells whether a version of the pool takes that size for up to date.
func (p *machinePool) allowsSize(version *hivev1.MachinePool, size int) bool {
	return size == p.shapeOf(version).size ||
		(version.Annotations[fallbackTypes] != "" && slices.Contains(fallbackSizes(), size))
}

var fallbackPattern = regexp.MustCompile(`"original":"m6i\.(\d+)xlarge".*"type":"([^"]+)"`)

// ownSize is the size that a set has when it does not fall back.
func (c *cluster) ownSize(set *model.MachineSet) int {
	match := fallbackPattern.FindStringSubmatch(set.Annotations[fallbackNote])
	if match != nil && match[2] == instanceType(c.instanceOf(set.ProviderSpec).size) {
		size, _ := strconv.Atoi(match[1])
		return size
	}
	return c.instanceOf(set.ProviderSpec).size
}

// fallsBack tells whether a write only takes a set to a listed type, or back to its own.
func (p *machinePool) fallsBack(before, after *model.MachineSet) bool {
	size := p.instanceOf(after.ProviderSpec).size
	listed := p.known().Annotations[fallbackTypes] != "" && slices.Contains(fallbackSizes(), size)
	return p.resized(before.ProviderSpec, size) == after.ProviderSpec && (listed || size == p.ownSize(before))
}

// mayTryTypesForEver tells whether the spoke is right never to come to rest.
func (c *cluster) mayTryTypesForEver() bool {
	return c.healthCheck || (c.fullZone != "" || c.downZone != "" || c.webhook || c.noSpot) &&
		slices.ContainsFunc(c.livePools(), func(p *machinePool) bool { return p.live.Annotations[fallbackTypes] != "" })
}

// checkStepMayBegin judges a pass that has raised a surge or released a Machine.
func (p *machinePool) checkStepMayBegin() {
	version, mirror := p.known(), p.link.mirror
	number, percent := strings.CutSuffix(version.Annotations[maxSurge], "%")
	limit, _ := strconv.Atoi(number)
	if percent {
		var size int64
		for _, set := range mirror.setsOf(p.poolName) {
			size += int64(sizeOf(set))
		}
		limit = (int(*cmp.Or(version.Spec.Replicas, &size))*limit + 99) / 100
		p.h.count("step in percent")
	}
	surge := p.surge(mirror)
	for _, set := range mirror.setsOf(p.poolName) {
		if set.Annotations[surgeNote] == set.Annotations[rolloutNote] { // Spoilt together, and so no Machine.
			surge -= surgeOf(set)
		}
	}
	if extra := int(surge) + len(p.releasedIn(mirror)); extra > limit {
		p.h.failf("%s has %d extra Machines, above its limit of %d", p.poolName, extra, limit)
	}
	p.checkCeiling(limit)
	if version.Annotations[rolloutWindow] != "" {
		p.h.count("step in a window")
		if !isInSomeMinutes(time.Now()) {
			p.h.failf("%s began a step outside its window", p.poolName)
		}
	}
}

// checkRelease judges the write that takes a Machine out of its set.
func (p *machinePool) checkRelease(before, after *model.Machine) {
	p.h.count("Machine released")
	p.released = append(p.released, before.Name)
	if after.MachineLabels[setLabel] != "" {
		p.h.failf("%s lost its owner but not its set's label", before.Name)
	}
	if set := get[*model.MachineSet](p.link.mirror, before.Set); set.Annotations[scaleDownNote] == "" {
		p.h.failf("%s was released while the autoscaler may remove its replacement", before.Name)
	}
}

// checkReplacementServes judges the deletion of a released Machine that takes pods.
func (p *machinePool) checkReplacementServes(m *model.Machine) {
	mirror := p.link.mirror
	takesPods := func(m *model.Machine) bool {
		return mirror.ready(m) && !get[*model.Node](mirror, m.Node).Cordoned && !mirror.isInterrupted(m) &&
			mirror.meetsRule(m)
	}
	set := get[*model.MachineSet](mirror, m.Released.Set)
	if set == nil || set.Deleting || !takesPods(m) {
		return
	}
	p.h.count("released Machine replaced")
	serving := slices.DeleteFunc(mirror.machinesOf(set), func(m *model.Machine) bool { return !takesPods(m) })
	if want := max(set.Replicas, m.Released.Replicas); len(serving) < int(want) {
		p.h.failf("%s was deleted while only %d of %d Machines of its set take pods", m.Name, len(serving), want)
	}
}

// checkNoMachineLacksASet lets a Machine be out of its set only while a step is under way,
// or its pool says that it cannot act.
func (c *cluster) checkNoMachineLacksASet() {
	for _, p := range c.pools {
		for _, m := range p.releasedIn(c.spoke.objects) {
			if p.live == nil || p.isOverdue(m) {
				c.h.failf("%s is left without a set", m.Name)
			}
		}
	}
}

// isOverdue gives a step its grace anew when the spoke has come back, or its record was lost. A pool that is refused
// has none.
func (p *machinePool) isOverdue(m *model.Machine) bool {
	began := cmp.Or(m.Released.At, p.faultsChanged)
	if back := p.condition("ClusterReachable").LastTransitionTime.Time; back.After(began) {
		began = back
	}
	late := p.isSynced() && time.Since(began) > grace+time.Minute
	refused := len(p.live.Spec.MachineLabels) > 0 && p.frozen == "" && len(p.dropped) == 0
	// Its return would have the set delete that one in place of the replacement.
	marked := get[*model.Machine](p.spoke.objects, p.markedByHand)
	costsNode := marked != nil && marked.Set == m.Released.Set && p.spoke.ready(marked) && (refused || p.isHalted())
	return (late || refused) && !p.needsBoth(m) && !costsNode
}

// needsBoth tells whether a released Machine's replacement is ready, and the pool still has no ready Machine to spare,
// or says what else the step waits for.
func (p *machinePool) needsBoth(released *model.Machine) bool {
	replacements := list(p.spoke.objects, func(m *model.Machine) bool {
		return m.Set == released.Released.Set && !m.Created.Before(released.Released.At) && p.spoke.ready(m)
	})
	short := p.secured(p.spoke.objects) < p.total()+int32(len(p.releasedIn(p.spoke.objects)))
	return len(replacements) > 0 && (short || p.isHalted())
}

// noteStall counts why rollouts stand still.
func (p *machinePool) noteStall() {
	progressing := p.condition("Progressing")
	p.h.count(progressing.Reason)
	if p.webhook && progressing.Reason == "RolloutHalted" {
		p.h.count("halted beside a webhook")
	}
	if p.cordons && progressing.Reason == "RollingOut" {
		p.h.count("rolling beside cordons")
	}
	if p.noNetwork && (progressing.Reason == "RollingOut" || progressing.Reason == "RolloutHalted") {
		p.h.count("rollout held by a rule")
	}
	if p.condition("FallbackInUse").Status == "True" {
		p.h.count("FallbackInUse")
	}
}

// checkARolloutNeedsNoHelp changes the size of a settled pool in a healthy cluster. No remedy follows,
// but for the consent that a tainted pool needs if it has the last workers.
func (p *machinePool) checkARolloutNeedsNoHelp() {
	p.h.notef("--- one more rollout")
	p.openLedgers()
	p.edit(func(next *hivev1.MachinePool, s *shape) {
		s.size, next.Annotations[maxSurge] = lastSize, pick(p.h, "1", "2", "50%")
	})
	p.h.runUntilQuiet(briefWait)
	tainted := func(set *model.MachineSet) bool { return len(set.Taints) > 0 } // Perhaps by a pool that has gone.
	if p.sparesWorkers() && slices.ContainsFunc(p.spoke.setsOf(p.poolName), tainted) {
		// The replacements would take no ordinary pods.
		p.edit(func(next *hivev1.MachinePool, _ *shape) { next.Annotations[allowNoWorkers] = "true" })
		p.h.runUntilQuiet(briefWait)
	}
	if !p.saysNothingIsOutdated() {
		p.h.runUntilQuiet(pastBackOff)
	}
	p.checkSettled()
}
