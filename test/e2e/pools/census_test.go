package pools_test

import (
	"slices"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// roleLabel is also on a Machine that a rollout has released from its set.
const roleLabel = "machine.openshift.io/cluster-api-machine-role"

func onlyWorkers(t require.TestingT) client.ListOption {
	workers, err := labels.Parse(roleLabel + "!=master")
	require.NoError(t, err)
	return client.MatchingLabelsSelector{Selector: workers}
}

// census counts the workers after one event. Machines that are being deleted still count, but not as ready.
type census struct{ machines, ready int }

// watchWorkers returns a function that gives the census at this moment and after each event since.
func (w *world) watchWorkers() func() []census {
	w.t.Helper()
	machines := w.record(w.spoke, &machinev1.MachineList{}, onlyWorkers(w.t))
	nodes := w.record(w.spoke, &corev1.NodeList{})
	initial := len(machines()) + len(nodes())
	return func() (history []census) {
		w.t.Helper()
		// Both kinds are in one etcd, so their versions give the true order, whichever watch was quicker.
		events := slices.Concat(machines(), nodes())
		slices.SortStableFunc(events, func(a, b watch.Event) int {
			order, err := resourceversion.CompareResourceVersion(versionOf(a), versionOf(b))
			require.NoError(w.t, err)
			return order
		})
		staying, joined := map[string]bool{}, map[string]bool{}
		for _, event := range events {
			switch object := event.Object.(type) {
			case *corev1.Node:
				joined[object.Name] = event.Type != watch.Deleted
			case *machinev1.Machine:
				if staying[object.Name] = object.DeletionTimestamp == nil; event.Type == watch.Deleted {
					delete(staying, object.Name)
				}
			}
			now := census{machines: len(staying)}
			for name, stays := range staying {
				if stays && joined[name] {
					now.ready++
				}
			}
			history = append(history, now)
		}
		return history[initial-1:]
	}
}

// assertWithin checks that no event took a ready Node away below the size, or added a Machine beyond the surge.
func assertWithin(t *testing.T, history []census, size int) {
	t.Helper()
	require.Greater(t, len(history), 1)
	for i, now := range history[1:] {
		require.GreaterOrEqual(t, now.ready, min(size, history[i].ready), "ready Nodes after event %d of %v",
			i, history)
		require.LessOrEqual(t, now.machines, max(size+surge, history[i].machines), "Machines after event %d of %v",
			i, history)
	}
}
