package gate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
)

func TestFaultCleanupAddsTheTaintAgain(t *testing.T) {
	c := newCluster(t)
	names := c.inParallel(200, func(name string) error { return c.Client.Create(c.ctx, newNode(name)) })
	c.launchGate()
	net := c.addRule("net")

	// The rule is deleted while taints are still being added.
	c.awaitTaints(names[0], gateKey)
	c.deleteRule(net)

	var nodes corev1.NodeList
	require.NoError(t, c.Client.List(c.ctx, &nodes))
	require.Len(t, nodes.Items, len(names))
	for _, node := range nodes.Items {
		assert.Empty(t, node.Spec.Taints, node.Name)
		assert.Empty(t, node.Annotations, node.Name)
	}
}

func TestRuleStaysWhileANodeCannotBeCleaned(t *testing.T) {
	c := newCluster(t)
	node := c.addNode("n")
	net := c.addRule("net")
	c.launchGate()
	c.awaitTaints("n", gateKey)
	allow := c.refuseWritesTo(node)

	require.NoError(t, c.Client.Delete(c.ctx, net))
	c.eventually(func(t *assert.CollectT) { assert.Len(t, c.statusOf(t, net).FailedNodes, 1) })

	allow()
	c.awaitGone(net)
	assert.Empty(t, taintKeys(c.node(t, "n")))
}

func TestRulesThatWentWhileTheGateWasDownAreCleanedUp(t *testing.T) {
	c := newCluster(t)
	node := c.addNode("n")
	deleted := c.addRule("deleted")
	forced := c.addRule("forced", func(r *rule) { r.Spec.Taint.Key = gateKey + "2" })
	first := c.launchGate()
	c.awaitTaints("n", gateKey, gateKey+"2")
	first.Kill()

	c.patch(node, `{"metadata":{"labels":{"pool":"b"}}}`)
	require.NoError(t, c.Client.Delete(c.ctx, deleted))
	c.patch(forced, `{"metadata":{"finalizers":null}}`)
	c.deleteRule(forced)
	c.launchGate()

	c.awaitGone(deleted)
	node = c.node(t, "n")
	assert.Empty(t, node.Spec.Taints)
	assert.Empty(t, node.Annotations)
}

func TestOtherFinalizersAreKept(t *testing.T) {
	c := newCluster(t)
	c.addNode("n")
	net := c.addRule("net", func(r *rule) { r.Finalizers = []string{"example.com/backup"} })
	c.launchGate()
	c.awaitTaints("n", gateKey)
	finalizers := func(t require.TestingT) []string {
		var stored rule
		require.NoError(t, c.Client.Get(c.ctx, client.ObjectKeyFromObject(net), &stored))
		return stored.Finalizers
	}
	assert.Equal(t, []string{"example.com/backup", readiness.Finalizer}, finalizers(t))

	require.NoError(t, c.Client.Delete(c.ctx, net))
	c.eventually(func(t *assert.CollectT) { assert.Equal(t, []string{"example.com/backup"}, finalizers(t)) })
	assert.Empty(t, taintKeys(c.node(t, "n")))
}
