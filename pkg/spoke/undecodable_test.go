package spoke_test

import (
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

// badSize and the time of badTaints are sent as values that an API server stores and Go's types cannot hold.
const badSize = 1234567890

func badTaints() []corev1.Taint {
	return []corev1.Taint{{Key: "k", TimeAdded: new(metav1.Unix(0, 0))}}
}

func startSpokeWithBadValues(t *testing.T) *fakespoke.Server {
	server := startSpoke(t)
	server.SetFault(fakespoke.Fault{
		Rewrite: strings.NewReplacer(":1234567890", ":9999999999", "1970-01-01T00:00:00Z", "1970-01-01t00:00:00z"),
	})
	return server
}

func TestAnUndecodableObjectCostsOnlyItself(t *testing.T) {
	t.Parallel()
	server := startSpokeWithBadValues(t)
	first, _ := connected(t, server)
	edit(t, server, infra, scaleTo(badSize))
	edit(t, server, worker, func(m *machinev1.Machine) { m.Spec.Taints = badTaints() })
	autoscaler := newAutoscaler("by-hand", worker)
	autoscaler.Spec.MaxReplicas = badSize
	server.Put(autoscaler)

	watched := first.awaitSnapshot("the bad objects",
		func(s model.Snapshot) bool { return len(s.Undecodable) == 3 }).Snapshot
	later := newFleet(t).member("prod", "worker", first.target).
		awaitSnapshot("a list", func(model.Snapshot) bool { return true }).Snapshot
	read, problem := spoke.Read(t.Context(), first.target)
	require.Nil(t, problem)
	const why = " has a value that its type cannot hold"
	for _, s := range []model.Snapshot{watched, later, read} {
		assert.Equal(t, []model.Undecodable{
			{Kind: model.KindMachine, Name: worker, Set: worker, Why: "spec.taints[0].timeAdded" + why},
			{Kind: model.KindAutoscaler, Name: "by-hand", Set: worker, Why: "spec.maxReplicas" + why},
			{Kind: model.KindMachineSet, Name: infra, Pool: "infra", Why: "spec.replicas" + why},
		}, s.Undecodable)
		assert.Equal(t, [][]string{{worker}, {infra}, nil},
			[][]string{names(s.Sets), names(machines(s)), names(s.Autoscalers)})
	}

	edit(t, server, infra, scaleTo(2))
	require.NoError(t, server.Delete(fakespoke.Machine, worker))
	require.NoError(t, server.Delete(fakespoke.MachineAutoscaler, "by-hand"))
	cured := first.awaitSnapshot("the cure", func(s model.Snapshot) bool { return s.Undecodable == nil }).Snapshot
	assert.EqualValues(t, 2, cured.Sets[infra].Replicas)
	assert.Equal(t, 3, attempts(server))
}

func TestAnUndecodableReplyIsAFailedWrite(t *testing.T) {
	t.Parallel()
	server := startSpokeWithBadValues(t)
	m, view := connected(t, server)
	server.Lag()
	err := write(t, view, scaling(view.Snapshot.Sets[worker], badSize))
	assert.Contains(t, requireProblem(t, err, problem.MachineSetSyncFailed).Message, "spec.replicas")
	after := m.observe().Snapshot
	assert.Len(t, after.Undecodable, 1)
	assert.Equal(t, []string{infra}, names(after.Sets))
}
