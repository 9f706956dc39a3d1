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
	s := newSite(t)
	w := s.addWorkers(s.Spoke)
	r := s.launch(s.deployment)
	r.awaitReady()
	w.await(2)
	s.eventually(func(t *assert.CollectT) {
		var events eventsv1.EventList
		require.NoError(t, s.Hub.Client.List(s.ctx, &events, client.InNamespace(w.Name)))
		assert.NotEmpty(t, events.Items)
	})

	require.NoError(t, s.Hub.Client.Delete(s.ctx, w.pool))
	require.NoError(t, w.Spoke.AwaitWorkers(s.ctx, 0))
	s.eventually(func(t *assert.CollectT) {
		assert.True(t, apierrors.IsNotFound(s.Hub.Client.Get(s.ctx, client.ObjectKeyFromObject(w.pool), w.pool)), "the pool is still there")
	})
	r.terminate()

	assert.Empty(t, s.requests(s.Hub, func(r lab.Request) bool { return r.Code == http.StatusForbidden }))
	assert.Empty(t, s.requests(s.Hub, func(r lab.Request) bool { return r.User != "system:serviceaccount:poolkeeper:poolkeeper" }))
	assert.Equal(t, []string{""}, s.leaseHolders(), "SIGTERM leaves the Lease free")
}

func TestWaitsForAllThatItNeedsAndTouchesNothingMeanwhile(t *testing.T) {
	s := newSite(t)
	s.kubectl("delete", "-k", lab.HiveCRDs)
	hive := s.addHive()
	r := s.launch(s.deployment, quickPoll, "--config-ssm-path=/poolkeeper")
	r.awaitWaitingFor("machinepools.hive.openshift.io", "clusterdeployments.hive.openshift.io", "/poolkeeper", hive.Name)

	s.apply(standalone)
	s.awaitCRDs()
	w := s.addWorkers(s.Spoke)
	s.patch(hive, `{"spec":{"replicas":0}}`)
	r.awaitWaitingFor("/poolkeeper")
	s.assertIdle()

	s.patch(hive, `{"spec":{"replicas":1}}`)
	s.AWS.PutParameter(fakeaws.Parameter{Name: "/poolkeeper/log-format", Value: "json"})
	r.awaitWaitingFor(hive.Name)
	s.assertIdle()

	s.patch(hive, `{"spec":{"replicas":0}}`)
	r.awaitReady()
	w.await(2)
	assert.Contains(t, r.Log(), `"msg":"Ready"`, "the setting from SSM applies")

	s.patch(hive, `{"spec":{"replicas":1}}`)
	r.awaitWaitingFor(hive.Name)
	s.awaitPolls() // A request is recorded only after its reply.
	s.forgetRequests(s.Hub, s.Spoke.Server)
	w.scale(3)
	s.assertIdle()

	require.NoError(t, s.Hub.Client.Delete(s.ctx, hive))
	r.awaitReady()
	w.await(3)
}

// awaitPolls lets a waiting replica look for Hive's StatefulSet several times more.
func (s *site) awaitPolls() {
	s.t.Helper()
	polls := func() int {
		return len(s.requests(s.Hub, func(r lab.Request) bool { return r.Resource == "statefulsets" }))
	}
	enough := polls() + 5
	s.eventually(func(t *assert.CollectT) { assert.GreaterOrEqual(t, polls(), enough) })
}

func (s *site) assertIdle() {
	s.t.Helper()
	s.awaitPolls()
	assert.Empty(s.t, s.writes(s.Hub), "writes to the hub")
	assert.Empty(s.t, s.requests(s.Spoke.Server, anyRequest), "requests to the spoke")
}

func anyRequest(lab.Request) bool { return true }

func TestSIGTERMEndsAWaitWithZero(t *testing.T) {
	s := newSite(t)
	r := s.launch(s.deployment, "--config-ssm-path=/poolkeeper")
	r.awaitWaitingFor("/poolkeeper")
	r.terminate()
}

func TestMalformedSettingExitsTwoAndIsNamed(t *testing.T) {
	s := newSite(t)
	file := filepath.Join(t.TempDir(), "settings.yaml")
	require.NoError(t, os.WriteFile(file, []byte("registration-grace: soonish\n"), 0o600))
	s.AWS.PutParameter(fakeaws.Parameter{Name: "/poolkeeper/registration-grace", Value: "soonish"})

	for _, source := range []string{"--registration-grace=soonish", "--config=" + file, "--config-ssm-path=/poolkeeper"} {
		r := s.launch(s.deployment, source)
		code, err := r.Wait(s.ctx)
		require.NoError(t, err)
		assert.Equal(t, 2, code, source)
		assert.Contains(t, r.Log(), "registration-grace", source)
		assert.Contains(t, r.Log(), "soonish", source)
	}
	assert.Empty(t, s.writes(s.Hub))
}
