package gate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/test/lab"
)

func (w *world) awaitDryRun(r *rule, affected, add, remove int32) {
	w.t.Helper()
	lab.Eventually(w.t, func(t *assert.CollectT) {
		results := w.statusOf(t, r).DryRunResults
		require.NotNil(t, results)
		assert.Equal(t, []int32{affected, add, remove},
			[]int32{results.AffectedNodes, results.TaintsToAdd, results.TaintsToRemove})
	})
}

// inParallel calls do for each of count Node names, and returns the names.
func (w *world) inParallel(count int, do func(name string) error) []string {
	var group errgroup.Group
	group.SetLimit(16)
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("ip-10-0-%d-%d.us-west-2.compute.internal", i/250, i%250)
		group.Go(func() error { return do(names[i]) })
	}
	require.NoError(w.t, group.Wait())
	return names
}

func TestDryRunCountsFollowTheNodes(t *testing.T) {
	w := newWorld(t)
	w.launchGate()
	net := w.addRule("net", func(r *rule) { r.Spec.DryRun = true })
	w.awaitDryRun(net, 0, 0, 0)

	node := w.addNode("n")
	w.awaitDryRun(net, 1, 1, 0)
	w.report("n", "net", "True")
	w.awaitDryRun(net, 1, 0, 0)
	w.patch(node, `{"metadata":{"labels":{"pool":"b"}}}`)
	w.awaitDryRun(net, 0, 0, 0)
}

func TestStatusFollowsNodesThatComeAndGo(t *testing.T) {
	w := newWorld(t)
	old := w.addNode("old")
	net := w.addRule("net")
	w.launchGate()
	w.awaitApplied(net, "old")

	w.addNode("new")
	w.awaitApplied(net, "old", "new")
	require.NoError(t, w.Client.Delete(w.ctx, old))
	w.awaitApplied(net, "new")
	assert.Len(t, w.statusOf(t, net).NodeEvaluations, 1)
}

func TestNodesThatJoinTogetherAllReachStatus(t *testing.T) {
	w := newWorld(t)
	net := w.addRule("net")
	require.NoError(t, w.launchGate().AwaitReady(w.ctx))

	names := w.inParallel(100, func(name string) error { return w.Client.Create(w.ctx, newNode(name)) })

	w.awaitApplied(net, names...)
	assert.Len(t, w.statusOf(t, net).NodeEvaluations, len(names))
	assert.Less(t, len(w.writes(t, "nodereadinessrules")), len(names)/2, "changes are written together")
}

func TestAFailedNodeIsListedApartAndRetried(t *testing.T) {
	w := newWorld(t)
	w.addNode("good")
	w.refuseWritesTo(w.addNode("bad"))
	net := w.addRule("net")
	gate := w.launchGate()

	lab.Eventually(t, func(t *assert.CollectT) {
		status := w.statusOf(t, net)
		require.Len(t, status.FailedNodes, 1)
		assert.Equal(t, "bad", status.FailedNodes[0].NodeName)
		assert.Contains(t, status.FailedNodes[0].Message, "refused for the test")
		assert.Equal(t, []string{"good"}, status.AppliedNodes)
	})
	assert.Contains(t, w.get(t, gate.MetricsURL), `node_readiness_failures_total{reason="AddTaintError",rule="net"}`)

	// The Node does not change, so only a retry can get through.
	w.kubectl("delete", "validatingadmissionpolicybinding", "refuse-writes")
	w.awaitTaints("bad", gateKey)
	w.awaitApplied(net, "good", "bad")
	assert.Empty(t, w.statusOf(t, net).FailedNodes)
}

func TestRefusedStatusHoldsUpNoTaint(t *testing.T) {
	w := newWorld(t)
	w.refuseWritesTo(w.addRule("net", func(r *rule) { r.Finalizers = []string{readiness.Finalizer} }))
	w.launchGate()
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, w.writes(t, "nodereadinessrules"), "update nodereadinessrules/status net 422")
	})

	w.addNode("n")
	w.awaitTaints("n", gateKey)
}

func TestStatusOfTheLargestRuleIsCutToFit(t *testing.T) {
	w := newWorld(t)
	names := w.inParallel(150, func(name string) error { return w.Client.Create(w.ctx, newNode(name)) })
	largest := w.addRule("largest", func(r *rule) {
		r.Spec.Conditions = nil
		for i := range 32 {
			r.Spec.Conditions = append(r.Spec.Conditions,
				newRule(fmt.Sprint(strings.Repeat("c", 314), i)).Spec.Conditions...)
		}
	})
	w.launchGate()

	w.awaitApplied(largest, names...)
	evaluations := w.statusOf(t, largest).NodeEvaluations
	assert.NotEmpty(t, evaluations)
	assert.Less(t, len(evaluations), len(names))
}
