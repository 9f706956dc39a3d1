package spoke_test

import (
	"net/http"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

const newZone = infraID + "-worker-b"

func newClusterAPISet(name, poolName string) *fakespoke.ClusterAPIMachineSet {
	set := &fakespoke.ClusterAPIMachineSet{}
	set.Name, set.Labels = name, map[string]string{model.LabelPool: poolName}
	return set
}

func aboutClusterAPI(r fakespoke.Request) bool { return r.Kind == fakespoke.ClusterAPISet }

func TestOnlyANewSetAsksForClusterAPI(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	_, view := connected(t, server)
	require.NoError(t, write(t, view, scaling(view.Snapshot.Sets[worker], 2)))
	assert.Empty(t, server.Requests(aboutClusterAPI))

	require.NoError(t, write(t, view, creating(newZone)))
	assert.Len(t, server.Requests(aboutClusterAPI), 1)
}

func TestNoSetIsCreatedByAPlanThatMissedOneOfClusterAPI(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]fakespoke.Options{
		"current": {InfraID: infraID, ClusterAPIVersion: "v1beta2"},
		"older":   {InfraID: infraID, ClusterAPIVersion: "v1beta1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := startSpokeWith(t, options)
			server.Put(newClusterAPISet(worker, "worker")) // A migration's twin.
			version := server.Put(newClusterAPISet("theirs", "gpu"))
			want := []model.ClusterAPISet{{Name: "theirs", Pool: "gpu", ResourceVersion: version}}
			read, problem := spoke.Read(t.Context(), targetOf(server))
			require.Nil(t, problem)
			assert.Equal(t, want, read.ClusterAPISets)

			m, view := connected(t, server)
			require.ErrorIs(t, write(t, view, creating(newZone)), spoke.ErrStale)
			assert.Empty(t, server.Requests(fakespoke.Request.IsWrite))
			view = m.observe()
			assert.Equal(t, want, view.Snapshot.ClusterAPISets)
			require.NoError(t, write(t, view, creating(newZone)), "this plan has seen it")

			require.NoError(t, server.Delete(fakespoke.ClusterAPISet, "theirs"))
			m.awaitSnapshot("its removal", func(s model.Snapshot) bool { return len(s.ClusterAPISets) == 0 })
		})
	}
}

func TestASpokeWithoutSetsIsAskedForClusterAPIAtOnce(t *testing.T) {
	t.Parallel()
	server := startSpokeWith(t, fakespoke.Options{InfraID: infraID, ClusterAPIVersion: "v1beta2"})
	require.NoError(t, server.Delete(fakespoke.MachineSet, worker))
	require.NoError(t, server.Delete(fakespoke.MachineSet, infra))
	server.Put(newClusterAPISet(worker, ""))
	m := newFleet(t).member("prod", "worker", targetOf(server))
	view := m.awaitSnapshot("the answer", func(s model.Snapshot) bool { return !s.AwaitsClusterAPISets })
	assert.Len(t, view.Snapshot.ClusterAPISets, 1)
}

func TestUnreadableClusterAPIStopsOnlyNewSets(t *testing.T) {
	t.Parallel()
	server := startSpokeWith(t, fakespoke.Options{InfraID: infraID, ClusterAPIVersion: "v1beta2"})
	server.SetFault(fakespoke.Fault{Code: http.StatusForbidden, Kinds: only(fakespoke.ClusterAPISet)})
	m, view := connected(t, server)
	require.ErrorContains(t, write(t, view, creating(newZone)), "cannot be listed: it answers 403")
	assert.Empty(t, server.Requests(fakespoke.Request.IsWrite))
	assert.Contains(t, m.observe().Snapshot.Unreadable, model.KindClusterAPISet)
	require.NoError(t, write(t, view, scaling(view.Snapshot.Sets[worker], 2)))

	server.SetFault(fakespoke.Fault{})
	view = m.awaitSnapshot("the cure", func(s model.Snapshot) bool { return len(s.Unreadable) == 0 })
	require.NoError(t, write(t, view, creating(newZone)))
}

func TestATemplateUnderClusterAPILeavesItsSetOurs(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	const theirs = machinev1.MachineAuthorityClusterAPI
	edit(t, server, worker, func(s *machinev1.MachineSet) { s.Spec.Template.Spec.AuthoritativeAPI = theirs })
	edit(t, server, worker, func(m *machinev1.Machine) { m.Spec.AuthoritativeAPI = theirs })
	_, view := connected(t, server)
	set := view.Snapshot.Sets[worker]
	assert.False(t, set.ClusterAPI)
	assert.True(t, machines(view.Snapshot)[worker].ClusterAPI)

	after := *set
	after.ProviderSpec, after.NodeLabels = `{"instanceType":"m7i.large"}`, map[string]string{"tier": "web"}
	require.NoError(t, write(t, view, model.Change{Verb: model.Update, Before: set, After: &after}))
	assert.Equal(t, theirs, stored[machinev1.MachineSet](t, server, worker).Spec.Template.Spec.AuthoritativeAPI)
}

func TestAnInterruptionWakesThePoolOfAReleasedMachine(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	edit(t, server, worker, func(m *machinev1.Machine) {
		m.Labels = nil
		m.Annotations = map[string]string{annotations.Released: `{"pool":"worker","set":"` + worker + `"}`}
	})
	m, _ := connected(t, server)
	for _, status := range []corev1.ConditionStatus{corev1.ConditionTrue, corev1.ConditionFalse} {
		wakes := m.wakes()
		version := edit(t, server, worker, func(n *corev1.Node) {
			n.Status.Conditions = append(n.Status.Conditions[:1],
				corev1.NodeCondition{Type: "Terminating", Status: status})
		})
		assert.Equal(t, status == corev1.ConditionTrue, m.awaitVersion(version).Nodes[worker].Terminating)
		assert.Greater(t, m.wakes(), wakes)
	}
}

func TestEitherDeleteAnnotationIsAMarkAndAnUndoClearsBoth(t *testing.T) {
	t.Parallel()
	const current, old = "machine.openshift.io/delete-machine", "machine.openshift.io/cluster-api-delete-machine"
	server := startSpoke(t)
	m, _ := connected(t, server)
	annotate := func(annotations map[string]string) *model.Machine {
		version := edit(t, server, worker, func(m *machinev1.Machine) { m.Annotations = annotations })
		return machines(m.awaitVersion(version))[worker]
	}
	update := func(before *model.Machine, change func(*model.Machine)) map[string]string {
		after := *before
		change(&after)
		require.NoError(t,
			write(t, m.observe(), model.Change{Verb: model.Update, Before: before, After: &after}))
		return stored[machinev1.Machine](t, server, worker).Annotations
	}
	assert.False(t, annotate(map[string]string{current: "", old: ""}).MarkedByOther)
	for _, marks := range []map[string]string{
		{current: "yes"}, {old: "yes"}, {old: "poolkeeper"}, {current: "yes", old: "yes"},
		{current: "poolkeeper", old: "yes"},
	} {
		marks["note"] = "stays"
		machine := annotate(marks)
		assert.True(t, machine.MarkedByOther && !machine.Marked, marks)
		assert.Equal(t, marks,
			update(machine, func(m *model.Machine) { m.NodeLabels = map[string]string{"tier": "web"} }))
		undone := update(annotate(marks), func(m *model.Machine) { m.MarkedByOther = false })
		assert.Equal(t, map[string]string{"note": "stays"}, undone)
	}
}

func TestInstanceStateFailsAMachineThatHasNoNode(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	m, _ := connected(t, server)
	for state, failed := range map[string]bool{"ERROR": true, "Failed": true, "BUILD": false, "stopped": false} {
		machine := newMachine(worker, worker)
		machine.Annotations = map[string]string{"machine.openshift.io/instance-state": state}
		s := m.awaitVersion(server.Put(machine))
		assert.True(t, s.IsReady(machines(s)[worker]), "%s, with a Node that is fine", state)

		machine.Status = machinev1.MachineStatus{Phase: new("Provisioned")}
		assert.Equal(t, failed, machines(m.awaitVersion(server.Put(machine)))[worker].Failed(), state)
	}
}

func TestLaunchFaultsAreToldApartWithoutTheirCodes(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	m, _ := connected(t, server)
	const launching = "error launching instance: "
	for message, ofType := range map[string]bool{
		"": true,
		launching + "The requested configuration is currently not supported. Please check the documentation.": true,
		launching + "You have requested more instances (21) than your current instance limit of 20 allows":    true,
		launching + "Your quota allows for 0 more running instance(s). You requested at least 1":              true,
		launching + "Your Spot request price of 0.001 is lower than the minimum required Spot request price":  true,
		launching + "Max spot instance count exceeded":                                                        true,
		launching + "There is no Spot capacity available that matches your request.":                          true,
		launching + "The image id '[ami-0123]' does not exist":                                                false,
		launching + "The key pair 'old' does not exist":                                                       false,
		launching + "You are not authorized to perform this operation.":                                       false,
		launching + "You do not have sufficient access to perform this action.":                               false,
		"error getting security groups IDs: Unsupported: The filter is not supported":                         false,
		"error getting subnet IDs: no subnet IDs were found":                                                  false,
	} {
		// The provider's condition is from an earlier attempt, and counts only until there is an error.
		machine := newMachine(worker, worker)
		machine.Status = machinev1.MachineStatus{ErrorMessage: &message, ProviderStatus: &runtime.RawExtension{
			Raw: []byte(
				`{"conditions":[{"type":"MachineCreation","status":"False",` +
					`"message":"InsufficientInstanceCapacity"}]}`),
		}}
		assert.Equal(t, ofType, machines(m.awaitVersion(server.Put(machine)))[worker].LaunchFault.IsOfType(), message)
	}
}
