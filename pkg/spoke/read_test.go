package spoke_test

import (
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

func TestReadKeepsWhatPlansAndHealthNeed(t *testing.T) {
	t.Parallel()
	server, then := startSpoke(t), metav1.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	edit(t, server, infra, func(s *machinev1.MachineSet) {
		s.Spec.Replicas, s.DeletionTimestamp, s.Status.AuthoritativeAPI = nil, &then,
			machinev1.MachineAuthorityClusterAPI
		s.Spec.DeletePolicy = "Oldest"
	})
	edit(t, server, infra, func(m *machinev1.Machine) {
		m.OwnerReferences = []metav1.OwnerReference{{Kind: "MachineSet", Name: "owner", Controller: new(true)}}
		m.Spec.ProviderID = new(
			"azure:///subscriptions/1234/resourceGroups/rg/providers/Microsoft.Compute/virtualMachines/vm")
		m.Status = machinev1.MachineStatus{
			Phase: new("Failed"), LastUpdated: &then, ErrorReason: new(machinev1.InvalidConfigurationMachineError),
			ErrorMessage: new("no such AMI, request id: 4f1c"),
			ProviderStatus: &runtime.RawExtension{
				Raw: []byte(
					`{"conditions":[{"type":"MachineCreation","status":"False",` +
						`"message":"no capacity, request id: 77ab"}]}`),
			},
		}
	})
	edit(t, server, infra, func(n *corev1.Node) {
		n.Status.Conditions = []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastTransitionTime: then},
			{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue},
		}
	})

	s, problem := spoke.Read(t.Context(), targetOf(server))
	require.Nil(t, problem)
	assert.Empty(t, server.Requests(func(r fakespoke.Request) bool { return r.Watch || r.IsWrite() }))
	assert.True(t, s.LacksClusterAutoscaler)
	assert.True(t, s.IsReady(machines(s)[worker]))
	assert.False(t, s.Sets[worker].ClusterAPI)

	set, machine, node := s.Sets[infra], machines(s)[infra], s.Nodes[infra]
	assert.EqualValues(t, 1, set.Replicas, "the API's default")
	assert.True(t, set.Deleting)
	assert.True(t, set.ClusterAPI)
	assert.True(t, set.OldestFirst)
	assert.False(t, s.Sets[worker].OldestFirst)
	assert.Equal(t, "owner", machine.Set, "the owner beats the label")
	assert.Equal(t, []string{"InvalidConfiguration", "no such AMI", "no capacity"},
		[]string{machine.ErrorReason, machine.ErrorMessage, machine.LaunchError})
	assert.Equal(t, "1234", machine.Subscription)
	assert.Equal(t, then.Time, machine.FailedAt.UTC())
	assert.False(t, node.Ready)
	assert.Equal(t, then.Time, node.ReadyChanged.UTC())

	m, _ := connected(t, server)
	m.Autoscales, m.ReadsRules = true, true
	assert.Equal(t, s, m.awaitSnapshot("every kind", func(s model.Snapshot) bool {
		return s.LacksClusterAutoscaler && !s.AwaitsRules
	}).Snapshot)
}
