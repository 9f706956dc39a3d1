package gate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/test/lab"
)

func TestTakeoverFromNodeReadinessController(t *testing.T) {
	w := newWorld(t)
	net := w.addRule("net", bootstrapOnly, func(r *rule) { r.Finalizers = []string{readiness.Finalizer} })
	w.addNode("held", gateKey)
	versions := map[string]string{}
	for name, key := range map[string]string{"by-name": completed + "net", "by-uid": completed + string(net.UID)} {
		node := newNode(name)
		node.Annotations = map[string]string{key: "true"}
		w.create(node)
		versions[name] = node.ResourceVersion
	}
	require.NoError(t, w.EnsureNamespace(w.ctx, "nrr-system"))
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "nrr-system", Name: "ba65f13e.readiness.node.x-k8s.io"},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: new("old"), RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(3600)),
		},
	}
	w.create(lease)

	gate := w.launchGate()
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, w.get(t, gate.ProbeURL+"/readyz"), "node-readiness-controller holds Lease nrr-system/")
	})
	assert.Empty(t, w.writes(t, "nodes"))

	w.patch(lease, `{"spec":{"leaseDurationSeconds":1}}`)
	w.awaitApplied(net, "held", "by-name", "by-uid")
	for name, version := range versions {
		assert.Equal(t, version, w.node(t, name).ResourceVersion, name)
	}
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, []string{"TaintAdopted: Adopted taint readiness.k8s.io/gate:NoSchedule for rule net"},
			w.events(t, "held"))
	})

	w.patch(newNode("held"), `{"metadata":{"labels":{"pool":"b"}}}`)
	w.awaitTaints("held")
}

func TestStandbyTakesOver(t *testing.T) {
	w := newWorld(t)
	w.addRule("net")
	flags := []string{"--leader-elect", "--leader-elect-retry-period=100ms"}
	leader := w.launchGate(flags...)
	w.awaitMetrics(leader.MetricsURL, "node_readiness_rules_total 1")
	standby := w.launchGate(flags...)
	require.NoError(t, standby.AwaitReady(w.ctx))
	assert.NotContains(t, w.get(t, standby.MetricsURL), "node_readiness_")

	_, err := leader.Terminate(w.ctx)
	require.NoError(t, err)
	w.addNode("n")
	w.awaitTaints("n", gateKey)
}
