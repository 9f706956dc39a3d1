package simulation

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

func (c *cluster) livePools() []*machinePool {
	return slices.DeleteFunc(slices.Clone(c.pools), func(p *machinePool) bool { return p.live == nil })
}

// checkPromises judges a world that has come to rest. The first promise is checked with each write.
func (h *history) checkPromises() {
	for _, p := range h.main.livePools() {
		p.checkNothingFailsSilently()
		p.checkHealthyZonesFollow()
		p.checkMakeBeforeBreak()
		p.checkDefaultsAtRest()
		p.noteOwnLabels()
		p.noteStall()
	}
	h.main.checkNoMachineLacksASet()
	h.main.checkSteadyStateWritesNothing()
	if h.chance(25) {
		h.bystander.pools[0].checkScalingNeedsNoCloud()
	}
}

func (p *machinePool) isSynced() bool { return p.condition("Synced").Status == "True" }

// isWaiting tells whether the pool says that a shrink waits. A blocked drain hides that.
func (p *machinePool) isWaiting() bool {
	reason := p.condition("Progressing").Reason
	return reason == "Rebalancing" || reason == "DrainBlocked"
}

// The second promise: the status is true, and says why the pool is not synced if it is not.
func (p *machinePool) checkNothingFailsSilently() {
	switch synced := p.condition("Synced"); {
	case !p.isSynced() && (synced.Reason == "" || synced.Reason == "Initialized" || synced.Message == ""):
		p.h.failf("%s is not Synced, without a reason", p.poolName)
	case !p.isSynced():
	case p.isOutOfReach() || p.live.DeletionTimestamp != nil:
		p.h.failf("%s is Synced, which it cannot be", p.poolName)
	default:
		p.checkSets()
		p.checkLabels()
		p.checkUpToDate()
		p.checkReady()
		p.checkWaiting()
	}
}

// wantedSets leaves out the sets of zones that the pool has dropped.
func (p *machinePool) wantedSets() []*model.MachineSet {
	zones := p.wantedZones(p.live)
	return slices.DeleteFunc(p.spoke.setsOf(p.poolName), func(s *model.MachineSet) bool {
		return len(zones) > 0 && !slices.Contains(zones, p.zoneOf(s))
	})
}

func (p *machinePool) checkSets() {
	s, spec, sets := p.shapeOf(p.live), p.live.Spec, p.spoke.setsOf(p.poolName)
	for _, zone := range s.listedZones() {
		if in := p.setsIn(p.spoke.objects, zone); len(in) != 1 || !s.allows(p.instanceOf(in[0].ProviderSpec)) {
			p.h.failf("%s is Synced, but zone %s lacks its one set in the right subnet", p.poolName, zone)
		}
	}
	var size, replicas int32
	var bounds, wanted hivev1.Autoscaling
	for _, set := range sets {
		size, replicas = size+sizeOf(set), replicas+set.Replicas
	}
	for _, a := range list(p.spoke.objects,
		func(a *model.Autoscaler) bool { return a.Labels[poolLabel] == p.poolName }) {
		bounds.MinReplicas, bounds.MaxReplicas = bounds.MinReplicas+a.Min, bounds.MaxReplicas+a.Max
	}
	if spec.Autoscaling != nil {
		wanted = *spec.Autoscaling
	}
	switch {
	case len(p.activeZones()) == 0: // It stays as it is.
	case spec.Replicas != nil && int64(size) < *spec.Replicas, size < wanted.MinReplicas:
		p.h.failf("%s is Synced with only %d replicas", p.poolName, size)
	case spec.Autoscaling != nil && wanted.MaxReplicas > 0 && len(p.spoke.objects[model.KindClusterAutoscaler]) == 0:
		p.h.failf("%s is Synced without a ClusterAutoscaler", p.poolName)
	case p.isWaiting():
	case len(sets) != len(p.wantedSets()), bounds != wanted,
		spec.Replicas != nil && int64(size) > *spec.Replicas, spec.Autoscaling != nil && size > wanted.MaxReplicas:
		p.h.failf("%s is Synced with %d sets of %d replicas in all, and the bounds %v",
			p.poolName, len(sets), size, bounds)
	case p.live.Status.Replicas != replicas:
		p.h.failf("%s reports %d replicas, but has %d", p.poolName, p.live.Status.Replicas, replicas)
	default:
		p.checkAvoidedZonesAreLeft()
	}
}

// noteOwnLabels keeps the checks' own record. Only at rest can the controller be expected to have stored its.
func (p *machinePool) noteOwnLabels() {
	own := map[types.UID][]string{}
	for _, set := range p.wantedSets() {
		for key := range set.NodeLabels {
			if _, listed := p.live.Spec.Labels[key]; (listed && p.isSynced()) ||
				(p.inStatus(set) && slices.Contains(p.ownLabels[set.UID], key)) {
				own[set.UID] = append(own[set.UID], key)
			}
		}
	}
	p.ownLabels = own
}

func (p *machinePool) checkLabels() {
	for _, set := range p.wantedSets() {
		carriers := map[string]map[string]string{set.Name: set.NodeLabels}
		if p.live.Annotations[syncMachines] != "" {
			for _, m := range p.spoke.machinesOf(set) {
				carriers[m.Name] = m.NodeLabels
				if node := get[*model.Node](p.spoke.objects, m.Node); node != nil {
					carriers["Node "+node.Name] = node.NodeLabels
				}
			}
		}
		for key := range p.live.Spec.Labels {
			for name, labels := range carriers {
				if _, has := labels[key]; !has {
					p.h.failf("%s is Synced, but %s lacks the label %s", p.poolName, name, key)
				}
			}
		}
		for _, key := range p.ownLabels[set.UID] {
			_, listed := p.live.Spec.Labels[key]
			if _, has := set.NodeLabels[key]; has && !listed {
				p.h.failf("%s is Synced, but %s keeps the label %s", p.poolName, set.Name, key)
			}
		}
	}
}

// outdated names the sets and Machines that are not what the pool describes, or if asked,
// in another subnet than their set.
func (p *machinePool) outdated(sets []*model.MachineSet, bySubnet bool) (names []string) {
	for _, set := range sets {
		template := p.instanceOf(set.ProviderSpec)
		if !p.allowsSize(p.live, template.size) || p.ownSize(set) != p.shapeOf(p.live).size {
			names = append(names, set.Name)
		}
		released := slices.DeleteFunc(p.releasedIn(p.spoke.objects),
			func(m *model.Machine) bool { return m.Released.Set != set.Name })
		for _, m := range append(released, p.spoke.machinesOf(set)...) {
			is := p.instanceOf(m.ProviderSpec)
			lacksTaint := p.live.Annotations[syncMachines] != "" && addsNoExecute(m.Taints, p.live.Spec.Taints)
			if !p.allowsSize(p.live, is.size) || (bySubnet && is.subnet != template.subnet) || lacksTaint {
				names = append(names, m.Name)
			}
		}
	}
	return names
}

func (p *machinePool) checkUpToDate() {
	says := p.condition("UpToDate").Status
	// Where two subnets have one tag, nothing shows which of them a Machine is in.
	// The answer is kept for up to an hour.
	if p.condition("UpToDate").Reason == "MachineSubnetUnknown" &&
		p.cloud.hadTwin && len(p.outdated(p.wantedSets(), false)) == 0 {
		return
	}
	if outdated := p.outdated(p.wantedSets(), len(p.shapeOf(p.live).subnets) > 0); says != "False" &&
		len(outdated) > 0 {
		p.h.failf("UpToDate of %s is %s, despite %s", p.poolName, says, strings.Join(outdated, ", "))
	}
	if !p.saysNothingIsOutdated() && len(p.outdated(p.spoke.setsOf(p.poolName), true)) == 0 {
		p.h.failf("UpToDate of %s is %s, but nothing is outdated", p.poolName, says)
	}
}

func (p *machinePool) checkReady() {
	var ready, size int32
	for _, set := range p.spoke.setsOf(p.poolName) {
		size += sizeOf(set)
	}
	for _, m := range p.joined() {
		if p.spoke.ready(m) {
			ready++
		}
	}
	if p.live.Spec.Replicas != nil {
		size = int32(*p.live.Spec.Replicas)
	} else if p.isWaiting() {
		return
	}
	reason := p.condition("Ready").Reason
	short := reason == "NodesJoining" || reason == "NoReadyNodes" || reason == "NoProgress"
	if (reason == "NodesReady" && ready < size) ||
		(short && ready >= size) || (reason == "ScaledToZero") != (size == 0) {
		p.h.failf("Ready of %s says %s, with %d of %d Machines ready", p.poolName, reason, ready, size)
	}
}

// The third and fourth promises: a sound set has its share, whatever ails other zones, other pools or EC2.
func (p *machinePool) checkHealthyZonesFollow() {
	s, replicas := p.shapeOf(p.live), p.live.Spec.Replicas
	if replicas == nil || len(s.zones) == 0 || p.isOutOfReach() || p.live.DeletionTimestamp != nil ||
		p.live.Annotations[misspelt] != "" {
		return
	}
	mayExceed := p.isWaiting() || p.awaitsAdoption() || p.sparesWorkers()
	foreign := get[*model.Autoscaler](p.spoke.objects, foreignAutoscaler)
	active := p.activeZones()
	for _, zone := range active {
		sets := p.setsIn(p.spoke.objects, zone)
		if len(sets) != 1 || zone == p.cloud.twin {
			continue
		}
		set := sets[0]
		if !s.allows(p.instanceOf(set.ProviderSpec)) || set.ClusterAPI || set.Name == p.frozen ||
			(foreign != nil && foreign.Target == set.Name) || (p.cloud.isDown() && !p.inStatus(set)) {
			continue
		}
		if share, size := int32(*replicas)/int32(len(active)), sizeOf(set); size < share ||
			(size > share+1 && !mayExceed) {
			p.h.failf("%s has %d replicas, not its share of %d over %d zones", set.Name, size, *replicas, len(active))
		}
	}
}

// awaitsAdoption tells whether the spoke refuses to hand the pool a set, whose Machines a shrink may count on.
func (p *machinePool) awaitsAdoption() bool {
	set := get[*model.MachineSet](p.spoke.objects, p.frozen)
	return set != nil && set.Labels[poolLabel] == "" && p.condition("Synced").Reason == "MachineSetSyncFailed"
}

// The fifth promise, also across a restart.
// A pass that nothing asked for finds work only if a wake or a timer was lost.
func (c *cluster) checkSteadyStateWritesNothing() {
	h, writes := c.h, c.writes
	h.notef("every pool gets a pass that nothing asked for")
	before := c.verdicts()
	for _, p := range c.pools {
		h.controller.wake(p.key)
	}
	h.controller.runDue()
	if c.writes != writes {
		h.failf("a pass that nothing asked for had something to write. Before it:\n%s", before)
	}

	unsynced := slices.ContainsFunc(c.livePools(), func(p *machinePool) bool { return !p.isSynced() })
	// While a Node may still be rebooting the verdict is due to change, and a restart can bring that forward.
	rebooting := list(c.spoke.objects,
		func(n *model.Node) bool { return !n.Ready && time.Since(n.ReadyChanged) < 5*time.Minute })
	if unsynced || len(rebooting) > 0 || c.cloud.isDown() || c.cloud.twin != "" || !h.chance(20) {
		return
	}
	h.notef("restart at rest")
	h.restart()
	h.controller.runDue()
	// A pool that is not Ready already may name such a Node sooner after a restart.
	justDown := list(c.spoke.objects,
		func(n *model.Node) bool { return !n.Ready && time.Since(n.ReadyChanged) < 5*time.Minute })
	if (c.writes != writes && len(justDown) == 0) || !slices.Equal(before.reasons(), c.verdicts().reasons()) {
		h.failf("a restart at rest changed something. Before it:\n%s", before)
	}
}

func (c *cluster) verdicts() (all verdicts) {
	for _, p := range c.livePools() {
		all = append(all, p.live)
	}
	return all
}

// The third and fourth promises: another cluster's faults cost this one nothing, and its scaling asks EC2 nothing.
func (p *machinePool) checkScalingNeedsNoCloud() {
	// The hourly refresh of the pool's answers can fall into one try, but not into two.
	for range 2 {
		if p.callsToScale() == 0 {
			return
		}
		p.h.runUntilQuiet(briefWait)
	}
	p.h.failf("the bystander calls EC2 to scale")
}

// callsToScale gives the pool another size, which has to reach its sets.
func (p *machinePool) callsToScale() int {
	p.h.controller.runDue()
	calls, replicas := p.cloud.Count(), (*p.live.Spec.Replicas+1+p.h.rand.Int64N(6))%7
	p.edit(func(next *hivev1.MachinePool, _ *shape) {
		next.Spec.Replicas, next.Annotations[allowNoWorkers] = &replicas, strconv.FormatBool(replicas == 0)
	})
	p.h.controller.runDue()
	time.Sleep(2 * time.Second) // A shrink waits that long for the rest of its commit.
	p.h.controller.runDue()
	var size int64
	for _, set := range p.spoke.setsOf(p.poolName) {
		size += int64(set.Replicas)
	}
	if size != replicas {
		p.h.failf("the bystander has %d of %d replicas", size, replicas)
	}
	return p.cloud.Count() - calls
}
