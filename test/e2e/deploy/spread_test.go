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

func (s *site) leaseHolders() (holders []string) {
	s.t.Helper()
	var leases coordinationv1.LeaseList
	require.NoError(s.t, s.Hub.Client.List(s.ctx, &leases, client.InNamespace(s.deployment.Namespace)))
	for _, lease := range leases.Items {
		holders = append(holders, ptr.Deref(lease.Spec.HolderIdentity, ""))
	}
	return holders
}

func TestOneReplicaWritesAndTheStandbyTakesOverWhenItIsKilled(t *testing.T) {
	s := newSite(t)
	w := s.addWorkers(s.Spoke)
	// Shorter than the default, yet long enough for a busy machine to renew in time.
	timing := []string{"--leader-elect-lease-duration=8s", "--leader-elect-renew-deadline=7s", "--leader-elect-retry-period=250ms"}
	leader := s.launch(s.deployment, timing...)
	w.await(2)
	standby := s.launch(s.deployment, timing...)
	standby.awaitReady()

	w.scale(3)
	w.await(3)
	assert.Positive(t, leader.patches())
	assert.Zero(t, standby.patches())
	before := s.leaseHolders()

	leader.Kill()
	w.scale(4)
	w.await(4)
	standby.awaitClusters(1)
	assert.Len(t, s.leaseHolders(), 1)
	assert.NotEqual(t, before, s.leaseHolders())
}

func TestShardsKeepToTheirOwnClusters(t *testing.T) {
	s := newSite(t)
	deployments := s.apply(shards)
	require.Len(t, deployments, 2)
	ofRest, ofB := deployments[0], deployments[1]
	require.Equal(t, "poolkeeper-b", ofB.Name)
	unlabelled, labelled := s.addWorkers(s.Spoke), s.addWorkersOnSecondSpoke()
	labelled.moveToShardB()

	// One at a time, so that every request has one possible sender.
	rest := s.launch(ofRest)
	unlabelled.await(2)
	rest.awaitClusters(1)
	rest.terminate()
	assert.Empty(t, s.requests(labelled.Spoke.Server, anyRequest))
	labelled.assertNotWritten()

	unlabelled.scale(3)
	s.forgetRequests(s.Hub, unlabelled.Spoke.Server)
	b := s.launch(ofB)
	labelled.await(2)
	b.awaitClusters(1)
	unlabelled.assertNotWritten()

	rest = s.launch(ofRest)
	unlabelled.await(3)
	rest.awaitClusters(1)
	holders := s.leaseHolders()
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

func (w *workers) moveToShardB() {
	w.site.t.Helper()
	cluster := &hivev1.ClusterDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: w.Name, Name: w.Name}}
	w.site.patch(cluster, `{"metadata":{"labels":{"poolkeeper.io/shard":"b"}}}`)
}

func (w *workers) assertNotWritten() {
	s := w.site
	s.t.Helper()
	assert.Empty(s.t, s.writes(w.Spoke.Server), "writes to the spoke")
	elsewhere := func(r lab.Request) bool { return r.Namespace != w.Name }
	assert.Empty(s.t, slices.DeleteFunc(s.writes(s.Hub), elsewhere), "writes to its namespace on the hub")
}
