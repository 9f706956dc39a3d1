package operator_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"poolkeeper.io/poolkeeper/pkg/operator"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

func TestStartsInAnyOrder(t *testing.T) {
	hub := shared.Use(t).Hub
	require.NoError(t, hub.Stop())
	config := filepath.Join(t.TempDir(), "config.yaml")
	pools := schema.GroupVersionResource{Group: "hive.openshift.io", Version: "v1", Resource: "machinepools"}
	r := start(t, operator.Operator{Resources: []schema.GroupVersionResource{pools}}, "--config", config,
		"--config-require=log-format")

	r.answers("health-probe", "/healthz", 200, "ok")
	missing := r.waitsFor(config)
	assert.Contains(t, missing, "the API server")
	assert.Contains(t, missing, "required setting log-format")
	assert.Contains(t, r.reports(`poolkeeper_startup_awaiting{what="api-server"} 1`), "poolkeeper_build_info{")

	require.NoError(t, hub.Resume(t.Context()))
	r.waitsFor("CRD machinepools.hive.openshift.io: version v1 is not installed")
	save(t, config, "log-format: json")
	require.NoError(t, hub.InstallCRDs(lab.HiveCRDs))
	t.Cleanup(func() {
		_, err := hub.Kubectl(context.Background(), "delete", "-k", lab.HiveCRDs)
		assert.NoError(t, err)
	})

	r.isReady()
	r.isWorking(true)
	assert.NotContains(t, r.reports("poolkeeper_leader 1"), "poolkeeper_startup_awaiting")
	assert.Contains(t, r.log(), `"msg":"Ready"`, "the file's log format applies")
	r.stopsCleanly()
}

func TestAWaitIsLoggedOnceAndDoesNoWork(t *testing.T) {
	shared.Use(t)
	check := &switchable{}
	check.set("not yet", nil)
	r := start(t, operator.Operator{Preconditions: check.preconditions()})

	r.waitsFor("not yet")
	check.isPolled(t)
	r.stopsCleanly()
	assert.Zero(t, r.starts.Load())
	assert.Equal(t, 1, strings.Count(r.log(), "not yet"))
}

func TestStopsCleanlyWhileTheAPIServerHangs(t *testing.T) {
	require.NoError(t, shared.Use(t).Hub.Hang())
	r := start(t, operator.Operator{})

	r.waitsFor("the API server")
	r.stopsCleanly()
}

func TestStopsCleanlyWhileSSMHangs(t *testing.T) {
	l := shared.Use(t)
	l.AWS.Setenv(t)
	l.AWS.SetFault(fakeaws.OperatorAccessKey, fakeaws.Hang)
	r := start(t, operator.Operator{}, "--config-ssm-path=/sample/")

	r.waitsFor("waiting (ssm)")
	require.Eventually(t, func() bool { return l.AWS.Count() > 0 }, waitLimit, tick)
	r.stopsCleanly()
}

func TestStopsCleanlyBeforeTheCacheHasSynced(t *testing.T) {
	hub := shared.Use(t).Hub
	r := start(t, operator.Operator{}, "--kubeconfig", powerless(t, hub, "leases"))

	r.reports("poolkeeper_leader 1")
	require.NoError(t, lab.Await(t.Context(), func(context.Context) error {
		requests, err := hub.Requests()
		for _, request := range requests {
			if request.Resource == "namespaces" {
				return nil
			}
		}
		return errors.Join(err, errors.New("the cache has not started"))
	}))
	r.stopsCleanly()
}

func TestWhatIsWrongEndsTheCommand(t *testing.T) {
	shared.Use(t)
	dir := t.TempDir()
	// Each of these must fail without waiting for the cluster.
	never := operator.Operator{
		Resources: []schema.GroupVersionResource{{Group: "absent.example", Version: "v1", Resource: "things"}},
	}
	for want, args := range map[string][]string{
		`"log-level" = "loud"`:          {"--config", save(t, filepath.Join(dir, "level"), "log-level: loud")},
		"command line as --kubeconfig":  {"--config", save(t, filepath.Join(dir, "early"), "kubeconfig: other")},
		"must be more than zero":        {"--config-poll-interval=0"},
		"name of a namespace":           {"--leader-election-namespace=No Such"},
		"two replicas could lead":       {"--leader-elect", "--leader-elect-lease-duration=11s"},
		"more than 1.2 times":           {"--leader-elect", "--leader-elect-renew-deadline=2s"},
		`--metrics-bind-address "8080"`: {"--metrics-bind-address=8080"},
		"reading the kubeconfig":        {"--kubeconfig", filepath.Join(dir, "absent")},
	} {
		assert.ErrorContains(t, start(t, never, args...).exit(), want)
	}

	broken := errors.New("broken")
	never.Configure = func() (operator.Options, error) { return operator.Options{}, broken }
	assert.ErrorIs(t, start(t, never).exit(), broken)

	setup := func(context.Context, manager.Manager, prometheus.Registerer) error { return broken }
	assert.ErrorIs(t, start(t, operator.Operator{Setup: setup}).exit(), broken)
}

func TestProfilesAreServedOnlyOnTheirOwnAddress(t *testing.T) {
	shared.Use(t)
	r := start(t, operator.Operator{}, "--pprof-bind-address=127.0.0.1:0")

	r.answers("pprof", "/debug/pprof/goroutine?debug=1", 200, "goroutine profile")
	r.answers("metrics", "/debug/pprof/", 404, "")
	r.stopsCleanly()
}
