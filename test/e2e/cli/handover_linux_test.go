package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/test/lab"
)

func TestHandoverSelectsShowsProgressAndWritesNothing(t *testing.T) {
	type verdict struct {
		Verdict string
		Summary struct{ Pools, WithChanges int }
	}
	w := newWorld(t, lab.AWSOptions{Zones: []string{lab.ZoneA}})
	w.create(w.cluster.Pool("worker", 2))
	w.kubectl("-n", w.cluster.Name, "label", "clusterdeployment", w.cluster.Name, "env=test")

	assert.Contains(t, w.onTerminal([]string{"TERM=xterm"}, "handover"), "Checking clusters: 0 of 1")
	selected := decode[verdict](t, w.exec(1, "handover", "-l", "env=test", "-o", "json"))
	assert.Equal(t, "Changes", selected.Verdict)
	assert.Equal(t, 1, selected.Summary.WithChanges)
	assert.Contains(t, w.exec(0, "handover", "-l", "env=tset").Stdout, "Check the selector")
	assert.Contains(t, w.exec(2, "handover", "--to", "hiev").Stderr, "hiev")

	for _, server := range []*lab.Server{w.Hub, w.Spoke.Server} {
		writes, err := server.Writes()
		require.NoError(t, err)
		assert.Empty(t, writes)
	}
}

func TestHandoverToHiveCountsSubnetsAsHiveDoes(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{Zones: []string{lab.ZoneA, lab.ZoneB}})
	a, b := w.cluster.Subnets[lab.ZoneA], w.cluster.Subnets[lab.ZoneB]
	for name, subnets := range map[string][]string{
		"worker": {a, b}, "lopsided": {a, a}, "typo": {a, "subnet-0badbadbad"}, "private": {a, a, b, b},
	} {
		p := w.cluster.Pool(name, 2)
		p.Spec.Platform.AWS.Zones, p.Spec.Platform.AWS.Subnets = w.cluster.Zones, subnets
		w.create(p)
	}
	page := w.exec(2, "handover", "--to", "hive").Stdout
	assert.Regexp(t, "-lopsided: HiveWouldRefuse: .* has 2 of the 2 subnets", page)
	assert.Regexp(t, "-typo: HiveWouldRefuse: .*subnet-0badbadbad", page)
	assert.Regexp(t, "-private: HiveWouldRefuse: .*not one private and one public", page)
	assert.NotContains(t, page, "-worker")
}
