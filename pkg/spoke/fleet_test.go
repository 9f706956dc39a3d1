package spoke_test

import (
	"context"
	"fmt"
	"net/http"
	"runtime/pprof"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

func TestEventsWakeOnlyThePoolsThatTheyConcern(t *testing.T) {
	t.Parallel()
	server, f := startSpoke(t), newFleet(t)
	members := []*member{
		f.member("prod", "infra", targetOf(server)), f.member("prod", "worker", targetOf(server)),
		f.member("other", "worker", targetOf(startSpoke(t))),
	}
	server.SetFault(fakespoke.Fault{Hang: true})
	for _, m := range members {
		m.observe()
	}
	server.SetFault(fakespoke.Fault{})
	for _, m := range members {
		m.awaitFirstWake()
		m.awaitWhole()
	}
	f.mu.Lock()
	clear(f.woken)
	f.mu.Unlock()

	wakes := func(what, version string, want ...string) {
		t.Helper()
		members[0].awaitVersion(version)
		f.mu.Lock()
		defer f.mu.Unlock()
		var woken []string
		for key := range f.woken {
			woken = append(woken, key.Name)
		}
		clear(f.woken)
		assert.ElementsMatch(t, want, woken, what)
	}

	wakes("a heartbeat", edit(t, server, worker, func(n *corev1.Node) {
		n.Status.Conditions[0].LastHeartbeatTime = metav1.Now()
	}))
	wakes("a pulled image",
		edit(t, server, worker, func(n *corev1.Node) { n.Status.Images = []corev1.ContainerImage{{SizeBytes: 1}} }))
	wakes("a Node that fails", edit(t, server, worker, func(n *corev1.Node) {
		n.Status.Conditions[0].Status = corev1.ConditionUnknown
	}), "prod-worker")
	wakes("a taint", edit(t, server, infra, func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: "gate"}} }),
		"prod-infra")
	wakes("a Node without a Machine", server.Put(newNode("stray")))

	wakes("a Machine's time stamp",
		edit(t, server, worker, func(m *machinev1.Machine) { m.Status.LastUpdated = new(metav1.Now()) }))
	wakes("a Machine that fails",
		edit(t, server, infra, func(m *machinev1.Machine) { m.Status.Phase = new("Failed") }), "prod-infra")
	wakes("a Machine of no pool", server.Put(newMachine("lone", "unknown")))
	master := newMachine("master-0", "")
	master.Labels[model.LabelType] = model.RoleMaster
	wakes("a new master, which tells the VPC", server.Put(master), "prod-infra", "prod-worker")

	wakes("a set's size", edit(t, server, worker, scaleTo(4)), "prod-worker")
	wakes("a foreign set", server.Put(newSet("foreign", "")))
	wakes("a set that holds a pool's name", server.Put(newSet(infraID+"-infra-b", "")), "prod-infra")
	wakes("a set that becomes a model", edit(t, server, "foreign", func(s *machinev1.MachineSet) {
		s.Spec.Template.Labels[model.LabelRole] = model.RoleWorker
		s.Spec.Template.Spec.ProviderSpec.Value.Raw = []byte(`{"ami":{"id":"new"}}`)
	}), "prod-infra", "prod-worker")
	wakes("the size of a model", edit(t, server, "foreign", scaleTo(9)))
	wakes("an autoscaler", server.Put(newAutoscaler("by-hand", infra)), "prod-infra")
	wakes("a set that changes hands", edit(t, server, worker, func(s *machinev1.MachineSet) {
		s.Labels[model.LabelPool] = "infra"
	}), "prod-infra", "prod-worker")
}

func TestDeletionsWakeThePool(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	m, first := connected(t, server)
	require.NoError(t, server.Delete(fakespoke.Node, worker))
	m.awaitSnapshot("the Node's end", func(s model.Snapshot) bool { return s.Nodes[worker] == nil })
	require.NoError(t, server.Delete(fakespoke.Machine, worker))
	m.awaitSnapshot("the Machine's end", func(s model.Snapshot) bool { return machines(s)[worker] == nil })
	require.NoError(t, server.Delete(fakespoke.MachineSet, worker))
	m.awaitSnapshot("the set's end", func(s model.Snapshot) bool { return s.Sets[worker] == nil })
	assertWhole(t, first.Snapshot)
}

func TestClusterAutoscalersAreWatchedOnlyForAPoolThatAutoscales(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	m, view := connected(t, server)
	assert.False(t, view.Snapshot.LacksClusterAutoscaler)
	assert.Empty(t, server.Requests(func(r fakespoke.Request) bool { return r.Kind == fakespoke.ClusterAutoscaler }))

	m.Autoscales = true
	m.awaitSnapshot("its absence", func(s model.Snapshot) bool { return s.LacksClusterAutoscaler })
	server.Put(&autoscalingv1.ClusterAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: "default"}})
	m.awaitSnapshot("its arrival", func(s model.Snapshot) bool { return !s.LacksClusterAutoscaler })
}

func TestRotationMovesEveryPoolToOneNewConnection(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	m, old := connected(t, server)
	other := m.fleet.member("prod", "infra", m.target)
	other.awaitWhole()

	server.RotateToken()
	m.target, other.target = targetOf(server), targetOf(server)
	wakes := other.wakes()
	view := m.awaitWhole()
	require.Eventually(t, func() bool { return other.wakes() > wakes }, patience, tick,
		"a pool that has not looked since is still a member")
	assert.ErrorIs(t, write(t, old, scaling(old.Snapshot.Sets[worker], 2)), spoke.ErrDisconnected)
	assert.NoError(t, write(t, view, scaling(view.Snapshot.Sets[worker], 3)))
	other.awaitReplicas(3)
	awaitOpenConnections(t, server, 1)
	assert.Equal(t, 2, attempts(server))
}

// goroutinesOf counts those that descend from a call under the label, whatever other tests run.
func goroutinesOf(label string) (total int) {
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1)
	_, stacks, _ := strings.Cut(profile.String(), "\n")
	for stack := range strings.SplitSeq(stacks, "\n\n") {
		var count int
		if _, err := fmt.Sscan(stack, &count); err == nil && strings.Contains(stack, `"`+label+`"`) {
			total += count
		}
	}
	return total
}

func underLabel(t *testing.T, do func()) {
	pprof.Do(t.Context(), pprof.Labels("test", t.Name()), func(context.Context) { do() })
}

func awaitNoGoroutines(t *testing.T) {
	t.Helper()
	require.Eventually(t, func() bool { return goroutinesOf(t.Name()) == 0 }, patience, 10*tick)
}

func TestGoroutinesAndSocketsGoWithTheLastPool(t *testing.T) {
	t.Parallel()
	server, f := startSpoke(t), newFleet(t)
	first, last := f.member("prod", "infra", targetOf(server)), f.member("prod", "worker", targetOf(server))
	last.Autoscales = true
	underLabel(t, func() { first.observe() })
	first.awaitWhole()
	underLabel(t, func() { last.observe() })
	assert.Positive(t, goroutinesOf(t.Name()))

	f.Leave(first.Pool)
	edit(t, server, worker, scaleTo(2))
	last.awaitReplicas(2)
	_, ever := server.Connections()
	assert.Equal(t, 1, ever, "all pools and kinds share one socket")

	f.Leave(last.Pool)
	awaitOpenConnections(t, server, 0)
	awaitNoGoroutines(t)
}

func TestLeavingAtAnyPointOfAConnectionLeavesNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	for _, fault := range []fakespoke.Fault{
		{}, {Hang: true}, {Hang: true, Kinds: only(fakespoke.Node)}, {Code: http.StatusUnauthorized},
	} {
		server := startSpoke(t)
		server.SetFault(fault)
		m := f.member("prod", "worker", targetOf(server))
		for i := range 30 {
			before := attempts(server)
			underLabel(t, func() { m.observe() })
			if i%10 == 0 {
				require.Eventually(t, func() bool { return attempts(server) > before }, patience, tick)
			}
			f.Leave(m.Pool)
		}
		awaitNoGoroutines(t)
		awaitOpenConnections(t, server, 0)
	}
}

func TestAPoolThatMovesLetsGoOfItsOldCluster(t *testing.T) {
	t.Parallel()
	from, to := startSpoke(t), startSpoke(t)
	edit(t, to, worker, scaleTo(8))
	m, _ := connected(t, from)
	m.Cluster, m.target = "next", targetOf(to)
	assert.EqualValues(t, 8, m.awaitWhole().Snapshot.Sets[worker].Replicas)
	awaitOpenConnections(t, from, 0)
}

func TestSpokesAreCountedByState(t *testing.T) {
	t.Parallel()
	m, _ := connected(t, startSpoke(t))
	f := m.fleet
	f.member("prod", "infra", m.target).awaitWhole()
	assert.Equal(t, problem.WrongCluster,
		f.member("wrong", "worker", targetOf(startSpokeWith(t, fakespoke.Options{}))).awaitProblem().Reason)
	gone := f.member("gone", "worker", spoke.Target{})
	assert.Equal(t, problem.InvalidKubeconfig, gone.awaitProblem().Reason)
	f.Leave(gone.Pool)

	assert.NoError(t, testutil.GatherAndCompare(f.metrics, strings.NewReader(`
		# HELP poolkeeper_spokes Spokes by the state of their connection.
		# TYPE poolkeeper_spokes gauge
		poolkeeper_spokes{state="ClusterTooLarge"} 0
		poolkeeper_spokes{state="ClusterUnreachable"} 0
		poolkeeper_spokes{state="Connected"} 1
		poolkeeper_spokes{state="Connecting"} 0
		poolkeeper_spokes{state="InvalidKubeconfig"} 0
		poolkeeper_spokes{state="SecretUnreadable"} 0
		poolkeeper_spokes{state="WrongCluster"} 1
	`), "poolkeeper_spokes"))
}
