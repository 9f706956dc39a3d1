package simulation

import (
	"slices"
	"strconv"
	"strings"
	"time"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

// listedZones returns the zones that a pool's own lists name. The last letter of a subnet's ID is its zone.
func listedZones(p *hivev1.MachinePool) []string {
	zones := slices.Clone(p.Spec.Platform.Zones())
	if len(zones) == 0 {
		for _, id := range p.Spec.Platform.Subnets() {
			zones = append(zones, id[len(id)-1:])
		}
	}
	return zones
}

func ownedIn(spoke pool.Snapshot, zone string) []*pool.MachineSet {
	return slices.DeleteFunc(spoke.SetsOf(poolName), func(s *pool.MachineSet) bool { return zoneOf(s.ProviderSpec) != zone })
}

func fitsSubnets(p *hivev1.MachinePool, set *pool.MachineSet) bool {
	subnets := p.Spec.Platform.Subnets()
	return len(subnets) == 0 || slices.Contains(subnets, subnetOf(set.ProviderSpec))
}

func inStatus(p *hivev1.MachinePool, name string) bool {
	return slices.ContainsFunc(p.Status.MachineSets, func(s hivev1.MachineSetStatus) bool { return s.Name == name })
}

// checkWrite judges a write as it lands, by the pool that the controller could see.
func (c *cluster) checkWrite(change pool.Change) {
	before, isSet := change.Before.(*pool.MachineSet)
	if !isSet {
		return
	}
	if before.Pool() != poolName && (change.Verb != pool.Adopt || before.Pool() != "") {
		c.h.failf("%s is not the pool's", before.Name)
	}
	if change.Verb == pool.Delete {
		c.checkDoubtNeverDeletes(before)
		return
	}
	after := change.After.(*pool.MachineSet)
	if before.NodeLabels[foreignLabel] != after.NodeLabels[foreignLabel] {
		c.h.failf("%s lost another writer's label", before.Name)
	}
	if before.ProviderSpec != after.ProviderSpec && !pool.IsTrue(c.cachedPool.Annotations[pool.AnnotationOverride]) {
		c.h.failf("the providerSpec of %s was rewritten without the override", before.Name)
	}
	if after.Size() != before.Size() && c.cloud.isDown() {
		c.h.seen["scaled while EC2 was down"]++
	}
	c.checkRolloutStep(before, after)
}

// The first promise.
func (c *cluster) checkDoubtNeverDeletes(set *pool.MachineSet) {
	p := c.cachedPool
	if p.DeletionTimestamp != nil {
		if policy := p.Annotations[pool.AnnotationDeletionPolicy]; policy != "Delete" {
			c.h.failf("%s was deleted under the policy %q", set.Name, policy)
		}
		return
	}
	zones := listedZones(p)
	if len(zones) == 0 || slices.Contains(zones, zoneOf(set.ProviderSpec)) {
		c.h.failf("%s was deleted, but the pool does not exclude its zone", set.Name)
	}
	for _, zone := range zones {
		if !slices.ContainsFunc(ownedIn(c.cachedSpoke, zone), func(s *pool.MachineSet) bool { return fitsSubnets(p, s) }) {
			c.h.failf("%s was deleted while zone %s has no set", set.Name, zone)
		}
	}
	oddName := strings.HasSuffix(set.Name, "-odd") || strings.HasSuffix(set.Name, "-clone")
	if set.ClusterAPI || (oddName && !inStatus(p, set.Name) && !inStatus(c.pool, set.Name)) {
		c.h.failf("%s was deleted, but the pool was not in charge of it", set.Name)
	}
}

func (c *cluster) checkRolloutStep(before, after *pool.MachineSet) {
	switch {
	case after.Surge() > before.Surge():
		c.h.seen["surge raised"]++
		limit, _ := strconv.Atoi(c.cachedPool.Annotations[pool.AnnotationMaxSurge])
		total := after.Surge()
		for _, other := range c.cachedSpoke.SetsOf(poolName) {
			if other.Name != after.Name && inStatus(c.pool, other.Name) && !strings.HasSuffix(other.Name, "-clone") {
				total += other.Surge()
			}
		}
		if int(total) > limit {
			c.h.failf("the surge is %d, above the limit of %d", total, limit)
		}
	case after.Surge() < before.Surge() && after.Size() == before.Size():
		c.h.seen["surge lowered"]++
		if had, keeps := readyAfterShrinking(c.cachedSpoke, before), readyAfterShrinking(c.cachedSpoke, after); keeps < min(had, after.Size()) {
			c.h.failf("lowering the surge of %s leaves %d ready Machines of %d", after.Name, keeps, after.Size())
		}
	}
}

func (c *cluster) checkRemoval() {
	if left := c.cachedSpoke.SetsOf(poolName); len(left) > 0 {
		c.h.failf("the pool went while it still owned %s", left[0].Name)
	}
}

// checkPromises judges a settled world. The first promise is checked with each write.
func (h *history) checkPromises() {
	if h.main.pool != nil {
		h.main.checkNothingFailsSilently()
		h.main.checkHealthyZonesFollow()
		h.main.checkSteadyStateWritesNothing()
	}
	h.bystander.checkScalingNeedsNoCloud()
}

// The second promise: Synced is True only if that is so, and else says why not.
func (c *cluster) checkNothingFailsSilently() {
	synced := c.condition(pool.Synced)
	if synced.Status != "True" {
		if synced.Reason == "" || synced.Reason == "Initialized" || synced.Message == "" {
			c.h.failf("Synced is %s without a reason", synced.Status)
		}
		return
	}
	if c.unreachable || c.pool.DeletionTimestamp != nil {
		c.h.failf("Synced is True for a pool that cannot be")
	}
	zones, sets := listedZones(c.pool), c.spoke.SetsOf(poolName)
	for _, zone := range zones {
		if in := ownedIn(c.spoke, zone); len(in) != 1 || !fitsSubnets(c.pool, in[0]) {
			c.h.failf("Synced is True, but zone %s lacks its one set in the right subnet", zone)
		}
	}
	var size, least, most int32
	for _, set := range sets {
		size += set.Size()
		for key := range set.NodeLabels {
			if _, listed := c.pool.Spec.Labels[key]; !listed && slices.Contains(c.pool.Status.OwnedLabels, key) && !c.syncsMachines() {
				c.h.failf("Synced is True, but %s keeps the label %s", set.Name, key)
			}
		}
	}
	for _, a := range c.spoke.Autoscalers {
		if a.Pool() == poolName {
			least, most = least+a.Min, most+a.Max
		}
	}
	spec, bounds := c.pool.Spec, hivev1.Autoscaling{}
	if spec.Autoscaling != nil {
		bounds = *spec.Autoscaling
	}
	if (len(zones) > 0 && len(sets) != len(zones)) || (spec.Replicas != nil && int64(size) != *spec.Replicas) ||
		least != bounds.MinReplicas || most != bounds.MaxReplicas {
		c.h.failf("Synced is True with %d sets of %d machines in all, autoscaled from %d to %d", len(sets), size, least, most)
	}
}

func (c *cluster) syncsMachines() bool { return c.pool.Annotations[pool.AnnotationSyncMachines] != "" }

// The third and fourth promises: a sound set has its share, whatever ails other zones or EC2.
func (c *cluster) checkHealthyZonesFollow() {
	zones, replicas := c.pool.Spec.Platform.Zones(), c.pool.Spec.Replicas
	if replicas == nil || c.unreachable || c.pool.DeletionTimestamp != nil {
		return
	}
	for _, zone := range zones {
		sets := ownedIn(c.spoke, zone)
		if len(sets) != 1 || zone == c.cloud.twin {
			continue
		}
		set := sets[0]
		foreign := c.spoke.Autoscalers["foreign"]
		if !fitsSubnets(c.pool, set) || set.ClusterAPI || set.Name == c.frozen || (foreign != nil && foreign.Target == set.Name) ||
			(c.cloud.isDown() && !inStatus(c.pool, set.Name)) {
			continue
		}
		if share := int32(*replicas) / int32(len(zones)); set.Size() != share && set.Size() != share+1 {
			c.h.failf("%s has %d replicas, not its share of %d over %d zones; Synced: %s", set.Name, set.Size(), *replicas, len(zones), c.condition(pool.Synced).Message)
		}
	}
}

// The fifth promise, also across a restart.
func (c *cluster) checkSteadyStateWritesNothing() {
	spokeWrites, hubWrites, ready := c.spokeWrites, c.hubWrites, c.condition(pool.Ready)
	c.passUntilQuiet()
	if c.spokeWrites != spokeWrites || c.hubWrites != hubWrites {
		c.h.failf("a settled pool was written to")
	}
	if c.condition(pool.Synced).Status != "True" || c.cloud.isDown() || c.cloud.twin != "" || !c.h.chance(30) {
		return
	}
	c.h.notef("restart of a settled controller")
	c.h.restart()
	c.passUntilQuiet()
	if now := c.condition(pool.Ready); now.Status != ready.Status || now.Reason != ready.Reason {
		c.h.failf("a restart turned Ready from %s to %s", ready.Reason, now.Reason)
	}
}

// The third and fourth promises: another cluster's faults cost this one nothing, and its scaling asks EC2 nothing.
func (c *cluster) checkScalingNeedsNoCloud() {
	c.passUntilQuiet()
	calls, replicas := c.cloud.calls, c.h.rand.Int64N(9)
	c.editPool(func(p *hivev1.MachinePool) { p.Spec.Replicas = &replicas })
	c.catchUp()
	c.pass()
	calls = c.cloud.calls - calls
	c.checkNothingFailsSilently() // Synced is still True, so that one pass must have scaled the sets.
	if c.h.runner.PromptReports != nil {
		time.Sleep(4 * time.Second)
		c.pass()
	}
	if int64(c.pool.Status.Replicas) != replicas || calls > 0 {
		c.h.failf("the bystander reports %d of %d replicas, after %d calls to EC2", c.pool.Status.Replicas, replicas, calls)
	}
}

// checkEnding heals the world, and expects a rollout that nothing hinders to finish.
func (h *history) checkEnding() {
	c := h.main
	if c.pool == nil || c.pool.DeletionTimestamp != nil || c.pool.Annotations[pool.AnnotationMaxSurge] == "" || c.pool.Spec.Autoscaling != nil {
		return
	}
	h.heal()
	c.editPool(func(p *hivev1.MachinePool) { setSize(p, 32); p.Annotations[pool.AnnotationOverride] = "true" })
	h.settle()
	if c.condition(pool.Synced).Status != "True" {
		return
	}
	for range 150 {
		for _, failed := range pool.Select(c.spoke.Machines, (*pool.Machine).Failed) {
			c.remove(failed) // As a MachineHealthCheck would.
		}
		c.runMachineAPI()
		time.Sleep(10 * time.Second)
		c.passUntilQuiet()
		if c.condition(pool.Synced).Status != "True" {
			return
		}
		if c.condition(pool.UpToDate).Status == "True" && c.condition(pool.Progressing).Status == "False" {
			for _, set := range c.spoke.SetsOf(poolName) {
				if slices.ContainsFunc(c.spoke.MachinesOf(set.Name), func(m *pool.Machine) bool { return sizeOf(m.ProviderSpec) != 32 }) {
					h.failf("UpToDate is True, but %s has an outdated Machine", set.Name)
				}
			}
			h.seen["rollout finished"]++
			return
		}
	}
	h.failf("the rollout does not finish: %s", c.condition(pool.UpToDate).Message)
}
