package pools_test

import (
	"encoding/json"
	"slices"
	"sync"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/test/lab"
)

func inMachineAPI(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: lab.MachineNamespace, Name: name}
}

func (w *world) set(t require.TestingT, name string) *machinev1.MachineSet {
	set := &machinev1.MachineSet{ObjectMeta: inMachineAPI(name)}
	require.NoError(t, w.spoke.Get(w.ctx, client.ObjectKeyFromObject(set), set))
	return set
}

func (w *world) editSet(name string, change func(*machinev1.MachineSet)) {
	w.t.Helper()
	require.NoError(w.t, tryEdit(w.ctx, w.spoke, &machinev1.MachineSet{ObjectMeta: inMachineAPI(name)}, change))
}

func (w *world) node(t require.TestingT, name string) *corev1.Node {
	node := &corev1.Node{}
	require.NoError(t, w.spoke.Get(w.ctx, client.ObjectKey{Name: name}, node))
	return node
}

func decode[T any](t require.TestingT, spec machinev1.MachineSpec) *T {
	config := new(T)
	require.NoError(t, json.Unmarshal(spec.ProviderSpec.Value.Raw, config))
	return config
}

func (w *world) awsConfig(t require.TestingT, set string) *machinev1.AWSMachineProviderConfig {
	return decode[machinev1.AWSMachineProviderConfig](t, w.set(t, set).Spec.Template.Spec)
}

func (w *world) workers(t require.TestingT) []machinev1.Machine {
	machines, err := w.lab.Spoke.Workers(w.ctx)
	require.NoError(t, err)
	return machines
}

func (w *world) runsWorkers(count int) {
	w.t.Helper()
	require.NoError(w.t, w.lab.Spoke.AwaitWorkers(w.ctx, count))
}

// joining waits until exactly that many workers have no Node, and returns them.
func (w *world) joining(count int) (machines []machinev1.Machine) {
	w.t.Helper()
	lab.Eventually(w.t, func(t *assert.CollectT) {
		machines = slices.DeleteFunc(w.workers(t), func(m machinev1.Machine) bool { return m.Status.NodeRef != nil })
		assert.Len(t, machines, count)
	})
	return machines
}

// inventory has the UID of each set and worker that is not being deleted. A subset of a later one has survived.
func (w *world) inventory() map[string]types.UID {
	w.t.Helper()
	sets, err := w.lab.Spoke.MachineSets(w.ctx)
	require.NoError(w.t, err)
	uids := map[string]types.UID{}
	for _, set := range sets {
		uids[set.Name] = set.UID
	}
	for _, machine := range w.workers(w.t) {
		if machine.DeletionTimestamp == nil {
			uids[machine.Name] = machine.UID
		}
	}
	return uids
}

// writes lists the controller's writes to a server, each as "verb resource name".
func (w *world) writes(server *lab.Server) []string {
	w.t.Helper()
	requests, err := server.Writes()
	require.NoError(w.t, err)
	var writes []string
	for _, r := range requests {
		writes = append(writes, r.String())
	}
	return writes
}

func (w *world) spokeWrites() []string { return w.writes(w.lab.Spoke.Server) }

func versionOf(event watch.Event) string { return event.Object.(client.Object).GetResourceVersion() }

// record watches a kind until the test ends. The function that it returns waits for the watch to catch up,
// and gives the objects that were there at first as Added, and then every event.
func (w *world) record(on client.WithWatch, kind client.ObjectList, options ...client.ListOption) func() []watch.Event {
	w.t.Helper()
	list := func(t require.TestingT) (events []watch.Event, version string) {
		objects := kind.DeepCopyObject().(client.ObjectList)
		require.NoError(t, on.List(w.ctx, objects, options...))
		require.NoError(t, meta.EachListItem(objects, func(object runtime.Object) error {
			events = append(events, watch.Event{Type: watch.Added, Object: object})
			return nil
		}))
		return events, objects.GetResourceVersion()
	}
	events, version := list(w.t)
	watcher, err := on.Watch(w.ctx, kind,
		append(options, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: version}})...)
	require.NoError(w.t, err)
	w.t.Cleanup(watcher.Stop)

	var mu sync.Mutex
	go func() {
		for event := range watcher.ResultChan() {
			if event.Type != watch.Error {
				mu.Lock()
				events = append(events, event)
				mu.Unlock()
			}
		}
	}()
	return func() (seen []watch.Event) {
		w.t.Helper()
		lab.Eventually(w.t, func(t *assert.CollectT) {
			mu.Lock()
			seen = slices.Clone(events)
			mu.Unlock()
			stored, _ := list(t)
			assert.Equal(t, latestVersions(stored), latestVersions(seen), "the watch has not caught up")
		})
		return seen
	}
}

func latestVersions(events []watch.Event) map[types.UID]string {
	versions := map[types.UID]string{}
	for _, event := range events {
		uid := event.Object.(client.Object).GetUID()
		if versions[uid] = versionOf(event); event.Type == watch.Deleted {
			delete(versions, uid)
		}
	}
	return versions
}
