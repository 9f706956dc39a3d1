package gate_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
)

func TestContinuousRuleFollowsTheConditionWithOnePatchAChange(t *testing.T) {
	c := newCluster(t)
	node := newNode("n", "dedicated")
	node.Annotations, node.Spec.ProviderID = map[string]string{"note": "kept"}, "aws:///i-1"
	c.create(node)
	gate := c.launchGate()
	net := c.addRule("net")

	c.awaitTaints("n", "dedicated", gateKey)
	assert.JSONEq(t, `{"rule":"net","key":"readiness.k8s.io/gate","effect":"NoSchedule"}`,
		c.node(t, "n").Annotations["poolkeeper.io/held-by-"+string(net.UID)])
	c.awaitMetrics(gate.MetricsURL, `node_readiness_rule_nodes{rule="net",state="held"} 1`, `node_readiness_nodes_by_state{rule="net",state="not_ready"} 1`)
	c.report("n", "net", "True")
	c.awaitTaints("n", "dedicated")

	after := c.node(t, "n")
	assert.Equal(t, node.Annotations, after.Annotations)
	assert.Equal(t, node.Spec, after.Spec)
	c.eventually(func(t *assert.CollectT) {
		assert.Equal(t, []string{
			"TaintAdded: Added taint readiness.k8s.io/gate:NoSchedule for rule net",
			"TaintRemoved: Removed taint readiness.k8s.io/gate:NoSchedule for rule net",
		}, c.events(t, "n"))
	})
	landed := slices.DeleteFunc(c.writes(t, "nodes"), func(write string) bool { return write == "patch nodes n 409" })
	assert.Equal(t, []string{"patch nodes n 200", "patch nodes n 200"}, landed)
	c.awaitMetrics(gate.MetricsURL,
		`node_readiness_rules_total 1`,
		`node_readiness_rules{dry_run="false",enforcement_mode="continuous"} 1`,
		`node_readiness_taint_operations_total{operation="add",rule="net"} 1`,
		`node_readiness_taint_operations_total{operation="remove",rule="net"} 1`,
		`node_readiness_reconciliation_latency_seconds_count{operation="remove_taint",rule="net"} 1`)

	c.deleteRule(net)
	c.eventually(func(t *assert.CollectT) { assert.NotContains(t, c.get(t, gate.MetricsURL), `rule="net"`) })
}

func TestBootstrapOnlyRuleIsDoneForGood(t *testing.T) {
	c := newCluster(t)
	gate := c.launchGate()
	net := c.addRule("net", bootstrapOnly)
	c.addNode("n", gateKey)
	c.awaitMetrics(gate.MetricsURL, `node_readiness_nodes_by_state{rule="net",state="bootstrapping"} 1`)

	c.report("n", "net", "True")
	c.awaitTaints("n")
	assert.Equal(t, map[string]string{completed + string(net.UID): `{"rule-name":"net"}`}, c.node(t, "n").Annotations)
	c.awaitMetrics(gate.MetricsURL, `node_readiness_bootstrap_completed_total{rule="net"} 1`, `node_readiness_bootstrap_duration_seconds_count{rule="net"} 1`)

	c.report("n", "net", "False")
	c.eventually(func(t *assert.CollectT) {
		evaluations := c.statusOf(t, net).NodeEvaluations
		require.Len(t, evaluations, 1)
		assert.Equal(t, corev1.ConditionFalse, evaluations[0].ConditionResults[0].CurrentStatus)
	})
	assert.Empty(t, taintKeys(c.node(t, "n")))
}

// With no rule in sight, a record looks abandoned, so a look at a Node ahead of the rules would release it.
func TestFaultNodesAreHandledBeforeTheRulesAreKnown(t *testing.T) {
	c := newCluster(t)
	net := c.addRule("net")
	c.addNode("held")
	first := c.launchGate()
	c.awaitTaints("held", gateKey)
	first.Kill()

	before := c.node(t, "held").ResourceVersion
	c.addNode("joined")
	c.launchGate()

	c.awaitTaints("joined", gateKey)
	c.awaitApplied(net, "held", "joined")
	assert.Equal(t, before, c.node(t, "held").ResourceVersion)
}

func TestNodeEventsAreDroppedBeforeTheyDelayATaint(t *testing.T) {
	c := newCluster(t)
	var keys []string
	for i := range 30 {
		keys = append(keys, fmt.Sprint(gateKey, i))
		c.addRule(fmt.Sprint("r", i), func(r *rule) { r.Spec.Taint.Key, r.Finalizers = keys[i], []string{readiness.Finalizer} })
	}
	names := c.inParallel(100, func(name string) error { return c.Client.Create(c.ctx, newNode(name)) })
	gate := c.launchGate()

	for _, name := range names {
		c.awaitTaints(name, keys...)
	}
	c.eventually(func(t *assert.CollectT) {
		assert.Positive(t, c.metric(t, gate, "poolkeeper_gate_events_dropped_total"))
	})
	assert.LessOrEqual(t, len(c.writes(t, "nodes")), 2*len(names), "a Node's taints go in one patch")
}

func TestHeartbeatsAndRestartsWriteNothing(t *testing.T) {
	c := newCluster(t)
	c.addNode("n")
	c.report("n", "net", "False")
	net := c.addRule("net")
	first := c.launchGate()
	c.eventually(func(t *assert.CollectT) {
		assert.Len(t, c.events(t, "n"), 1)
		evaluations := c.statusOf(t, net).NodeEvaluations
		require.Len(t, evaluations, 1)
		assert.EqualValues(t, "Present", evaluations[0].TaintStatus)
	})
	code, err := first.Terminate(c.ctx)
	require.NoError(t, err)
	assert.Zero(t, code)
	require.NoError(t, c.ForgetRequests())

	second := c.launchGate()
	passes := func(t require.TestingT, controller string) float64 {
		return c.metric(t, second, fmt.Sprintf(`controller_runtime_reconcile_total{controller=%q,result="success"}`, controller))
	}
	c.eventually(func(t *assert.CollectT) { assert.Positive(t, passes(t, "gate-status")) })
	before := passes(t, "gate-nodes")
	for range 10 {
		c.report("n", "net", "False")
	}
	// The watch keeps order, so a pass over this Node comes after any that the heartbeats caused.
	marker := newNode("marker")
	marker.Labels = nil
	c.create(marker)
	c.eventually(func(t *assert.CollectT) { assert.Equal(t, before+1, passes(t, "gate-nodes")) })

	writes, err := c.Writes()
	require.NoError(t, err)
	assert.Empty(t, writes)
}

func TestSharedTaintIsHeldAndTheOverlapReported(t *testing.T) {
	c := newCluster(t)
	c.addNode("n")
	gate := c.launchGate()
	c.addRule("net")
	disk := c.addRule("disk")
	c.eventually(func(t *assert.CollectT) {
		assert.Len(t, c.node(t, "n").Annotations, 2)
		for name, other := range map[string]string{"net": "disk", "disk": "net"} {
			events := c.events(t, name)
			require.Len(t, events, 1)
			assert.Regexp(t, "^RuleOverlap: .* Shared with: "+other+"$", events[0])
		}
	})
	c.awaitMetrics(gate.MetricsURL, `poolkeeper_gate_rule_overlaps{rule="net"} 1`)

	c.deleteRule(disk)
	assert.Equal(t, []string{gateKey}, taintKeys(c.node(t, "n")))
	c.awaitMetrics(gate.MetricsURL, `poolkeeper_gate_rule_overlaps{rule="net"} 0`)
}

func TestSwitchingDryRunOffAndOn(t *testing.T) {
	c := newCluster(t)
	c.addNode("n")
	c.launchGate()
	net := c.addRule("net", func(r *rule) { r.Spec.DryRun = true })
	c.awaitDryRun(net, 1, 1, 0)
	assert.Empty(t, c.writes(t, "nodes"))

	c.patch(net, `{"spec":{"dryRun":false}}`)
	c.awaitTaints("n", gateKey)
	c.awaitApplied(net, "n")
	assert.Nil(t, c.statusOf(t, net).DryRunResults)

	c.patch(net, `{"spec":{"dryRun":true}}`)
	c.awaitDryRun(net, 1, 0, 0)
	c.report("n", "net", "True")
	c.awaitDryRun(net, 1, 0, 1)
	assert.Equal(t, int64(3), c.statusOf(t, net).ObservedGeneration)

	c.deleteRule(net)
	assert.Empty(t, taintKeys(c.node(t, "n")), "the taint is the rule's own")
}

func TestNothingIsEnforcedBeforeTheFinalizerIsOn(t *testing.T) {
	c := newCluster(t)
	c.addNode("n")
	net := c.addRule("net")
	c.addRule("marker", func(r *rule) { r.Spec.Taint.Key = gateKey + "-marker" })
	allow := c.refuseWritesTo(net)
	c.launchGate()

	c.awaitTaints("n", gateKey+"-marker")

	allow()
	c.awaitTaints("n", gateKey+"-marker", gateKey)
}

// refuseWritesTo has admission refuse the gate's writes to the object, until allow is called.
func (c *cluster) refuseWritesTo(object client.Object) (allow func()) {
	c.apply("refuse-writes.yaml")
	c.patch(object, `{"metadata":{"labels":{"refuse":"writes"}}}`)
	c.eventually(func(t *assert.CollectT) {
		kind, err := c.Client.GroupVersionKindFor(object)
		require.NoError(t, err)
		_, err = c.Kubectl(c.ctx, "annotate", kind.Kind, object.GetName(), "probe=1", "--dry-run=server", "--as=gate", "--as-group=system:masters")
		assert.ErrorContains(t, err, "refused for the test")
	})
	return func() { c.patch(object, `{"metadata":{"labels":{"refuse":null}}}`) }
}
