package gate_test

import (
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/test/lab"
)

// events returns "Reason: note" for each event about the object of that name, oldest first.
func (w *world) events(t require.TestingT, name string) []string {
	var list eventsv1.EventList
	require.NoError(t, w.Client.List(w.ctx, &list, client.MatchingFields{"regarding.name": name}))
	slices.SortFunc(list.Items, func(a, b eventsv1.Event) int { return a.EventTime.Compare(b.EventTime.Time) })
	var said []string
	for _, event := range list.Items {
		said = append(said, event.Reason+": "+event.Note)
	}
	return said
}

// writes describes each write to the resource since ForgetRequests.
func (w *world) writes(t require.TestingT, resource string) []string {
	requests, err := w.Writes()
	require.NoError(t, err)
	var writes []string
	for _, r := range requests {
		if r.Resource == resource {
			writes = append(writes, r.String())
		}
	}
	return writes
}

func (w *world) get(t require.TestingT, url string) string {
	_, body, err := lab.Get(w.ctx, url)
	require.NoError(t, err)
	return body
}

func (w *world) awaitMetrics(url string, lines ...string) {
	w.t.Helper()
	lab.Eventually(w.t, func(t *assert.CollectT) {
		served := strings.Split(w.get(t, url), "\n")
		for _, line := range lines {
			assert.True(t, slices.Contains(served, line), "no metric %s", line)
		}
	})
}

func (w *world) metric(t require.TestingT, gate *lab.Process, family string, labels ...string) float64 {
	sum, err := gate.Metric(w.ctx, family, labels...)
	require.NoError(t, err)
	return sum
}
