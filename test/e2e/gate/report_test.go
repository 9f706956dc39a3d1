package gate_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/test/lab"
)

// launchReporter keeps condition net of Node worker.
func (w *world) launchReporter(env ...string) (*lab.Process, *lab.Agent) {
	w.t.Helper()
	agent := lab.StartAgent(w.t)
	return w.launch(reporterAccount, lab.Reporter("worker", "net", agent.URL, env...)), agent
}

// awaitConditions waits for the conditions of Node worker, each written as "type=status reason".
func (w *world) awaitConditions(want ...string) {
	w.t.Helper()
	lab.Eventually(w.t, func(t *assert.CollectT) {
		var got []string
		for _, condition := range w.node(t, "worker").Status.Conditions {
			got = append(got, string(condition.Type)+"="+string(condition.Status)+" "+condition.Reason)
		}
		assert.ElementsMatch(t, want, got)
	})
}

func TestReporterOpensTheGateAndWritesOnlyChanges(t *testing.T) {
	w := newWorld(t)
	w.addNode("worker")
	w.report("worker", "Ready", corev1.ConditionTrue)
	w.addRule("net")
	w.launchGate()
	reporter, agent := w.launchReporter()

	w.awaitConditions("Ready=True ", "net=False EndpointNotReady")
	w.awaitTaints("worker", gateKey)
	agent.Healthy.Store(true)
	w.awaitTaints("worker")

	checked := agent.Checks.Load()
	lab.Eventually(t, func(t *assert.CollectT) { assert.Greater(t, agent.Checks.Load(), checked+5) })
	metrics := w.get(t, reporter.MetricsURL)
	assert.Contains(t, metrics, `node_readiness_reporter_condition_writes_total{result="success"} 2`+"\n")
	assert.Contains(t, metrics, `node_readiness_reporter_checks_total{result="unhealthy"}`)

	code, err := reporter.Terminate(w.ctx)
	require.NoError(t, err)
	assert.Zero(t, code)
	w.awaitConditions("Ready=True ", "net=True EndpointOK")
}

func TestReporterWaitsForItsNodeAndPutsItsConditionRight(t *testing.T) {
	w := newWorld(t)
	reporter, _ := w.launchReporter()
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, w.get(t, reporter.ProbeURL+"/readyz"), `nodes "worker" not found`)
	})
	assert.Equal(t, "ok\n", w.get(t, reporter.ProbeURL+"/healthz"))

	w.addNode("worker")
	w.awaitConditions("net=False EndpointNotReady")
	lab.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, "ok\n", w.get(t, reporter.ProbeURL+"/readyz")) })

	w.report("worker", "net", corev1.ConditionTrue)
	w.awaitConditions("net=False EndpointNotReady")
}

func TestReporterTurnsOnlyAfterEnoughChecksInARow(t *testing.T) {
	// A check is up or down. The condition after it is True, False or absent.
	const (
		checks = "uuduuududd"
		want   = "--FFFTTTTF"
	)
	w := newWorld(t)
	w.addNode("worker")
	// A report ends before the next check begins, so each check sees the outcome of the one before.
	outcomes := make(chan string, len(checks))
	var begun atomic.Int64
	agent := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		i := int(begun.Add(1)) - 1
		if 0 < i && i <= len(checks) {
			var node corev1.Node
			assert.NoError(t, w.Client.Get(w.ctx, client.ObjectKey{Name: "worker"}, &node))
			outcome := "-"
			for _, condition := range node.Status.Conditions {
				outcome = string(condition.Status[:1])
			}
			outcomes <- outcome
		}
		if i >= len(checks) || checks[i] == 'd' {
			reply.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer agent.Close()
	command := lab.Reporter("worker", "net", agent.URL)
	command.Args = append(command.Args, "--success-threshold=3", "--failure-threshold=2")

	w.launch(reporterAccount, command)

	lab.Eventually(t, func(t *assert.CollectT) { assert.Len(t, outcomes, len(checks)) })
	var got string
	for range checks {
		got += <-outcomes
	}
	assert.Equal(t, want, got)
}

func TestReporterUpdatesWhereItMayNotPatch(t *testing.T) {
	w := newWorld(t)
	w.apply("impersonation.yaml")
	w.addNode("worker")
	w.report("worker", "Ready", corev1.ConditionTrue)

	w.launchReporter("IMPERSONATE_NODE=true")

	w.awaitConditions("Ready=True ", "net=False EndpointNotReady")
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, []string{"patch nodes/status worker 403", "update nodes/status worker"}, w.writes(t, "nodes"))
	})
}

func TestReporterUsesDefaultsForMalformedVariables(t *testing.T) {
	w := newWorld(t)
	w.addNode("worker")

	reporter, _ := w.launchReporter("CHECK_INTERVAL=0s", "HEARTBEAT_PERIOD=soon", "IMPERSONATE_NODE=TRUE")

	w.awaitConditions("net=False EndpointNotReady")
	assert.Contains(t, reporter.Log(), "name=CHECK_INTERVAL value=0s")
	assert.Contains(t, reporter.Log(), "interval=30s heartbeat=5m0s")
}

func TestReporterGoesOnWhenItsPortIsTaken(t *testing.T) {
	w := newWorld(t)
	w.addNode("worker")
	taken := httptest.NewServer(http.NotFoundHandler())
	defer taken.Close()

	reporter, _ := w.launchReporter("METRICS_BIND_ADDRESS=" + taken.Listener.Addr().String())

	w.awaitConditions("net=False EndpointNotReady")
	assert.Contains(t, reporter.Log(), "address already in use")
}
