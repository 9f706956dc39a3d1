package deploy_test

import (
	"net/http"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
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

type scrape map[string]*dto.MetricFamily

func (r *replica) scrape(t require.TestingT) scrape {
	_, text, err := lab.Get(r.world.ctx, r.MetricsURL)
	require.NoError(t, err)
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	require.NoError(t, err)
	return families
}

// sum adds up the series of a gauge or counter that have all these label values.
func (w scrape) sum(name string, values ...string) (sum float64) {
	for _, series := range w[name].GetMetric() {
		lacks := func(value string) bool {
			return !slices.ContainsFunc(series.GetLabel(), func(label *dto.LabelPair) bool { return label.GetValue() == value })
		}
		if !slices.ContainsFunc(values, lacks) {
			sum += series.GetGauge().GetValue() + series.GetCounter().GetValue()
		}
	}
	return sum
}

// awaitClusters waits until the replica leads, and looks after that many clusters with one ready pool each.
func (r *replica) awaitClusters(count float64) {
	r.world.t.Helper()
	lab.Eventually(r.world.t, func(t *assert.CollectT) {
		metrics := r.scrape(t)
		assert.Equal(t, 1.0, metrics.sum("poolkeeper_leader"), "leader")
		assert.Equal(t, count, metrics.sum("poolkeeper_spokes"), "spokes")
		assert.Equal(t, count, metrics.sum("poolkeeper_pools", "Ready", "True"), "ready pools")
	})
}

// patches is client-go's count of what the replica has patched, on the hub and on spokes.
func (r *replica) patches() float64 {
	return r.scrape(r.world.t).sum("rest_client_requests_total", http.MethodPatch)
}
