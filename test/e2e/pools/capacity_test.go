package pools_test

import (
	"slices"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
	"poolkeeper.io/poolkeeper/test/lab/fakecloud"
)

const (
	avoidZones = "poolkeeper.io/avoid-zones"

	rebalancing = "Progressing=True Rebalancing"
	atRest      = "Progressing=False Steady"
	lastWorkers = "Synced=False LastWorkers"
)

// breakCloud starts faults that last until the test ends, or until the function that it returns is called.
func (w *world) breakCloud(faults fakecloud.Faults) (mend func()) {
	w.t.Helper()
	stored := faults.ConfigMap()
	w.create(w.spoke, stored)
	mend = func() { require.NoError(w.t, client.IgnoreNotFound(w.spoke.Delete(w.ctx, stored))) }
	w.t.Cleanup(mend)
	return mend
}

func assertNeverFewerReady(t *testing.T, history []census, wanted int) {
	t.Helper()
	require.Greater(t, len(history), 1)
	assert.False(t, slices.ContainsFunc(history, func(c census) bool { return c.ready < wanted }),
		"fewer than %d were ready: %v", wanted, history)
}

// sixInThreeZones returns a pool that has its Nodes, and the history of its workers from then on.
func sixInThreeZones(t *testing.T) (pool, *lab.AWSCluster, func() []census) {
	t.Helper()
	w, c := onAWS(t, lab.AWSOptions{})
	p := w.add(c.Pool("worker", 6), zones(c.Zones...), overriding())
	w.runsWorkers(6)
	p.reports(nodesReady)
	return p, c, w.watchWorkers()
}

func TestAPoolMovesToThreeOtherZonesWithoutLosingANodeThoughTheControllerIsKilled(t *testing.T) {
	p, c, history := sixInThreeZones(t)
	others := []string{lab.ZoneD, fakeaws.Region + "e", fakeaws.Region + "f"}
	for _, zone := range others {
		p.lab.AWS.AddZone(fakeaws.Zone{Name: zone})
		p.lab.AWS.AddSubnet(fakeaws.Subnet{VPC: c.VPC, Zone: zone, Name: c.SubnetName(zone)})
		p.lab.Spoke.Cloud.Hold(c.SetName("worker", zone))
	}
	before := p.inventory()

	p.edit(zones(others...))
	p.joining(6)
	p.reports(rebalancing)
	assert.Subset(t, p.inventory(), before)

	// One kill comes between two steps, and one in the midst of a pass.
	p.lab.Spoke.Cloud.Release(c.SetName("worker", others[0]))
	p.joining(4)
	p.hasWorkerMachines(10)
	p.controller().Kill()
	p.lab.Spoke.Cloud.Release(c.SetName("worker", others[1]))
	p.joining(2)
	p.start()
	lab.Eventually(t, func(t *assert.CollectT) { assert.Less(t, len(p.workers(t)), 10) })
	p.lab.Spoke.Cloud.Release(c.SetName("worker", others[2]))
	p.restart()

	p.hasSets(2, 2, 2)
	p.runsWorkers(6)
	p.reports(atRest)
	for _, zone := range others {
		assert.EqualValues(t, 2, p.set(t, c.SetName("worker", zone)).Status.ReadyReplicas, zone)
	}
	assertNeverFewerReady(t, history(), 6)
}

func TestAnAvoidedZoneIsLeftAndTakenAgainWithoutLosingANode(t *testing.T) {
	p, c, history := sixInThreeZones(t)
	p.lab.AWS.SetFault(c.AccessKey, fakeaws.Denied)
	mend := p.breakCloud(fakecloud.Faults{fakecloud.NoCapacity: lab.ZoneC})

	p.editCluster(c.Cluster,
		func(d *hivev1.ClusterDeployment) { metav1.SetMetaDataAnnotation(&d.ObjectMeta, avoidZones, lab.ZoneA) })
	p.hasSets(1, 3, 3)
	p.reports(rebalancing, c.SetName("worker", lab.ZoneA))

	p.edit(annotation(avoidZones, lab.ZoneC))
	p.hasSets(0, 6, 0)
	p.runsWorkers(6)
	p.reports(atRest)

	mend()
	p.edit(func(stored *hivev1.MachinePool) { delete(stored.Annotations, avoidZones) })
	p.editCluster(c.Cluster, func(d *hivev1.ClusterDeployment) { delete(d.Annotations, avoidZones) })
	p.hasSets(2, 2, 2)
	p.runsWorkers(6)
	p.reports(atRest)
	assertNeverFewerReady(t, history(), 6)
}

func TestAPoolThatAvoidsItsOnlyZoneStaysAsItIs(t *testing.T) {
	p, _ := readyPool(t)
	before := p.inventory()

	p.edit(annotation(avoidZones, lab.ZoneA))
	p.settle()
	p.hasSets(1)
	assert.Equal(t, before, p.inventory())
}

func TestABlockedDrainIsNamedUntilItEnds(t *testing.T) {
	const hook = "backup"
	w, c := onAWS(t, lab.AWSOptions{Zones: []string{lab.ZoneA, lab.ZoneB}})
	p := w.add(c.Pool("worker", 2), annotation("poolkeeper.io/registration-grace", "1s"))
	p.reports(nodesReady)
	machines := w.workers(t)
	hooked, blocked := &machines[0], &machines[1]
	setHooks := func(hooks ...machinev1.LifecycleHook) {
		require.NoError(t, tryEdit(w.ctx, w.spoke, hooked, func(m *machinev1.Machine) {
			m.Spec.LifecycleHooks.PreDrain = hooks
		}))
	}
	setHooks(machinev1.LifecycleHook{Name: hook, Owner: "someone"})
	mend := w.breakCloud(fakecloud.Faults{fakecloud.BlockedDrains: lab.ZoneB})

	p.edit(replicas(0), needsNoWorkers)
	p.reports("Progressing=True DrainBlocked", hooked.Name, hook, blocked.Name)
	status, err := w.lab.Exec(w.ctx, lab.Command{Args: []string{"status", "-n", c.Name, p.stub().Name}})
	require.NoError(t, err)
	for _, machine := range machines {
		assert.Regexp(t, `(?m)^\s*`+machine.Name+`\s`, status.Stdout, "a row of its own")
	}

	w.tellsOf(hooked.Name, "DrainBlocked")
	w.tellsOf(blocked.Name, "DrainRequeued")

	setHooks()
	w.hasWorkerMachines(1)
	p.reports("Progressing=True DrainBlocked", blocked.Name, "DrainRequeued")
	mend()
	p.reports(atRest)
}

// tellsOf waits until the spoke has an event about a Machine.
func (w *world) tellsOf(machine, reason string) {
	w.t.Helper()
	lab.Eventually(w.t, func(t *assert.CollectT) {
		var events corev1.EventList
		require.NoError(t,
			w.spoke.List(w.ctx, &events, client.MatchingFields{"involvedObject.name": machine, "reason": reason}))
		assert.NotEmpty(t, events.Items, "%s of %s", reason, machine)
	})
}

func (w *world) hasWorkerMachines(count int) {
	w.t.Helper()
	lab.Eventually(w.t, func(t *assert.CollectT) { assert.Len(t, w.workers(t), count) })
}

func TestTheLastWorkersStayUntilAnotherIsReadyOrThePoolAllowsNone(t *testing.T) {
	w := newWorld(t)
	w.start()
	c := w.installAWS(inOneZone())
	old := w.add(c.Pool("worker", 2))
	w.runsWorkers(2)
	history := w.watchWorkers()

	old.edit(replicas(0))
	old.reports(lastWorkers, "poolkeeper.io/allow-no-workers")
	w.lab.Spoke.Cloud.Hold("")
	next := w.add(c.Pool("next", 1), zones(lab.ZoneA))
	w.joining(1)
	old.settle()
	old.hasSets(2)

	w.lab.Spoke.Cloud.Release("")
	old.hasSets(0)
	old.reports(synced)
	w.runsWorkers(1)

	next.delete()
	next.reports(lastWorkers)
	assertNeverFewerReady(t, history(), 1)
	next.edit(needsNoWorkers)
	next.goes()
	w.runsWorkers(0)
}

func TestTwoPoolsThatShrinkAtOnceLeaveAWorker(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	pools := []pool{w.add(c.Pool("worker", 1)), w.add(c.Pool("other", 1), zones(lab.ZoneA))}
	w.runsWorkers(2)
	history := w.watchWorkers()

	// A controller that starts finds both edits together, and plans both pools from one view.
	w.controller().Kill()
	for _, p := range pools {
		p.edit(replicas(0))
	}
	w.start()

	w.runsWorkers(1)
	lab.Eventually(t, func(t *assert.CollectT) {
		var verdicts []string
		for _, p := range pools {
			verdicts = append(verdicts, verdict(hivev1.FindCondition(p.get(t).Status.Conditions, "Synced")))
		}
		assert.ElementsMatch(t, []string{synced, lastWorkers}, verdicts)
	})
	pools[0].settle()
	assertNeverFewerReady(t, history(), 1)
}
