package deploy_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

const (
	poolCRD    = "machinepools.hive.openshift.io"
	clusterCRD = "clusterdeployments.hive.openshift.io"
)

// revoke takes a resource's rule out of the controller's ClusterRole, until the manifests are applied again.
func (w *world) revoke(resource string) {
	w.t.Helper()
	var role rbacv1.ClusterRole
	require.NoError(w.t, w.Hub.Client.Get(w.ctx, client.ObjectKey{Name: "poolkeeper"}, &role))
	role.Rules = slices.DeleteFunc(role.Rules, func(r rbacv1.PolicyRule) bool {
		return slices.Contains(r.Resources, resource)
	})
	require.NoError(w.t, w.Hub.Client.Update(w.ctx, &role))
}

func (c *workers) awaitSynced(reason, text string) {
	w := c.world
	w.t.Helper()
	lab.Eventually(w.t, func(t *assert.CollectT) {
		var pool hivev1.MachinePool
		require.NoError(t, w.Hub.Client.Get(w.ctx, client.ObjectKeyFromObject(c.pool), &pool))
		synced := hivev1.FindCondition(pool.Status.Conditions, "Synced")
		assert.Equal(t, reason, synced.Reason)
		assert.Contains(t, synced.Message, text)
	})
}

func (c *workers) awaitGone() {
	w := c.world
	w.t.Helper()
	lab.Eventually(w.t, func(t *assert.CollectT) {
		err := w.Hub.Client.Get(w.ctx, client.ObjectKeyFromObject(c.pool), &hivev1.MachinePool{})
		assert.True(t, apierrors.IsNotFound(err), "the pool is still there: %v", err)
	})
}

func TestAForbiddenReadHoldsADeleteAndNotGrowth(t *testing.T) {
	t.Parallel()
	for _, resource := range []string{"namespaces", "customresourcedefinitions"} {
		t.Run(resource, func(t *testing.T) {
			w := newWorld(t)
			w.revoke(resource)
			c := w.addWorkers(w.Spoke)
			c.allowNoWorkers()
			w.launch(w.deployment).awaitReady()
			c.await(2)

			require.NoError(t, w.Hub.Client.Delete(w.ctx, c.pool))
			c.awaitSynced("HubReadFailed", "Grant the permission to get "+resource)
			assert.Empty(t, w.requests(c.Spoke.Server, func(r lab.Request) bool { return r.Verb == "delete" }))

			w.apply(standalone)
			c.awaitGone()
			require.NoError(t, c.Spoke.AwaitWorkers(w.ctx, 0))
		})
	}
}

func TestDeletingACRDTouchesNoSpoke(t *testing.T) {
	t.Parallel()
	for name, each := range map[string]struct {
		crds []string
		// down is true if the controller only starts afterwards.
		down bool
	}{
		"of pools":                     {crds: []string{poolCRD}},
		"of pools, before a start":     {crds: []string{poolCRD}, down: true},
		"both, and one has gone":       {crds: []string{clusterCRD, poolCRD}, down: true},
		"of clusters, that is held up": {crds: []string{clusterCRD}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c := w.addWorkers(w.Spoke)
			c.allowNoWorkers()
			r := w.launch(w.deployment, quickPoll)
			c.await(2)
			if each.down {
				r.terminate()
			}
			w.forgetRequests(c.Spoke.Server)
			holdCluster := func(finalizers string) {
				w.kubectl("-n", c.Name, "patch", "clusterdeployment", c.Name, "--type=merge",
					`--patch={"metadata":{"finalizers":`+finalizers+`}}`)
			}
			poolsGo := slices.Contains(each.crds, poolCRD)
			if !poolsGo {
				holdCluster(`["hive.openshift.io/deprovision"]`)
			}

			for _, crd := range each.crds {
				w.kubectl("delete", "crd", crd, fmt.Sprint("--wait=", poolsGo && crd == clusterCRD))
			}
			if !poolsGo {
				require.NoError(t, w.Hub.Client.Delete(w.ctx, c.pool))
			}
			if each.down {
				r = w.launch(w.deployment, quickPoll)
			}
			c.awaitGone()
			if !poolsGo {
				holdCluster("null")
			}
			r.awaitWaitingFor(each.crds...)
			assert.Empty(t, w.requests(c.Spoke.Server, func(r lab.Request) bool { return r.Verb == "delete" }))

			w.apply(standalone)
			w.awaitCRDs()
			r.awaitReady()
		})
	}
}
