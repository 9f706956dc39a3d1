package gate_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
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

// writes returns "verb resource/subresource name code" for each write to the resource since ForgetRequests.
func (w *world) writes(t require.TestingT, resource string) []string {
	requests, err := w.Writes()
	require.NoError(t, err)
	var writes []string
	for _, r := range requests {
		if r.Resource == resource {
			writes = append(writes, fmt.Sprintf("%s %s %s %d", r.Verb, strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/"), r.Name, r.Code))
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

func (w *world) metric(t require.TestingT, gate *lab.Process, series string) float64 {
	return figureIn(t, w.get(t, gate.MetricsURL), series)
}

// figureIn reads the number on the line that begins with name.
func figureIn(t require.TestingT, text, name string) float64 {
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + `\s+(\S+)`).FindStringSubmatch(text)
	require.NotNil(t, match, name)
	figure, err := strconv.ParseFloat(match[1], 64)
	require.NoError(t, err)
	return figure
}
