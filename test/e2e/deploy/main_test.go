// Package deploy_test applies what config/ ships to a real API server, and runs `poolkeeper run` as its Deployments would.
package deploy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

const (
	standalone = "config/overlays/standalone"
	withHive   = "config/overlays/with-hive"
)

var (
	shared      *lab.Lab
	secondSpoke = sync.OnceValues(func() (*lab.Spoke, error) { return shared.AddSpoke(context.Background()) })
)

// The lab installs no CRDs, so the hub has only what the manifests bring.
func TestMain(m *testing.M) { os.Exit(lab.RunTests(m, lab.Options{NoCRDs: true}, &shared)) }

// site is the lab, for one test.
type site struct {
	*lab.Lab

	t   *testing.T
	ctx context.Context
	// deployment is that of the standalone overlay.
	deployment appsv1.Deployment
}

func newSite(t *testing.T) *site {
	s := &site{Lab: shared.Use(t), t: t, ctx: t.Context()}
	s.deployment = s.apply(standalone)[0]
	s.awaitCRDs()
	return s
}

func (s *site) kubectl(args ...string) string {
	s.t.Helper()
	out, err := s.Hub.Kubectl(s.ctx, args...)
	require.NoError(s.t, err)
	return out
}

// apply applies a kustomization that has a Deployment, and returns its Deployments as the hub stored them.
func (s *site) apply(kustomization string) []appsv1.Deployment {
	s.t.Helper()
	var list metav1.List
	require.NoError(s.t, json.Unmarshal([]byte(s.kubectl("apply", "--warnings-as-errors", "-o=json", "-k", kustomization)), &list))
	var deployments []appsv1.Deployment
	for _, item := range list.Items {
		var object metav1.TypeMeta
		require.NoError(s.t, json.Unmarshal(item.Raw, &object))
		if object.Kind == "Deployment" {
			var deployment appsv1.Deployment
			require.NoError(s.t, json.Unmarshal(item.Raw, &deployment))
			deployments = append(deployments, deployment)
		}
	}
	require.NotEmpty(s.t, deployments)
	return deployments
}

func (s *site) awaitCRDs() {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) {
		assert.NoError(t, s.Hub.Client.List(s.ctx, &hivev1.MachinePoolList{}))
		assert.NoError(t, s.Hub.Client.List(s.ctx, &hivev1.ClusterDeploymentList{}))
	})
}

func (s *site) eventually(check func(t *assert.CollectT)) {
	s.t.Helper()
	require.EventuallyWithT(s.t, check, 2*time.Minute, 50*time.Millisecond)
}

func (s *site) patch(object client.Object, patch string) {
	s.t.Helper()
	require.NoError(s.t, s.Hub.Client.Patch(s.ctx, object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (s *site) forgetRequests(servers ...*lab.Server) {
	s.t.Helper()
	for _, server := range servers {
		require.NoError(s.t, server.ForgetRequests())
	}
}

func (s *site) requests(server *lab.Server, keep func(lab.Request) bool) []lab.Request {
	s.t.Helper()
	requests, err := server.Requests()
	require.NoError(s.t, err)
	return slices.DeleteFunc(requests, func(r lab.Request) bool { return !keep(r) })
}

func (s *site) writes(server *lab.Server) []lab.Request {
	s.t.Helper()
	writes, err := server.Writes()
	require.NoError(s.t, err)
	return writes
}

// workers is a cluster of one zone, and its pool.
type workers struct {
	*lab.AWSCluster

	site *site
	pool *hivev1.MachinePool
}

// addWorkers installs a cluster with one worker, and makes a pool that asks for two.
func (s *site) addWorkers(spoke *lab.Spoke) *workers {
	s.t.Helper()
	cluster, err := s.InstallAWS(s.ctx, lab.AWSOptions{Spoke: spoke, Zones: []string{lab.ZoneA}})
	require.NoError(s.t, err)
	w := &workers{AWSCluster: cluster, site: s, pool: cluster.Pool("worker", 2)}
	require.NoError(s.t, s.Hub.Client.Create(s.ctx, w.pool))
	return w
}

func (s *site) addWorkersOnSecondSpoke() *workers {
	s.t.Helper()
	spoke, err := secondSpoke()
	require.NoError(s.t, err)
	return s.addWorkers(spoke)
}

func (w *workers) scale(replicas int) {
	w.site.t.Helper()
	w.site.patch(w.pool, fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas))
}

// await waits until the spoke has that many workers, and the pool's status says so.
func (w *workers) await(replicas int) {
	s := w.site
	s.t.Helper()
	require.NoError(s.t, w.Spoke.AwaitWorkers(s.ctx, replicas))
	s.eventually(func(t *assert.CollectT) {
		var pool hivev1.MachinePool
		require.NoError(t, s.Hub.Client.Get(s.ctx, client.ObjectKeyFromObject(w.pool), &pool))
		assert.EqualValues(t, replicas, pool.Status.Replicas)
		assert.Equal(t, "NodesReady", hivev1.FindCondition(pool.Status.Conditions, "Ready").Reason)
	})
}

// addHive makes the StatefulSet of Hive's own controller, at one replica.
func (s *site) addHive() *appsv1.StatefulSet {
	s.t.Helper()
	require.NoError(s.t, s.Hub.EnsureNamespace(s.ctx, "hive"))
	s.kubectl("apply", "-f", "test/e2e/deploy/testdata/hive-machinepool.yaml")
	return &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "hive", Name: "hive-machinepool"}}
}
