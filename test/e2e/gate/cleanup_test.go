package gate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/test/lab"
)

func TestARuleDeletedMidSweepLeavesNoTaint(t *testing.T) {
	w := newWorld(t)
	names := w.inParallel(200, func(name string) error { return w.Client.Create(w.ctx, newNode(name)) })
	w.launchGate()
	net := w.addRule("net")

	// The rule is deleted while taints are still being added.
	w.awaitTaints(names[0], gateKey)
	w.deleteRule(net)

	var nodes corev1.NodeList
	require.NoError(t, w.Client.List(w.ctx, &nodes))
	require.Len(t, nodes.Items, len(names))
	for _, node := range nodes.Items {
		assert.Empty(t, node.Spec.Taints, node.Name)
		assert.Empty(t, node.Annotations, node.Name)
	}
}

func TestRuleStaysWhileANodeCannotBeCleaned(t *testing.T) {
	w := newWorld(t)
	node := w.addNode("n")
	net := w.addRule("net")
	w.launchGate()
	w.awaitTaints("n", gateKey)
	allow := w.refuseWritesTo(node)

	require.NoError(t, w.Client.Delete(w.ctx, net))
	lab.Eventually(t, func(t *assert.CollectT) { assert.Len(t, w.statusOf(t, net).FailedNodes, 1) })

	allow()
	w.awaitGone(net)
	assert.Empty(t, taintKeys(w.node(t, "n")))
}

func TestRulesThatWentWhileTheGateWasDownAreCleanedUp(t *testing.T) {
	w := newWorld(t)
	node := w.addNode("n")
	deleted := w.addRule("deleted")
	forced := w.addRule("forced", func(r *rule) { r.Spec.Taint.Key = gateKey + "2" })
	first := w.launchGate()
	w.awaitTaints("n", gateKey, gateKey+"2")
	first.Kill()

	w.patch(node, `{"metadata":{"labels":{"pool":"b"}}}`)
	require.NoError(t, w.Client.Delete(w.ctx, deleted))
	w.patch(forced, `{"metadata":{"finalizers":null}}`)
	w.deleteRule(forced)
	w.launchGate()

	w.awaitGone(deleted)
	node = w.node(t, "n")
	assert.Empty(t, node.Spec.Taints)
	assert.Empty(t, node.Annotations)
}

func TestOtherFinalizersAreKept(t *testing.T) {
	w := newWorld(t)
	w.addNode("n")
	net := w.addRule("net", func(r *rule) { r.Finalizers = []string{"example.com/backup"} })
	w.launchGate()
	w.awaitTaints("n", gateKey)
	finalizers := func(t require.TestingT) []string {
		var stored rule
		require.NoError(t, w.Client.Get(w.ctx, client.ObjectKeyFromObject(net), &stored))
		return stored.Finalizers
	}
	assert.Equal(t, []string{"example.com/backup", readiness.Finalizer}, finalizers(t))

	require.NoError(t, w.Client.Delete(w.ctx, net))
	lab.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, []string{"example.com/backup"}, finalizers(t)) })
	assert.Empty(t, taintKeys(w.node(t, "n")))
}
