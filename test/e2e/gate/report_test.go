package gate_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/test/lab"
)

// launchReporter keeps condition net of Node worker.
func (c *cluster) launchReporter(env ...string) (*lab.Process, *lab.Agent) {
	c.t.Helper()
	agent := lab.StartAgent(c.t)
	return c.launch(reporterAccount, lab.Reporter("worker", "net", agent.URL, env...)), agent
}

// awaitConditions waits for the conditions of Node worker, each written as "type=status reason".
func (c *cluster) awaitConditions(want ...string) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) {
		var got []string
		for _, condition := range c.node(t, "worker").Status.Conditions {
			got = append(got, string(condition.Type)+"="+string(condition.Status)+" "+condition.Reason)
		}
		assert.ElementsMatch(t, want, got)
	})
}

func TestReporterOpensTheGateAndWritesOnlyChanges(t *testing.T) {
	c := newCluster(t)
	c.addNode("worker")
	c.report("worker", "Ready", corev1.ConditionTrue)
	c.addRule("net")
	c.launchGate()
	reporter, agent := c.launchReporter()

	c.awaitConditions("Ready=True ", "net=False EndpointNotReady")
	c.awaitTaints("worker", gateKey)
	agent.Healthy.Store(true)
	c.awaitTaints("worker")

	checked := agent.Checks.Load()
	c.eventually(func(t *assert.CollectT) { assert.Greater(t, agent.Checks.Load(), checked+5) })
	metrics := c.get(t, reporter.MetricsURL)
	assert.Contains(t, metrics, `node_readiness_reporter_condition_writes_total{result="success"} 2`+"\n")
	assert.Contains(t, metrics, `node_readiness_reporter_checks_total{result="unhealthy"}`)

	code, err := reporter.Terminate(c.ctx)
	require.NoError(t, err)
	assert.Zero(t, code)
	c.awaitConditions("Ready=True ", "net=True EndpointOK")
}

func TestReporterWaitsForItsNodeAndPutsItsConditionRight(t *testing.T) {
	c := newCluster(t)
	reporter, _ := c.launchReporter()
	c.eventually(func(t *assert.CollectT) {
		assert.Contains(t, c.get(t, reporter.ProbeURL+"/readyz"), `nodes "worker" not found`)
	})
	assert.Equal(t, "ok\n", c.get(t, reporter.ProbeURL+"/healthz"))

	c.addNode("worker")
	c.awaitConditions("net=False EndpointNotReady")
	c.eventually(func(t *assert.CollectT) { assert.Equal(t, "ok\n", c.get(t, reporter.ProbeURL+"/readyz")) })

	c.report("worker", "net", corev1.ConditionTrue)
	c.awaitConditions("net=False EndpointNotReady")
}

func TestReporterUpdatesWhereItMayNotPatch(t *testing.T) {
	c := newCluster(t)
	c.apply("impersonation.yaml")
	c.addNode("worker")
	c.report("worker", "Ready", corev1.ConditionTrue)

	c.launchReporter("IMPERSONATE_NODE=true")

	c.awaitConditions("Ready=True ", "net=False EndpointNotReady")
	c.eventually(func(t *assert.CollectT) {
		assert.Equal(t, []string{"patch nodes/status worker 403", "update nodes/status worker 200"}, c.writes(t, "nodes"))
	})
}

func TestFaultReporterTakesANonPositiveInterval(t *testing.T) {
	c := newCluster(t)
	c.addNode("worker")

	reporter, _ := c.launchReporter("CHECK_INTERVAL=0s", "HEARTBEAT_PERIOD=soon", "IMPERSONATE_NODE=TRUE")

	c.awaitConditions("net=False EndpointNotReady")
	assert.Contains(t, reporter.Log(), "name=CHECK_INTERVAL value=0s")
	assert.Contains(t, reporter.Log(), "interval=30s heartbeat=5m0s")
}

func TestReporterGoesOnWhenItsPortIsTaken(t *testing.T) {
	c := newCluster(t)
	c.addNode("worker")
	taken := httptest.NewServer(http.NotFoundHandler())
	defer taken.Close()

	reporter, _ := c.launchReporter("METRICS_BIND_ADDRESS=" + taken.Listener.Addr().String())

	c.awaitConditions("net=False EndpointNotReady")
	assert.Contains(t, reporter.Log(), "address already in use")
}
