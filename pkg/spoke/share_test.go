package spoke_test

import (
	"reflect"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/model"
)

func isOneMap(a, b map[string]string) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

func TestLikeNodesOfTwoSpokesShareTheirLabels(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	labelsOn := func(cluster string) map[string]string {
		server := startSpoke(t)
		edit(t, server, worker, func(n *corev1.Node) { n.Labels[corev1.LabelTopologyZone] = "a" })
		return f.member(cluster, "worker", targetOf(server)).awaitWhole().Snapshot.Nodes[worker].NodeLabels
	}
	assert.True(t, isOneMap(labelsOn("one"), labelsOn("other")))
}

func TestLikeObjectsShareTheirLabelsUntilOneChanges(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	join := func(name string) {
		node := newNode(name)
		node.Labels[corev1.LabelTopologyZone] = "a"
		server.Put(newMachine(name, worker))
		server.Put(node)
	}
	join("listed")
	m, _ := connected(t, server)
	join("joined")
	s := m.awaitSnapshot("the Machine", func(s model.Snapshot) bool {
		return machines(s)["joined"] != nil && s.Nodes["joined"] != nil
	}).Snapshot
	assert.True(t, isOneMap(s.Nodes["listed"].NodeLabels, s.Nodes["joined"].NodeLabels))
	assert.True(t, isOneMap(machines(s)["listed"].MachineLabels, machines(s)["joined"].MachineLabels))

	m.awaitVersion(edit(t, server, "joined", func(n *corev1.Node) { n.Labels[corev1.LabelTopologyZone] = "b" }))
	s = m.awaitVersion(edit(t, server, "joined", func(m *machinev1.Machine) { m.Labels["tier"] = "web" }))
	for name, zone := range map[string]string{"listed": "a", "joined": "b"} {
		assert.Equal(t, map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: zone},
			s.Nodes[name].WithHostname().NodeLabels)
	}
	assert.Contains(t, machines(s)["joined"].MachineLabels, "tier")
	assert.NotContains(t, machines(s)["listed"].MachineLabels, "tier")
}
