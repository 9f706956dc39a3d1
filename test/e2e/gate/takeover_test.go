package gate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
)

func TestTakeoverFromNodeReadinessController(t *testing.T) {
	c := newCluster(t)
	net := c.addRule("net", bootstrapOnly, func(r *rule) { r.Finalizers = []string{readiness.Finalizer} })
	c.addNode("held", gateKey)
	versions := map[string]string{}
	for name, key := range map[string]string{"by-name": completed + "net", "by-uid": completed + string(net.UID)} {
		node := newNode(name)
		node.Annotations = map[string]string{key: "true"}
		c.create(node)
		versions[name] = node.ResourceVersion
	}
	require.NoError(t, c.EnsureNamespace(c.ctx, "nrr-system"))
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "nrr-system", Name: "ba65f13e.readiness.node.x-k8s.io"},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("old"), RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(3600))},
	}
	c.create(lease)

	gate := c.launchGate()
	c.eventually(func(t *assert.CollectT) {
		assert.Contains(t, c.get(t, gate.ProbeURL+"/readyz"), "node-readiness-controller holds Lease nrr-system/")
	})
	assert.Empty(t, c.writes(t, "nodes"))

	c.patch(lease, `{"spec":{"leaseDurationSeconds":1}}`)
	c.awaitApplied(net, "held", "by-name", "by-uid")
	for name, version := range versions {
		assert.Equal(t, version, c.node(t, name).ResourceVersion, name)
	}
	c.eventually(func(t *assert.CollectT) {
		assert.Equal(t, []string{"TaintAdopted: Adopted taint readiness.k8s.io/gate:NoSchedule for rule net"}, c.events(t, "held"))
	})

	c.patch(newNode("held"), `{"metadata":{"labels":{"pool":"b"}}}`)
	c.awaitTaints("held")
}

func TestStandbyTakesOver(t *testing.T) {
	c := newCluster(t)
	c.addRule("net")
	flags := []string{"--leader-elect", "--leader-elect-retry-period=100ms"}
	leader := c.launchGate(flags...)
	c.awaitMetrics(leader.MetricsURL, "node_readiness_rules_total 1")
	standby := c.launchGate(flags...)
	require.NoError(t, standby.AwaitReady(c.ctx))
	assert.NotContains(t, c.get(t, standby.MetricsURL), "node_readiness_")

	_, err := leader.Terminate(c.ctx)
	require.NoError(t, err)
	c.addNode("n")
	c.awaitTaints("n", gateKey)
}
