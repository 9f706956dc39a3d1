package deploy_test

import (
	"net/http"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/test/lab"
)

const quickPoll = "--config-poll-interval=100ms"

// replica stands for a pod of a Deployment: it has its ServiceAccount, arguments, environment and probes.
type replica struct {
	*lab.Process

	world     *world
	container corev1.Container
}

func (w *world) launch(deployment appsv1.Deployment, moreArgs ...string) *replica {
	w.t.Helper()
	pod := deployment.Spec.Template.Spec
	kubeconfig, err := w.Hub.ServiceAccountKubeconfig(w.ctx, deployment.Namespace, pod.ServiceAccountName)
	require.NoError(w.t, err)
	r := &replica{world: w, container: pod.Containers[0]}
	command := lab.Command{Args: slices.Concat(r.container.Args, moreArgs), Kubeconfig: kubeconfig}
	for _, variable := range r.container.Env {
		command.Env = append(command.Env, variable.Name+"="+variable.Value)
	}
	r.Process, err = w.Launch(w.ctx, command)
	require.NoError(w.t, err)
	return r
}

func (r *replica) probe(t require.TestingT, probe *corev1.Probe) (status int, body string) {
	status, body, err := lab.Get(r.world.ctx, r.ProbeURL+probe.HTTPGet.Path)
	require.NoError(t, err)
	return status, body
}

// awaitWaitingFor waits until the replica is alive and not ready, for these causes and no other.
func (r *replica) awaitWaitingFor(causes ...string) {
	r.world.t.Helper()
	lab.Eventually(r.world.t, func(t *assert.CollectT) {
		status, _ := r.probe(t, r.container.LivenessProbe)
		assert.Equal(t, http.StatusOK, status)
		status, body := r.probe(t, r.container.ReadinessProbe)
		assert.Equal(t, http.StatusServiceUnavailable, status)
		assert.Len(t, slices.Collect(strings.Lines(body)), len(causes))
		for _, cause := range causes {
			assert.Contains(t, body, cause)
		}
	})
}

func (r *replica) awaitReady() {
	r.world.t.Helper()
	lab.Eventually(r.world.t, func(t *assert.CollectT) {
		status, body := r.probe(t, r.container.ReadinessProbe)
		assert.Equal(t, http.StatusOK, status, body)
	})
}

func (r *replica) terminate() {
	r.world.t.Helper()
	code, err := r.Terminate(r.world.ctx)
	require.NoError(r.world.t, err)
	assert.Zero(r.world.t, code, "the exit code after SIGTERM")
}

func (r *replica) scrape(t require.TestingT) lab.Metrics {
	metrics, err := r.Metrics(r.world.ctx)
	require.NoError(t, err)
	return metrics
}

func (r *replica) metric(t require.TestingT, family string, labels ...string) float64 {
	sum, err := r.Metric(r.world.ctx, family, labels...)
	require.NoError(t, err)
	return sum
}

// awaitClusters waits until the replica leads, and looks after that many clusters with one ready pool each.
func (r *replica) awaitClusters(count float64) {
	r.world.t.Helper()
	lab.Eventually(r.world.t, func(t *assert.CollectT) {
		assert.Equal(t, 1.0, r.metric(t, "poolkeeper_leader"), "leader")
		assert.Equal(t, count, r.metric(t, "poolkeeper_spokes"), "spokes")
		if count == 0 {
			assert.Nil(t, r.scrape(t)["poolkeeper_pools"])
			return
		}
		assert.Equal(t, count, r.metric(t, "poolkeeper_pools", "condition=Ready", "status=True"), "ready pools")
	})
}

// patches is client-go's count of what the replica has patched, on the hub and on spokes.
func (r *replica) patches() float64 {
	return r.metric(r.world.t, "rest_client_requests_total", "method=PATCH")
}
