// Package deploy_test applies what config/ ships to a real API server,
// and runs `poolkeeper run` as its Deployments would.
package deploy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

const (
	standalone = "config/overlays/standalone"
	withHive   = "config/overlays/with-hive"
)

// The labs install no CRDs, so a hub has only what the manifests bring.
var labs = lab.Labs{Options: lab.Options{NoCRDs: true}, AtOnce: 2}

func TestMain(m *testing.M) { os.Exit(labs.RunTests(m)) }

// world is the lab, for one test.
type world struct {
	*lab.Lab

	t   *testing.T
	ctx context.Context
	// deployment is that of the standalone overlay.
	deployment appsv1.Deployment
}

// newWorld makes the test parallel. A test whose subtests call it should call t.Parallel itself.
func newWorld(t *testing.T) *world { return deployedIn(t, labs.Use(t)) }

// deployedIn has the standalone overlay applied.
func deployedIn(t *testing.T, l *lab.Lab) *world {
	w := &world{Lab: l, t: t, ctx: t.Context()}
	stored, _ := lastApplied.Load(w.Hub)
	applied, _ := stored.([]unstructured.Unstructured)
	if !w.isUnchanged(applied) {
		applied = w.applyObjects(standalone)
		lastApplied.Store(w.Hub, applied)
	}
	w.deployment = w.deploymentsIn(applied)[0]
	w.awaitCRDs()
	return w
}

// withEmptyHub is like newWorld, with a hub that is new and goes with the test.
func withEmptyHub(t *testing.T, options lab.Options) *world {
	l := labs.Use(t)
	options.NoSpoke, options.NoCRDs = true, true
	other, err := lab.Start(t.Context(), options)
	require.NoError(t, err)
	usual := l.Hub
	l.Hub = other.Hub
	t.Cleanup(func() {
		l.Hub = usual
		require.NoError(t, other.Close())
	})
	return &world{Lab: l, t: t, ctx: t.Context()}
}

// lastApplied has the standalone overlay's objects on each hub. Applying them is slow, and few tests change them.
var lastApplied sync.Map

func (w *world) isUnchanged(applied []unstructured.Unstructured) bool {
	for _, object := range applied {
		var stored metav1.PartialObjectMetadata
		stored.SetGroupVersionKind(object.GroupVersionKind())
		err := w.Hub.Client.Get(w.ctx, client.ObjectKeyFromObject(&object), &stored)
		if err != nil || stored.ResourceVersion != object.GetResourceVersion() {
			return false
		}
	}
	return len(applied) > 0
}

func (w *world) kubectl(args ...string) string {
	w.t.Helper()
	out, err := w.Hub.Kubectl(w.ctx, args...)
	require.NoError(w.t, err)
	return out
}

// apply applies a kustomization that has a Deployment, and returns its Deployments as the hub stored them.
func (w *world) apply(kustomization string) []appsv1.Deployment {
	w.t.Helper()
	return w.deploymentsIn(w.applyObjects(kustomization))
}

func (w *world) applyObjects(kustomization string) []unstructured.Unstructured {
	w.t.Helper()
	var list unstructured.UnstructuredList
	require.NoError(w.t,
		json.Unmarshal([]byte(w.kubectl("apply", "--warnings-as-errors", "-o=json", "-k", kustomization)), &list))
	return list.Items
}

func (w *world) deploymentsIn(objects []unstructured.Unstructured) (deployments []appsv1.Deployment) {
	w.t.Helper()
	for _, object := range objects {
		if object.GetKind() == "Deployment" {
			var deployment appsv1.Deployment
			require.NoError(w.t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &deployment))
			deployments = append(deployments, deployment)
		}
	}
	require.NotEmpty(w.t, deployments)
	return deployments
}

func (w *world) awaitCRDs() {
	w.t.Helper()
	lab.Eventually(w.t, func(t *assert.CollectT) {
		assert.NoError(t, w.Hub.Client.List(w.ctx, &hivev1.MachinePoolList{}))
		assert.NoError(t, w.Hub.Client.List(w.ctx, &hivev1.ClusterDeploymentList{}))
	})
}

func (w *world) patch(object client.Object, patch string) {
	w.t.Helper()
	require.NoError(w.t, w.Hub.Client.Patch(w.ctx, object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (w *world) forgetRequests(servers ...*lab.Server) {
	w.t.Helper()
	for _, server := range servers {
		require.NoError(w.t, server.ForgetRequests())
	}
}

func (w *world) requests(server *lab.Server, keep func(lab.Request) bool) []lab.Request {
	w.t.Helper()
	requests, err := server.Requests()
	require.NoError(w.t, err)
	return slices.DeleteFunc(requests, func(r lab.Request) bool { return !keep(r) })
}

func (w *world) writes(server *lab.Server) []lab.Request {
	w.t.Helper()
	writes, err := server.Writes()
	require.NoError(w.t, err)
	return writes
}

// workers is a cluster of one zone, and its pool.
type workers struct {
	*lab.AWSCluster

	world *world
	pool  *hivev1.MachinePool
}

// addWorkers installs a cluster with one worker, and makes a pool that asks for two.
func (w *world) addWorkers(spoke *lab.Spoke) *workers {
	w.t.Helper()
	cluster, err := w.InstallAWS(w.ctx, lab.AWSOptions{Spoke: spoke, Zones: []string{lab.ZoneA}})
	require.NoError(w.t, err)
	c := &workers{AWSCluster: cluster, world: w, pool: cluster.Pool("worker", 2)}
	require.NoError(w.t, w.Hub.Client.Create(w.ctx, c.pool))
	return c
}

func (w *world) addWorkersOnSecondSpoke() *workers {
	w.t.Helper()
	spoke, err := w.SecondSpoke(w.ctx)
	require.NoError(w.t, err)
	return w.addWorkers(spoke)
}

func (c *workers) scale(replicas int) {
	c.world.t.Helper()
	c.world.patch(c.pool, fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas))
}

// await waits until the spoke has that many workers, and the pool's status says so.
func (c *workers) await(replicas int) {
	w := c.world
	w.t.Helper()
	require.NoError(w.t, c.Spoke.AwaitWorkers(w.ctx, replicas))
	lab.Eventually(w.t, func(t *assert.CollectT) {
		var pool hivev1.MachinePool
		require.NoError(t, w.Hub.Client.Get(w.ctx, client.ObjectKeyFromObject(c.pool), &pool))
		assert.EqualValues(t, replicas, pool.Status.Replicas)
		assert.Equal(t, "NodesReady", hivev1.FindCondition(pool.Status.Conditions, "Ready").Reason)
	})
}

// addHive makes the StatefulSet of Hive's own controller, at one replica.
func (w *world) addHive() *appsv1.StatefulSet {
	w.t.Helper()
	require.NoError(w.t, w.Hub.EnsureNamespace(w.ctx, "hive"))
	w.kubectl("apply", "-f", "test/e2e/deploy/testdata/hive-machinepool.yaml")
	return &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "hive", Name: "hive-machinepool"}}
}
