package spoke_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

func lastWrite(t *testing.T, server *fakespoke.Server) fakespoke.Request {
	writes := server.Requests(fakespoke.Request.IsWrite)
	require.NotEmpty(t, writes)
	return writes[len(writes)-1]
}

func updating[T any, P interface {
	*T
	model.Object
}](before P, change func(P)) model.Change {
	after := *before
	change(&after)
	return model.Change{Verb: model.Update, Before: before, After: P(&after)}
}

func requireProblem(t *testing.T, err error, reason problem.Reason) *problem.Problem {
	t.Helper()
	var fault *problem.Problem
	require.ErrorAs(t, err, &fault)
	assert.Equal(t, reason, fault.Reason)
	return fault
}

func TestPatchesHoldOnlyWhatDiffersAndPreconditions(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	server.Put(newAutoscaler(worker, worker))
	m, _ := connected(t, server)
	patches := func(change model.Change, metadata, rest string) {
		t.Helper()
		require.NoError(t, write(t, m.observe(), change))
		meta, sent := change.Before.Metadata(), lastWrite(t, server)
		assert.Equal(t, http.MethodPatch, sent.Method)
		assert.EqualValues(t, change.Before.Kind(), sent.Kind)
		assert.JSONEq(t, fmt.Sprintf(`{"metadata":{"uid":%q,"resourceVersion":%q%s}%s}`,
			meta.UID, meta.ResourceVersion, metadata, rest), sent.Body)
	}
	now := func() model.Snapshot { return m.observe().Snapshot }

	patches(scaling(now().Sets[worker], 0), "", `,"spec":{"replicas":0}`)
	patches(updating(now().Sets[worker], func(s *model.MachineSet) { s.Labels = map[string]string{"new": "label"} }),
		`,"labels":{"new":"label","hive.openshift.io/machine-pool":null}`, "")
	patches(updating(now().Sets[worker], func(s *model.MachineSet) {
		s.ProviderSpec = `{"instanceType":"c7i.large","novelty":true}`
	}),
		"", `,"spec":{"template":{"spec":{"providerSpec":{"value":{"instanceType":"c7i.large"}}}}}`)
	patches(updating(machines(now())[worker], func(m *model.Machine) { m.Marked = true }),
		`,"annotations":{"machine.openshift.io/delete-machine":"poolkeeper"}`, "")
	patches(updating(machines(now())[worker], func(m *model.Machine) { m.ProviderSpec = `{"novelty":true}` }),
		"", `,"spec":{"providerSpec":{"value":{"novelty":true}}}`)
	tagging := updating(machines(now())[worker],
		func(m *model.Machine) { m.ProviderSpec = `{"novelty":true,"tags":[{"name":"a"}]}` })
	assert.Equal(t, []model.Edit{{Field: "providerSpec.tags[0].name", After: "a"}}, tagging.Edits())
	patches(tagging, "", `,"spec":{"providerSpec":{"value":{"tags":[{"name":"a"}]}}}`)
	patches(updating(now().Nodes[worker], func(n *model.Node) {
		n.Taints = []corev1.Taint{{Key: "gpu", Effect: "NoSchedule"}}
	}),
		"", `,"spec":{"taints":[{"key":"gpu","effect":"NoSchedule"}]}`)
	patches(updating(now().Autoscalers[worker], func(a *model.Autoscaler) { a.Min = 0 }), "",
		`,"spec":{"minReplicas":0}`)
}

func TestAnotherWritersDeleteMarkStaysUnlessTheChangeRemovesIt(t *testing.T) {
	t.Parallel()
	const mark = "machine.openshift.io/delete-machine"
	server := startSpoke(t)
	machine := stored[machinev1.Machine](t, server, worker)
	machine.Annotations = map[string]string{mark: "yes", "other": "kept"}
	server.Put(machine)
	m, _ := connected(t, server)
	annotationsAfter := func(change func(*model.Machine)) map[string]string {
		view := m.observe()
		require.NoError(t, write(t, view, updating(machines(view.Snapshot)[worker], change)))
		return stored[machinev1.Machine](t, server, worker).Annotations
	}

	assert.Equal(t, machine.Annotations,
		annotationsAfter(func(m *model.Machine) { m.NodeLabels = map[string]string{"tier": "web"} }))
	assert.Equal(t, map[string]string{"other": "kept"},
		annotationsAfter(func(m *model.Machine) { m.MarkedByOther = false }))
}

func TestCreatedObjectsAreComplete(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	_, view := connected(t, server)
	for _, change := range []model.Change{
		creating("new"),
		{Verb: model.Create, After: &model.Autoscaler{Meta: model.Meta{Name: "new"}, Target: "new", Min: 1, Max: 3}},
		{Verb: model.Create, After: &model.ClusterAutoscaler{Meta: model.Meta{Name: "default"}}},
	} {
		require.NoError(t, write(t, view, change))
	}

	set := stored[machinev1.MachineSet](t, server, "new")
	assert.EqualValues(t, 2, *set.Spec.Replicas)
	assert.Equal(t, map[string]string{model.LabelCluster: infraID, model.LabelMachineSet: "new"},
		set.Spec.Selector.MatchLabels)
	assert.Subset(t, set.Spec.Template.Labels, set.Spec.Selector.MatchLabels)
	assert.JSONEq(t, `{"instanceType":"m6i.large"}`, string(set.Spec.Template.Spec.ProviderSpec.Value.Raw))
	assert.Equal(t, autoscalingv1beta1.MachineAutoscalerSpec{
		MinReplicas: 1, MaxReplicas: 3,
		ScaleTargetRef: autoscalingv1beta1.CrossVersionObjectReference{
			APIVersion: "machine.openshift.io/v1beta1", Kind: "MachineSet", Name: "new",
		},
	}, stored[autoscalingv1beta1.MachineAutoscaler](t, server, "new").Spec)
	assert.True(t, stored[autoscalingv1.ClusterAutoscaler](t, server, "default").Spec.ScaleDown.Enabled)
}

func TestADeleteNamesTheVersionAndMayFindItGone(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	_, view := connected(t, server)
	set := view.Snapshot.Sets[worker]
	for range 2 {
		require.NoError(t, write(t, view, model.Change{Verb: model.Delete, Before: set}))
	}
	assert.JSONEq(t, fmt.Sprintf(`{"preconditions":{"uid":%q,"resourceVersion":%q}}`, set.UID, set.ResourceVersion),
		lastWrite(t, server).Body)
	assert.Error(t, server.Get(worker, &machinev1.MachineSet{}))
}

func TestAWritePlannedForAnotherVersionIsStale(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	_, view := connected(t, server)
	sets := view.Snapshot.Sets
	version := edit(t, server, worker, scaleTo(9))
	require.NoError(t, server.Delete(fakespoke.MachineSet, infra))

	for _, change := range []model.Change{
		scaling(sets[worker], 2), {Verb: model.Delete, Before: sets[worker]}, scaling(sets[infra], 2),
	} {
		assert.ErrorIs(t, write(t, view, change), spoke.ErrStale, change.String())
	}
	assert.Equal(t, version, stored[machinev1.MachineSet](t, server, worker).ResourceVersion)
}

func TestASetThatAlreadyExistsIsAProblem(t *testing.T) {
	t.Parallel()
	_, view := connected(t, startSpoke(t))
	fault := requireProblem(t, write(t, view, creating(infra)), problem.NameConflict)
	assert.Contains(t, fault.Message, "MachineSet "+infra)
}

func TestARefusedWriteIsASteadyProblemAndKeepsTheConnection(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	server.Put(newAutoscaler(worker, worker))
	m, view := connected(t, server)
	for reason, change := range map[problem.Reason]model.Change{
		problem.MachineSetSyncFailed: scaling(view.Snapshot.Sets[worker], 2),
		problem.AutoscalerSyncFailed: {Verb: model.Delete, Before: view.Snapshot.Autoscalers[worker]},
		problem.ClusterAutoscalerSyncFailed: {
			Verb: model.Create, After: &model.ClusterAutoscaler{Meta: model.Meta{Name: "default"}},
		},
	} {
		messages := map[string]bool{}
		for i, code := range []int32{
			http.StatusForbidden, http.StatusUnprocessableEntity, http.StatusInternalServerError,
		} {
			server.SetFault(fakespoke.Fault{
				WritesOnly: true, Code: code, Message: fmt.Sprint("the webhook\x1b\nsays no, request id: ", i),
			})
			fault := requireProblem(t, write(t, view, change), reason)
			assert.Contains(t, fault.Message, change.Subject()+": the webhook  says no.")
			messages[fault.Message] = true
		}
		assert.Len(t, messages, 1)
	}
	assert.Equal(t, view.Snapshot, m.observe().Snapshot)
}

func TestAWriteThatIsNeverSentKeepsTheConnection(t *testing.T) {
	t.Parallel()
	m, view := connected(t, startSpoke(t))
	set := view.Snapshot.Sets[worker]
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, cutOff := view.Writer.Write(cancelled, scaling(set, 2))
	require.Error(t, cutOff)
	require.NotNil(t, m.observe().Writer)

	err := write(t, view, updating(set, func(s *model.MachineSet) { s.ProviderSpec = "{" }))
	assert.Contains(t, requireProblem(t, err, problem.MachineSetSyncFailed).Message, worker)
	assert.NoError(t, write(t, view, scaling(set, 2)))
}

func TestAnAnswerWithAnotherObjectIsNotBelieved(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	m, view := connected(t, server)
	server.Lag()
	for _, answer := range []fakespoke.Object{newMachine(worker, worker), newSet("other", "worker")} {
		server.Put(answer)
		server.SetFault(fakespoke.Fault{WriteAnswer: answer})
		set := *view.Snapshot.Sets[worker]
		set.ResourceVersion = stored[machinev1.MachineSet](t, server, worker).ResourceVersion
		assert.Contains(t, requireProblem(t, write(t, view, scaling(&set, 2)),
			problem.MachineSetSyncFailed).Message, "its answer is not")
		assert.Equal(t, view.Snapshot, m.observe().Snapshot)
	}
}

func TestAWriteThatIsUnauthorizedEndsTheConnection(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	m, view := connected(t, server)
	server.RotateToken()
	require.ErrorIs(t, write(t, view, scaling(view.Snapshot.Sets[worker], 2)), spoke.ErrDisconnected)
	assert.Contains(t, m.awaitProblem().Message, "401 Unauthorized")
}

func TestOnePoolAtATimeWritesToASpoke(t *testing.T) {
	t.Parallel()
	m, view := connected(t, startSpoke(t))
	waiting := m.fleet.member("prod", "infra", m.target)
	planned := waiting.awaitWhole()
	release, ok := view.Writer.Reserve()
	require.True(t, ok)
	_, ok = planned.Writer.Reserve()
	require.False(t, ok)
	_, ok = m.fleet.member("other", "worker", targetOf(startSpoke(t))).awaitWhole().Writer.Reserve()
	assert.True(t, ok, "another spoke is free")

	wakes := waiting.wakes()
	release()
	assert.Greater(t, waiting.wakes(), wakes)
	_, ok = waiting.observe().Writer.Reserve()
	assert.True(t, ok)
}
