package deploy_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

func TestShippedRBACCoversAPoolsWholeLife(t *testing.T) {
	w := newWorld(t)
	c := w.addWorkers(w.Spoke)
	r := w.launch(w.deployment)
	r.awaitReady()
	c.await(2)
	lab.Eventually(t, func(t *assert.CollectT) {
		var events eventsv1.EventList
		require.NoError(t, w.Hub.Client.List(w.ctx, &events, client.InNamespace(c.Name)))
		assert.NotEmpty(t, events.Items)
	})

	c.allowNoWorkers()
	require.NoError(t, w.Hub.Client.Delete(w.ctx, c.pool))
	require.NoError(t, c.Spoke.AwaitWorkers(w.ctx, 0))
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.True(t, apierrors.IsNotFound(w.Hub.Client.Get(w.ctx, client.ObjectKeyFromObject(c.pool), c.pool)),
			"the pool is still there")
	})
	r.terminate()

	assert.Empty(t, w.requests(w.Hub, func(r lab.Request) bool { return r.Code == http.StatusForbidden }))
	assert.Empty(t, w.requests(w.Hub, func(r lab.Request) bool {
		return r.User != "system:serviceaccount:poolkeeper:poolkeeper"
	}))
	assert.Equal(t, []string{""}, w.leaseHolders(), "SIGTERM leaves the Lease free")
}

func TestWaitsForAllThatItNeedsAndTouchesNothingMeanwhile(t *testing.T) {
	w := newWorld(t)
	w.kubectl("delete", "-k", lab.HiveCRDs)
	hive := w.addHive()
	r := w.launch(w.deployment, quickPoll, "--config-ssm-path=/poolkeeper")
	r.awaitWaitingFor("machinepools.hive.openshift.io", "clusterdeployments.hive.openshift.io",
		"/poolkeeper", hive.Name)

	w.apply(standalone)
	w.awaitCRDs()
	c := w.addWorkers(w.Spoke)
	w.patch(hive, `{"spec":{"replicas":0}}`)
	r.awaitWaitingFor("/poolkeeper")
	w.assertIdle()

	w.patch(hive, `{"spec":{"replicas":1}}`)
	w.AWS.PutParameter(fakeaws.Parameter{Name: "/poolkeeper/log-format", Value: "json"})
	r.awaitWaitingFor(hive.Name)
	w.assertIdle()

	w.patch(hive, `{"spec":{"replicas":0}}`)
	r.awaitReady()
	c.await(2)
	assert.Contains(t, r.Log(), `"msg":"Ready"`, "the setting from SSM applies")

	w.patch(hive, `{"spec":{"replicas":1}}`)
	r.awaitWaitingFor(hive.Name)
	w.awaitPolls() // A request is recorded only after its reply.
	w.forgetRequests(w.Hub, w.Spoke.Server)
	c.scale(3)
	w.assertIdle()

	require.NoError(t, w.Hub.Client.Delete(w.ctx, hive))
	r.awaitReady()
	c.await(3)
}

// awaitPolls lets a waiting replica look for Hive's StatefulSet several times more.
func (w *world) awaitPolls() {
	w.t.Helper()
	polls := func() int {
		return len(w.requests(w.Hub, func(r lab.Request) bool { return r.Resource == "statefulsets" }))
	}
	enough := polls() + 5
	lab.Eventually(w.t, func(t *assert.CollectT) { assert.GreaterOrEqual(t, polls(), enough) })
}

func (w *world) assertIdle() {
	w.t.Helper()
	w.awaitPolls()
	assert.Empty(w.t, w.writes(w.Hub), "writes to the hub")
	assert.Empty(w.t, w.requests(w.Spoke.Server, anyRequest), "requests to the spoke")
}

func anyRequest(lab.Request) bool { return true }

func TestSIGTERMEndsAWaitWithZero(t *testing.T) {
	w := newWorld(t)
	r := w.launch(w.deployment, "--config-ssm-path=/poolkeeper")
	r.awaitWaitingFor("/poolkeeper")
	r.terminate()
}

func TestMalformedSettingExitsTwoAndIsNamed(t *testing.T) {
	w := newWorld(t)
	file := filepath.Join(t.TempDir(), "settings.yaml")
	require.NoError(t, os.WriteFile(file, []byte("registration-grace: soonish\n"), 0o600))
	w.AWS.PutParameter(fakeaws.Parameter{Name: "/poolkeeper/registration-grace", Value: "soonish"})

	for _, source := range []string{
		"--registration-grace=soonish", "--config=" + file, "--config-ssm-path=/poolkeeper",
	} {
		r := w.launch(w.deployment, source)
		code, err := r.Wait(w.ctx)
		require.NoError(t, err)
		assert.Equal(t, 2, code, source)
		assert.Contains(t, r.Log(), "registration-grace", source)
		assert.Contains(t, r.Log(), "soonish", source)
	}
	assert.Empty(t, w.writes(w.Hub))
}
