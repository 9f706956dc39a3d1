package spoke_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

const (
	infraID = "prod-x7k2p"
	// Each of a spoke's pools has one set, one Machine and one Node, all of this name.
	worker = infraID + "-worker-a"
	infra  = infraID + "-infra-a"

	patience = 90 * time.Second
	tick     = 5 * time.Millisecond
)

// TestMain runs more tests at once than there are cores, because the slow ones only wait for timeouts.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	m.Run()
}

func startSpoke(t *testing.T) *fakespoke.Server {
	return startSpokeWith(t, fakespoke.Options{InfraID: infraID})
}

// startSpokeWith serves a cluster with the pools worker and infra.
func startSpokeWith(t *testing.T, options fakespoke.Options) *fakespoke.Server {
	server, err := fakespoke.Start(options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	for name, poolName := range map[string]string{worker: "worker", infra: "infra"} {
		server.Put(newSet(name, poolName))
		server.Put(newMachine(name, name))
		server.Put(newNode(name))
	}
	return server
}

func newSet(name, poolName string) *machinev1.MachineSet {
	return &machinev1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{model.LabelPool: poolName}},
		Spec: machinev1.MachineSetSpec{Replicas: new(int32(1)), Template: machinev1.MachineTemplateSpec{
			ObjectMeta: machinev1.ObjectMeta{
				Labels: map[string]string{model.LabelCluster: infraID, model.LabelMachineSet: name},
			},
			Spec: machinev1.MachineSpec{ProviderSpec: machinev1.ProviderSpec{
				Value: &runtime.RawExtension{Raw: []byte(`{"instanceType":"m6i.large","novelty":true}`)},
			}},
		}},
	}
}

func newMachine(name, set string) *machinev1.Machine {
	return &machinev1.Machine{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{model.LabelMachineSet: set}},
		Status:     machinev1.MachineStatus{Phase: new("Running"), NodeRef: &corev1.ObjectReference{Name: name}},
	}
}

func newNode(name string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()},
		}},
	}
}

func newAutoscaler(name, target string) *autoscalingv1beta1.MachineAutoscaler {
	return &autoscalingv1beta1.MachineAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: autoscalingv1beta1.MachineAutoscalerSpec{
			MinReplicas: 1, MaxReplicas: 4,
			ScaleTargetRef: autoscalingv1beta1.CrossVersionObjectReference{Name: target},
		},
	}
}

func stored[T any, P interface {
	*T
	fakespoke.Object
}](t *testing.T, server *fakespoke.Server, name string) P {
	object := P(new(T))
	require.NoError(t, server.Get(name, object))
	return object
}

// edit changes an object as another client would, and returns its new version.
func edit[T any, P interface {
	*T
	fakespoke.Object
}](t *testing.T, server *fakespoke.Server, name string, change func(P)) string {
	object := stored[T, P](t, server, name)
	change(object)
	return server.Put(object)
}

func scaleTo(replicas int32) func(*machinev1.MachineSet) {
	return func(set *machinev1.MachineSet) { set.Spec.Replicas = &replicas }
}

func targetOf(server *fakespoke.Server) spoke.Target {
	return spoke.Target{InfraID: infraID, Secret: "admin-kubeconfig", Kubeconfig: server.Kubeconfig()}
}

// attempts counts how often a connection was begun.
func attempts(server *fakespoke.Server) int {
	return len(server.Requests(func(r fakespoke.Request) bool { return r.Kind == "" && r.Path != "/api" }))
}

func awaitOpenConnections(t *testing.T, server *fakespoke.Server, want int) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		open, _ := server.Connections()
		assert.Equal(t, want, open, "open connections")
	}, patience, tick)
}

// fleet is a Fleet that records whom it wakes.
type fleet struct {
	*spoke.Fleet

	t       *testing.T
	metrics *prometheus.Registry

	mu    sync.Mutex
	woken map[types.NamespacedName]int
}

func newFleet(t *testing.T) *fleet {
	f := &fleet{t: t, metrics: prometheus.NewRegistry(), woken: map[types.NamespacedName]int{}}
	f.Fleet = spoke.NewFleet(t.Context(), f.wake, f.metrics)
	return f
}

func (f *fleet) wake(key types.NamespacedName) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.woken[key]++
}

// member is a pool as its controller sees it.
type member struct {
	spoke.Member

	fleet  *fleet
	target spoke.Target
}

func (f *fleet) member(cluster, name string, target spoke.Target) *member {
	key := types.NamespacedName{Namespace: "tenant", Name: fmt.Sprint(cluster, "-", name)}
	return &member{fleet: f, target: target, Member: spoke.Member{Pool: key, Name: name, Cluster: cluster}}
}

// connected returns the pool worker of a fleet of one spoke.
func connected(t *testing.T, server *fakespoke.Server) (*member, spoke.View) {
	m := newFleet(t).member("prod", "worker", targetOf(server))
	view := m.awaitWhole()
	// A view is whole after the lists, a moment before the watches begin.
	watched := only(fakespoke.MachineSet, fakespoke.Machine, fakespoke.Node)
	if view.Snapshot.Unreadable[model.KindAutoscaler] == "" {
		watched = append(watched, fakespoke.MachineAutoscaler)
	}
	for _, kind := range watched {
		require.Eventually(t, func() bool { return server.IsWatched(kind) }, patience, tick, "a watch of %ss", kind)
	}
	return m, view
}

func (m *member) observe() spoke.View { return m.fleet.Observe(m.Member, m.target) }

func (m *member) wakes() int {
	m.fleet.mu.Lock()
	defer m.fleet.mu.Unlock()
	return m.fleet.woken[m.Pool]
}

func (m *member) awaitFirstWake() {
	m.fleet.t.Helper()
	require.Eventually(m.fleet.t, func() bool { return m.wakes() > 0 }, patience, tick)
}

// await looks again only when the pool is woken, as the controller does, so a lost wake fails the test.
func (m *member) await(what string, fits func(spoke.View) bool) spoke.View {
	m.fleet.t.Helper()
	for {
		wakes, view := m.wakes(), m.observe()
		if fits(view) {
			return view
		}
		require.Eventually(m.fleet.t, func() bool { return m.wakes() > wakes }, patience, tick,
			"%s is not woken for %s; its problem: %v", m.Pool, what, view.Problem)
	}
}

func (m *member) awaitSnapshot(what string, fits func(model.Snapshot) bool) spoke.View {
	m.fleet.t.Helper()
	return m.await(what, func(v spoke.View) bool { return v.Writer != nil && fits(v.Snapshot) })
}

// awaitWhole insists that the first snapshot lacks nothing.
func (m *member) awaitWhole() spoke.View {
	m.fleet.t.Helper()
	view := m.awaitSnapshot("a snapshot", func(model.Snapshot) bool { return true })
	assertWhole(m.fleet.t, view.Snapshot)
	return view
}

func (m *member) awaitReplicas(replicas int32) spoke.View {
	m.fleet.t.Helper()
	return m.awaitSnapshot("the new size", func(s model.Snapshot) bool { return s.Sets[worker].Replicas == replicas })
}

func (m *member) awaitProblem() *problem.Problem {
	m.fleet.t.Helper()
	return m.await("a problem", func(v spoke.View) bool { return v.Problem != nil }).Problem
}

// hasVersion tells whether the snapshot holds an object of that version, which no other object has.
func hasVersion(s model.Snapshot, version string) bool {
	return holds(s.Sets, version) || holds(machines(s), version) ||
		holds(s.Nodes, version) || holds(s.Autoscalers, version)
}

func holds[T model.Object](objects map[string]T, version string) bool {
	return len(model.Select(objects, func(o T) bool { return o.Metadata().ResourceVersion == version })) > 0
}

// awaitVersion polls, for the changes that wake nobody.
func (m *member) awaitVersion(version string) model.Snapshot {
	m.fleet.t.Helper()
	require.Eventually(m.fleet.t, func() bool { return hasVersion(m.observe().Snapshot, version) }, patience, tick)
	return m.observe().Snapshot
}

func assertWhole(t *testing.T, s model.Snapshot) {
	t.Helper()
	for _, found := range [][]string{names(s.Sets), names(machines(s)), names(s.Nodes)} {
		assert.Subset(t, found, []string{infra, worker})
	}
}

func machines(s model.Snapshot) map[string]*model.Machine {
	byName := map[string]*model.Machine{}
	for _, m := range s.Machines {
		byName[m.Name] = m
	}
	return byName
}

func names[T any](objects map[string]T) []string { return slices.Sorted(maps.Keys(objects)) }

func scaling(set *model.MachineSet, replicas int32) model.Change {
	after := *set
	after.Replicas = replicas
	return model.Change{Verb: model.Update, Before: set, After: &after}
}

func creating(name string) model.Change {
	return model.Change{Verb: model.Create, After: &model.MachineSet{
		Meta: model.Meta{Name: name}, Labels: map[string]string{model.LabelPool: "worker"}, Replicas: 2,
		ProviderSpec: `{"instanceType":"m6i.large"}`,
		LabelsAndTaints: model.LabelsAndTaints{MachineLabels: map[string]string{
			model.LabelCluster: infraID, model.LabelMachineSet: name, model.LabelRole: "worker",
		}},
	}}
}

func write(t *testing.T, view spoke.View, change model.Change) error {
	_, err := view.Writer.Write(t.Context(), change)
	return err
}
