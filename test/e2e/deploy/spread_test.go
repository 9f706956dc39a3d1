package deploy_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

const shards = "config/examples/shards"

func (w *world) leaseHolders() (holders []string) {
	w.t.Helper()
	var leases coordinationv1.LeaseList
	require.NoError(w.t, w.Hub.Client.List(w.ctx, &leases, client.InNamespace(w.deployment.Namespace)))
	for _, lease := range leases.Items {
		holders = append(holders, ptr.Deref(lease.Spec.HolderIdentity, ""))
	}
	return holders
}

func TestOneReplicaWritesAndTheStandbyTakesOverWhenItIsKilled(t *testing.T) {
	w := newWorld(t)
	c := w.addWorkers(w.Spoke)
	// Shorter than the default, yet long enough for a busy machine to renew in time.
	timing := []string{
		"--leader-elect-lease-duration=8s", "--leader-elect-renew-deadline=7s", "--leader-elect-retry-period=250ms",
	}
	leader := w.launch(w.deployment, timing...)
	c.await(2)
	standby := w.launch(w.deployment, timing...)
	standby.awaitReady()

	c.scale(3)
	c.await(3)
	assert.Positive(t, leader.patches())
	assert.Zero(t, standby.patches())
	before := w.leaseHolders()

	leader.Kill()
	c.scale(4)
	c.await(4)
	standby.awaitClusters(1)
	assert.Len(t, w.leaseHolders(), 1)
	assert.NotEqual(t, before, w.leaseHolders())
}

func TestShardsKeepToTheirOwnClusters(t *testing.T) {
	w := newWorld(t)
	deployments := w.apply(shards)
	require.Len(t, deployments, 2)
	ofRest, ofB := deployments[0], deployments[1]
	require.Equal(t, "poolkeeper-b", ofB.Name)
	unlabelled, labelled := w.addWorkers(w.Spoke), w.addWorkersOnSecondSpoke()
	labelled.moveToShardB()

	// One at a time, so that every request has one possible sender.
	rest := w.launch(ofRest)
	unlabelled.await(2)
	rest.awaitClusters(1)
	rest.terminate()
	assert.Empty(t, w.requests(labelled.Spoke.Server, anyRequest))
	labelled.assertNotWritten()

	unlabelled.scale(3)
	w.forgetRequests(w.Hub, unlabelled.Spoke.Server)
	b := w.launch(ofB)
	labelled.await(2)
	b.awaitClusters(1)
	unlabelled.assertNotWritten()

	rest = w.launch(ofRest)
	unlabelled.await(3)
	rest.awaitClusters(1)
	holders := w.leaseHolders()
	assert.Len(t, holders, 2)
	assert.NotContains(t, holders, "", "both Leases are held at once")

	unlabelled.moveToShardB()
	rest.awaitClusters(0)
	b.awaitClusters(2)
	patches := rest.patches()
	unlabelled.scale(4)
	unlabelled.await(4)
	assert.Equal(t, patches, rest.patches(), "patches by the shard that the cluster has left")
}

func (c *workers) moveToShardB() {
	c.world.t.Helper()
	cluster := &hivev1.ClusterDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: c.Name}}
	c.world.patch(cluster, `{"metadata":{"labels":{"poolkeeper.io/shard":"b"}}}`)
}

func (c *workers) assertNotWritten() {
	w := c.world
	w.t.Helper()
	assert.Empty(w.t, w.writes(c.Spoke.Server), "writes to the spoke")
	elsewhere := func(r lab.Request) bool { return r.Namespace != c.Name }
	assert.Empty(w.t, slices.DeleteFunc(w.writes(w.Hub), elsewhere), "writes to its namespace on the hub")
}
