package pools_test

import (
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

func TestScalingGoesOnWhileAWSFailsAndTheMessageIsSteady(t *testing.T) {
	t.Parallel()
	for code, fault := range map[string]fakeaws.Fault{
		"UnauthorizedOperation": fakeaws.Denied, "RequestLimitExceeded": fakeaws.Throttle,
	} {
		t.Run(code, func(t *testing.T) {
			w, c := onAWS(t, lab.AWSOptions{Zones: []string{lab.ZoneA, lab.ZoneB}})
			p := w.add(c.Pool("worker", 2), zones(c.Zones...), overriding())
			p.reports(synced)
			before := w.inventory()
			w.lab.AWS.AddSubnet(fakeaws.Subnet{VPC: c.VPC, Zone: lab.ZoneC, Name: c.SubnetName(lab.ZoneC)})
			w.lab.AWS.SetFault(c.AccessKey, fault)

			// Swapping a zone needs EC2, so zone B must stay for now.
			p.edit(zones(lab.ZoneA, lab.ZoneC))
			p.reports(lookupFailed, code)
			w.provokePasses(c.Cluster)
			version := p.get(t).ResourceVersion
			failures := w.metric(t, "poolkeeper_ec2_calls_total")
			lab.Eventually(t, func(t *assert.CollectT) {
				assert.Greater(t, w.metric(t, "poolkeeper_ec2_calls_total"), failures)
			})
			w.provokePasses(c.Cluster)
			assert.Equal(t, version, p.get(t).ResourceVersion, "the same failure rewrote the status")

			p.edit(replicas(4))
			p.hasSets(2, 1)
			w.restart()
			p.edit(replicas(6))
			p.hasSets(3, 1)
			p.reports(lookupFailed, code)
			assert.Subset(t, w.inventory(), before)

			w.lab.AWS.SetFault(c.AccessKey, fakeaws.Healthy)
			p.hasSets(3, 3)
			p.reports(synced)
		})
	}
}

func TestScalingDoesNotWaitForAnAWSThatHangsEvenAfterARestart(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	// With neither zones nor subnets, a pool has to ask which zones there are.
	p := w.add(c.Pool("worker", 1))
	p.reports(synced)
	const endedCalls = "poolkeeper_ec2_calls_total"
	require.Positive(t, w.metric(t, endedCalls))
	w.controller().Kill()
	w.lab.AWS.SetFault(c.AccessKey, fakeaws.Hang)
	answered := w.lab.AWS.Count()

	w.start()
	lab.Eventually(t, func(t *assert.CollectT) { assert.Greater(t, w.lab.AWS.Count(), answered, "no call hangs") })
	p.edit(replicas(2))
	p.hasSets(2)

	metrics, err := w.controller().Metrics(w.ctx)
	require.NoError(t, err)
	assert.Nil(t, metrics[endedCalls], "the pool waited for a call to end")
}

func TestAPoolConvergesAfterItsSpokesAPIServerWasDown(t *testing.T) {
	w := newWorld(t)
	w.start("--unreachable-grace=1s")
	c := w.installAWS(lab.AWSOptions{})
	p := w.add(c.Pool("worker", 3))
	p.reports(nodesReady)
	before, verdicts := w.inventory(), p.watchVerdicts("Ready")

	require.NoError(t, w.lab.Spoke.Stop())
	p.edit(replicas(6))
	p.reports("ClusterReachable=False ClusterUnreachable")
	p.reports("Synced=Unknown ClusterUnreachable")
	p.reports("Ready=Unknown ClusterUnreachable")
	assert.Len(t, p.get(t).Status.MachineSets, 3, "a spoke that cannot be seen is not an empty one")

	require.NoError(t, w.lab.Spoke.Resume(w.ctx))
	p.hasSets(2, 2, 2)
	w.runsWorkers(6)
	p.reports(nodesReady)
	p.reports(synced)
	assert.Subset(t, w.inventory(), before)
	assert.Subset(t, []string{nodesReady, nodesJoining, "Ready=Unknown ClusterUnreachable"}, verdicts())
}

func TestASpokeThatHangsMidWriteIsReportedAndCaughtUp(t *testing.T) {
	p, _ := readyPool(t)
	before := p.inventory()

	require.NoError(t, p.lab.Spoke.Hang())
	p.edit(replicas(2))
	p.reports("ClusterReachable=False ClusterUnreachable", "in time")

	require.NoError(t, p.lab.Spoke.Resume(p.ctx))
	p.runsWorkers(2)
	p.reports(synced)
	assert.Subset(t, p.inventory(), before)
}

// killOnFirstChange kills the controller as soon as a set appears or changes after provoke.
func (w *world) killOnFirstChange(provoke func()) {
	w.t.Helper()
	sets, err := w.lab.Spoke.MachineSets(w.ctx)
	require.NoError(w.t, err)
	generations := map[string]int64{}
	for _, set := range sets {
		generations[set.Name] = set.Generation
	}
	watcher, err := w.spoke.Watch(w.ctx, &machinev1.MachineSetList{},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	require.NoError(w.t, err)
	defer watcher.Stop()
	defer time.AfterFunc(patience, watcher.Stop).Stop()

	provoke()
	for event := range watcher.ResultChan() {
		if set, ok := event.Object.(*machinev1.MachineSet); ok && set.Generation > generations[set.Name] {
			w.controller().Kill()
			return
		}
	}
	require.Fail(w.t, "no set changed")
}

func TestAControllerKilledMidScaleDeletesAndDuplicatesNothing(t *testing.T) {
	w, c := onAWS(t, lab.AWSOptions{})
	machines := w.record(w.spoke, &machinev1.MachineList{})

	var worker, infra pool
	w.killOnFirstChange(func() { infra = w.add(c.Pool("infra", 4)) })
	w.killOnFirstChange(func() {
		worker = w.add(c.Pool("worker", 7))
		w.start()
	})
	w.start()

	w.runsWorkers(11)
	for p, want := range map[pool][]int32{worker: {3, 2, 2}, infra: {2, 1, 1}} {
		// The remainder goes to whichever set was written before the kill.
		lab.Eventually(t, func(t *assert.CollectT) { assert.ElementsMatch(t, want, p.sizes(t)) })
		p.reports(synced)
		p.reports(nodesReady)
	}
	for _, event := range machines() {
		assert.NotEqual(t, watch.Deleted, event.Type, event.Object.(*machinev1.Machine).Name)
	}
}
