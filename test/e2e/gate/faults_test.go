package gate_test

import (
	"io"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/test/lab"
)

// lowerCaseTime passes the API server's check of a date-time, but not Go's.
const lowerCaseTime = "2026-01-02t03:04:05z"

func (w *world) awaitEvent(name, pattern string) {
	w.t.Helper()
	lab.Eventually(w.t, func(t *assert.CollectT) { assert.Regexp(t, pattern, strings.Join(w.events(t, name), "\n")) })
}

func TestUndecodableSpecCostsOnlyItsRule(t *testing.T) {
	w := newWorld(t)
	w.addNode("n")
	w.addRule("odd")
	w.addRule("net")
	setTime := func(value string) {
		w.kubectl("patch", "nrr", "odd", "--type=merge", "-p", `{"spec":{"taint":{"timeAdded":`+value+`}}}`)
	}
	gate := w.launchGate()
	lab.Eventually(t, func(t *assert.CollectT) { assert.Len(t, w.node(t, "n").Annotations, 2) })

	// First it comes by the watch, and then by a list.
	setTime(`"` + lowerCaseTime + `"`)
	w.awaitEvent("odd", `InvalidRule: .*spec\.taint\.timeAdded \("`+lowerCaseTime)
	gate.Kill()
	gate = w.launchGate()
	w.awaitMetrics(gate.MetricsURL, `poolkeeper_gate_rule_invalid{rule="odd"} 1`)

	w.addNode("joined")
	w.awaitTaints("joined", gateKey)
	for _, node := range []string{"n", "joined"} {
		w.report(node, "net", corev1.ConditionTrue)
	}
	w.awaitTaints("joined")
	lab.Eventually(t, func(t *assert.CollectT) { assert.Len(t, w.node(t, "n").Annotations, 1) })
	assert.Equal(t, []string{gateKey}, taintKeys(w.node(t, "n")), "the taint that the rule held stays")

	setTime("null")
	w.awaitTaints("joined", gateKey)

	setTime(`"` + lowerCaseTime + `"`)
	w.kubectl("delete", "nrr", "odd", "--timeout=2m")
	assert.Empty(t, taintKeys(w.node(t, "n")))
	assert.Empty(t, taintKeys(w.node(t, "joined")))
}

func TestUndecodableStatusIsReplaced(t *testing.T) {
	w := newWorld(t)
	w.addNode("n")
	net := w.addRule("net")
	w.kubectl("patch", "nrr", "net", "--subresource=status", "--type=merge", "-p",
		`{"status":{"nodeEvaluations":[{"nodeName":"n",
		"conditionResults":[{"type":"net","requiredStatus":"True","currentStatus":"Unknown"}],
		"taintStatus":"Present","lastEvaluationTime":"`+lowerCaseTime+`"}]}}`)
	w.launchGate()

	w.awaitTaints("n", gateKey)
	w.awaitEvent("net", `StatusReplaced: .*status\.nodeEvaluations\[0\]\.lastEvaluationTime`)
	w.awaitApplied(net, "n")
}

// undoing stands in for a webhook that undoes each patch for as long as undo is set:
// it sends an empty one in its place.
func undoing(undo *atomic.Bool) func(*httputil.ReverseProxy) http.Handler {
	return func(proxy *httputil.ReverseProxy) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPatch && undo.Load() {
				r.Body, r.ContentLength = io.NopCloser(strings.NewReader("{}")), 2
			}
			proxy.ServeHTTP(w, r)
		})
	}
}

func TestWritesThatAreNotKeptAreReportedAndRetried(t *testing.T) {
	w := newWorld(t)
	var undo atomic.Bool
	undo.Store(true)
	w.addNode("n")
	net := w.addRule("net", func(r *rule) { r.Finalizers = []string{readiness.Finalizer} })
	w.addRule("disk", func(r *rule) { r.Spec.Taint.Key = gateKey + "-disk" })
	w.launchBehind(gateAccount, gateCommand(), undoing(&undo))

	lab.Eventually(t, func(t *assert.CollectT) {
		failed := w.statusOf(t, net).FailedNodes
		require.Len(t, failed, 1)
		assert.Contains(t, failed[0].Message, "accepted but not kept")
	})
	w.awaitEvent("disk", "FinalizerFailed: .*accepted but not kept")
	assert.Empty(t, w.events(t, "n"), "no taint was added")

	undo.Store(false)
	w.awaitTaints("n", gateKey, gateKey+"-disk")
	w.awaitApplied(net, "n")
}

func TestReporterIsNotReadyWhileItsConditionIsNotKept(t *testing.T) {
	w := newWorld(t)
	var undo atomic.Bool
	undo.Store(true)
	w.addNode("worker")
	reporter := w.launchBehind(reporterAccount, lab.Reporter("worker", "net", lab.StartAgent(t).URL), undoing(&undo))
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, w.get(t, reporter.ProbeURL+"/readyz"), "accepted but not kept")
	})

	undo.Store(false)
	require.NoError(t, reporter.AwaitReady(w.ctx))
	w.awaitConditions("net=False EndpointNotReady")
}

func TestNodesWhoseWritesHangHoldUpNoOther(t *testing.T) {
	const slowNodes = 50
	w := newWorld(t)
	w.inParallel(slowNodes, func(name string) error { return w.Client.Create(w.ctx, newNode("slow-"+name)) })
	w.addRule("net")
	var hanging, timedOut atomic.Int32
	w.launchBehind(gateAccount, gateCommand(), func(proxy *httputil.ReverseProxy) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodPatch || !strings.Contains(r.URL.Path, "/nodes/slow-") {
				proxy.ServeHTTP(w, r)
				return
			}
			_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice a client that gives up.
			hanging.Add(1)
			<-r.Context().Done()
			timedOut.Add(1)
		})
	})
	lab.Eventually(t, func(t *assert.CollectT) { assert.GreaterOrEqual(t, int(hanging.Load()), slowNodes) })

	w.addNode("n")
	w.awaitTaints("n", gateKey)
	w.report("n", "net", corev1.ConditionTrue)
	w.awaitTaints("n")
	assert.Zero(t, timedOut.Load(), "no worker had to come free first")
}
