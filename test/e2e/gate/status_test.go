package gate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
)

func (c *cluster) awaitDryRun(r *rule, affected, add, remove int32) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) {
		results := c.statusOf(t, r).DryRunResults
		require.NotNil(t, results)
		assert.Equal(t, []int32{affected, add, remove}, []int32{results.AffectedNodes, results.TaintsToAdd, results.TaintsToRemove})
	})
}

// inParallel calls do for each of count Node names, and returns the names.
func (c *cluster) inParallel(count int, do func(name string) error) []string {
	var group errgroup.Group
	group.SetLimit(16)
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("ip-10-0-%d-%d.us-west-2.compute.internal", i/250, i%250)
		group.Go(func() error { return do(names[i]) })
	}
	require.NoError(c.t, group.Wait())
	return names
}

func TestFaultDryRunCountsIgnoreNodeChanges(t *testing.T) {
	c := newCluster(t)
	c.launchGate()
	net := c.addRule("net", func(r *rule) { r.Spec.DryRun = true })
	c.awaitDryRun(net, 0, 0, 0)

	node := c.addNode("n")
	c.awaitDryRun(net, 1, 1, 0)
	c.report("n", "net", "True")
	c.awaitDryRun(net, 1, 0, 0)
	c.patch(node, `{"metadata":{"labels":{"pool":"b"}}}`)
	c.awaitDryRun(net, 0, 0, 0)
}

func TestFaultDeletedNodesStayInStatusAndNewOnesAreMissed(t *testing.T) {
	c := newCluster(t)
	old := c.addNode("old")
	net := c.addRule("net")
	c.launchGate()
	c.awaitApplied(net, "old")

	c.addNode("new")
	c.awaitApplied(net, "old", "new")
	require.NoError(t, c.Client.Delete(c.ctx, old))
	c.awaitApplied(net, "new")
	assert.Len(t, c.statusOf(t, net).NodeEvaluations, 1)
}

func TestFaultConcurrentStatusWritersLoseEntries(t *testing.T) {
	c := newCluster(t)
	net := c.addRule("net")
	require.NoError(t, c.launchGate().AwaitReady(c.ctx))

	names := c.inParallel(100, func(name string) error { return c.Client.Create(c.ctx, newNode(name)) })

	c.awaitApplied(net, names...)
	assert.Len(t, c.statusOf(t, net).NodeEvaluations, len(names))
	assert.Less(t, len(c.writes(t, "nodereadinessrules")), len(names)/2, "changes are written together")
}

func TestFaultFailedNodeIsAlsoAppliedOrNeverRetried(t *testing.T) {
	c := newCluster(t)
	c.addNode("good")
	c.refuseWritesTo(c.addNode("bad"))
	net := c.addRule("net")
	gate := c.launchGate()

	c.eventually(func(t *assert.CollectT) {
		status := c.statusOf(t, net)
		require.Len(t, status.FailedNodes, 1)
		assert.Equal(t, "bad", status.FailedNodes[0].NodeName)
		assert.Contains(t, status.FailedNodes[0].Message, "refused for the test")
		assert.Equal(t, []string{"good"}, status.AppliedNodes)
	})
	assert.Contains(t, c.get(t, gate.MetricsURL), `node_readiness_failures_total{reason="AddTaintError",rule="net"}`)

	// The Node does not change, so only a retry can get through.
	c.kubectl("delete", "validatingadmissionpolicybinding", "refuse-writes")
	c.awaitTaints("bad", gateKey)
	c.awaitApplied(net, "good", "bad")
	assert.Empty(t, c.statusOf(t, net).FailedNodes)
}

func TestRefusedStatusHoldsUpNoTaint(t *testing.T) {
	c := newCluster(t)
	c.refuseWritesTo(c.addRule("net", func(r *rule) { r.Finalizers = []string{readiness.Finalizer} }))
	c.launchGate()
	c.eventually(func(t *assert.CollectT) {
		assert.Contains(t, c.writes(t, "nodereadinessrules"), "update nodereadinessrules/status net 422")
	})

	c.addNode("n")
	c.awaitTaints("n", gateKey)
}

func TestStatusOfTheLargestRuleIsCutToFit(t *testing.T) {
	c := newCluster(t)
	names := c.inParallel(150, func(name string) error { return c.Client.Create(c.ctx, newNode(name)) })
	largest := c.addRule("largest", func(r *rule) {
		r.Spec.Conditions = nil
		for i := range 32 {
			r.Spec.Conditions = append(r.Spec.Conditions, newRule(fmt.Sprint(strings.Repeat("c", 314), i)).Spec.Conditions...)
		}
	})
	c.launchGate()

	c.awaitApplied(largest, names...)
	evaluations := c.statusOf(t, largest).NodeEvaluations
	assert.NotEmpty(t, evaluations)
	assert.Less(t, len(evaluations), len(names))
}
