package gate_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/test/lab"
)

func TestContinuousRuleFollowsTheConditionWithOnePatchAChange(t *testing.T) {
	w := newWorld(t)
	node := newNode("n", "dedicated")
	node.Annotations, node.Spec.ProviderID = map[string]string{"note": "kept"}, "aws:///i-1"
	w.create(node)
	gate := w.launchGate()
	net := w.addRule("net")

	w.awaitTaints("n", "dedicated", gateKey)
	assert.JSONEq(t, `{"rule":"net","key":"readiness.k8s.io/gate","effect":"NoSchedule"}`,
		w.node(t, "n").Annotations["poolkeeper.io/held-by-"+string(net.UID)])
	w.awaitMetrics(gate.MetricsURL, `node_readiness_rule_nodes{rule="net",state="held"} 1`,
		`node_readiness_nodes_by_state{rule="net",state="not_ready"} 1`)
	w.report("n", "net", "True")
	w.awaitTaints("n", "dedicated")

	after := w.node(t, "n")
	assert.Equal(t, node.Annotations, after.Annotations)
	assert.Equal(t, node.Spec, after.Spec)
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, []string{
			"TaintAdded: Added taint readiness.k8s.io/gate:NoSchedule for rule net",
			"TaintRemoved: Removed taint readiness.k8s.io/gate:NoSchedule for rule net",
		}, w.events(t, "n"))
	})
	landed := slices.DeleteFunc(w.writes(t, "nodes"), func(write string) bool { return write == "patch nodes n 409" })
	assert.Equal(t, []string{"patch nodes n", "patch nodes n"}, landed)
	w.awaitMetrics(gate.MetricsURL,
		`node_readiness_rules_total 1`,
		`node_readiness_rules{dry_run="false",enforcement_mode="continuous"} 1`,
		`node_readiness_taint_operations_total{operation="add",rule="net"} 1`,
		`node_readiness_taint_operations_total{operation="remove",rule="net"} 1`,
		`node_readiness_reconciliation_latency_seconds_count{operation="remove_taint",rule="net"} 1`)

	w.deleteRule(net)
	lab.Eventually(t, func(t *assert.CollectT) { assert.NotContains(t, w.get(t, gate.MetricsURL), `rule="net"`) })
}

func TestBootstrapOnlyRuleIsDoneForGood(t *testing.T) {
	w := newWorld(t)
	gate := w.launchGate()
	net := w.addRule("net", bootstrapOnly)
	w.addNode("n", gateKey)
	w.awaitMetrics(gate.MetricsURL, `node_readiness_nodes_by_state{rule="net",state="bootstrapping"} 1`)

	w.report("n", "net", "True")
	w.awaitTaints("n")
	assert.Equal(t, map[string]string{completed + string(net.UID): `{"rule-name":"net"}`}, w.node(t, "n").Annotations)
	w.awaitMetrics(gate.MetricsURL, `node_readiness_bootstrap_completed_total{rule="net"} 1`,
		`node_readiness_bootstrap_duration_seconds_count{rule="net"} 1`)

	w.report("n", "net", "False")
	lab.Eventually(t, func(t *assert.CollectT) {
		evaluations := w.statusOf(t, net).NodeEvaluations
		require.Len(t, evaluations, 1)
		assert.Equal(t, corev1.ConditionFalse, evaluations[0].ConditionResults[0].CurrentStatus)
	})
	assert.Empty(t, taintKeys(w.node(t, "n")))
}

// With no rule in sight, a record looks abandoned, so a look at a Node ahead of the rules would release it.
func TestNodesWaitUntilTheRulesAreKnown(t *testing.T) {
	w := newWorld(t)
	net := w.addRule("net")
	w.addNode("held")
	first := w.launchGate()
	w.awaitTaints("held", gateKey)
	first.Kill()

	before := w.node(t, "held").ResourceVersion
	w.addNode("joined")
	w.launchGate()

	w.awaitTaints("joined", gateKey)
	w.awaitApplied(net, "held", "joined")
	assert.Equal(t, before, w.node(t, "held").ResourceVersion)
}

func TestNodeEventsAreDroppedBeforeTheyDelayATaint(t *testing.T) {
	w := newWorld(t)
	var keys []string
	for i := range 30 {
		keys = append(keys, fmt.Sprint(gateKey, i))
		w.addRule(fmt.Sprint("r", i), func(r *rule) {
			r.Spec.Taint.Key = keys[i]
			r.Finalizers = []string{readiness.Finalizer}
		})
	}
	names := w.inParallel(100, func(name string) error { return w.Client.Create(w.ctx, newNode(name)) })
	gate := w.launchGate()

	for _, name := range names {
		w.awaitTaints(name, keys...)
	}
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.Positive(t, w.metric(t, gate, "poolkeeper_gate_events_dropped_total"))
	})
	assert.LessOrEqual(t, len(w.writes(t, "nodes")), 2*len(names), "a Node's taints go in one patch")
}

// heartbeat renews a condition as a kubelet does, with a new time and message but the same status.
func (w *world) heartbeat(node, condition string, at time.Time) {
	w.t.Helper()
	patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":%q,"lastHeartbeatTime":%q,"message":%[2]q}]}}`,
		condition, at.Format(time.RFC3339))
	require.NoError(w.t,
		w.Client.Status().Patch(w.ctx, newNode(node), client.RawPatch(types.StrategicMergePatchType, patch)))
}

func TestHeartbeatsAndRestartsWriteNothing(t *testing.T) {
	w := newWorld(t)
	w.addNode("n")
	w.report("n", "net", "False")
	net := w.addRule("net")
	first := w.launchGate()
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.Len(t, w.events(t, "n"), 1)
		evaluations := w.statusOf(t, net).NodeEvaluations
		require.Len(t, evaluations, 1)
		assert.EqualValues(t, "Present", evaluations[0].TaintStatus)
	})
	code, err := first.Terminate(w.ctx)
	require.NoError(t, err)
	assert.Zero(t, code)
	require.NoError(t, w.ForgetRequests())

	second := w.launchGate()
	passes := func(t require.TestingT, controller string) float64 {
		return w.metric(t, second, "controller_runtime_reconcile_total", "controller="+controller, "result=success")
	}
	lab.Eventually(t, func(t *assert.CollectT) { assert.Positive(t, passes(t, "gate-status")) })
	// The Node and the rule each queue the Node at the start, which makes one pass or two.
	var before float64
	lab.Eventually(t, func(t *assert.CollectT) {
		before = passes(t, "gate-nodes")
		assert.Positive(t, before)
		assert.Zero(t, w.metric(t, second, "workqueue_depth", "controller=gate-nodes"))
		assert.Zero(t, w.metric(t, second, "controller_runtime_active_workers", "controller=gate-nodes"))
		assert.Equal(t, before, passes(t, "gate-nodes"))
	})
	for i := range 10 {
		w.heartbeat("n", "net", time.Now().Add(time.Duration(i+1)*time.Minute))
	}
	// The watch keeps order, so a pass over this Node comes after any that the heartbeats caused.
	marker := newNode("marker")
	marker.Labels = nil
	w.create(marker)
	lab.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, before+1, passes(t, "gate-nodes")) })

	writes, err := w.Writes()
	require.NoError(t, err)
	assert.Empty(t, writes)
}

func TestSharedTaintIsHeldAndTheOverlapReported(t *testing.T) {
	w := newWorld(t)
	w.addNode("n")
	gate := w.launchGate()
	w.addRule("net")
	disk := w.addRule("disk")
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.Len(t, w.node(t, "n").Annotations, 2)
		for name, other := range map[string]string{"net": "disk", "disk": "net"} {
			events := w.events(t, name)
			require.Len(t, events, 1)
			assert.Regexp(t, "^RuleOverlap: .* Shared with: "+other+"$", events[0])
		}
	})
	w.awaitMetrics(gate.MetricsURL, `poolkeeper_gate_rule_overlaps{rule="net"} 1`)

	w.deleteRule(disk)
	assert.Equal(t, []string{gateKey}, taintKeys(w.node(t, "n")))
	w.awaitMetrics(gate.MetricsURL, `poolkeeper_gate_rule_overlaps{rule="net"} 0`)
}

func TestSwitchingDryRunOffAndOn(t *testing.T) {
	w := newWorld(t)
	w.addNode("n")
	w.launchGate()
	net := w.addRule("net", func(r *rule) { r.Spec.DryRun = true })
	w.awaitDryRun(net, 1, 1, 0)
	assert.Empty(t, w.writes(t, "nodes"))

	w.patch(net, `{"spec":{"dryRun":false}}`)
	w.awaitTaints("n", gateKey)
	w.awaitApplied(net, "n")
	assert.Nil(t, w.statusOf(t, net).DryRunResults)

	w.patch(net, `{"spec":{"dryRun":true}}`)
	w.awaitDryRun(net, 1, 0, 0)
	w.report("n", "net", "True")
	w.awaitDryRun(net, 1, 0, 1)
	assert.Equal(t, int64(3), w.statusOf(t, net).ObservedGeneration)

	w.deleteRule(net)
	assert.Empty(t, taintKeys(w.node(t, "n")), "the taint is the rule's own")
}

func TestNothingIsEnforcedBeforeTheFinalizerIsOn(t *testing.T) {
	w := newWorld(t)
	w.addNode("n")
	net := w.addRule("net")
	w.addRule("marker", func(r *rule) { r.Spec.Taint.Key = gateKey + "-marker" })
	allow := w.refuseWritesTo(net)
	w.launchGate()

	w.awaitTaints("n", gateKey+"-marker")

	allow()
	w.awaitTaints("n", gateKey+"-marker", gateKey)
}

// refuseWritesTo has admission refuse the gate's writes to the object, until allow is called.
func (w *world) refuseWritesTo(object client.Object) (allow func()) {
	w.apply("refuse-writes.yaml")
	w.patch(object, `{"metadata":{"labels":{"refuse":"writes"}}}`)
	lab.Eventually(w.t, func(t *assert.CollectT) {
		kind, err := w.Client.GroupVersionKindFor(object)
		require.NoError(t, err)
		_, err = w.Kubectl(w.ctx, "annotate", kind.Kind, object.GetName(), "probe=1", "--dry-run=server", "--as=gate",
			"--as-group=system:masters")
		assert.ErrorContains(t, err, "refused for the test")
	})
	return func() { w.patch(object, `{"metadata":{"labels":{"refuse":null}}}`) }
}
