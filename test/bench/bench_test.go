package main

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASmallFleetYieldsEveryFigureAndProfile(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("measuring needs /proc")
	}
	profiles := t.TempDir()
	o, err := parseOptions(
		[]string{"--clusters=3", "--secrets=10", "--drifts=5", "--idle=100ms", "--profiles=" + profiles})
	require.NoError(t, err)

	r, err := measure(t.Context(), o, o.sizes[0])
	require.NoError(t, err)

	assert.Positive(t, r.steady.memory)
	assert.Positive(t, r.peakMemory)
	assert.Positive(t, r.steady.goroutines)
	assert.Zero(t, r.waitingSpokeWrites)
	assert.GreaterOrEqual(t, r.waitingStatusWrites, 1.0)
	assert.Positive(t, r.coldStartCalls)
	assert.NotContains(t, []time.Duration{r.coldStart, r.restart, r.slowestEdit, r.repairP50, r.repairP99},
		time.Duration(0))
	assert.Equal(t, 1+len(figures()), strings.Count(table([]result{r}), "\n"))
	for _, name := range []string{"cold-start-cpu", "idle-cpu", "restart-cpu", "heap", "goroutines"} {
		assert.FileExists(t, filepath.Join(profiles, "3-"+name+".pprof"))
	}
}

func TestMissedTargets(t *testing.T) {
	small := result{
		clusters: 350, coldStartCPU: 2 * time.Second, restartCPU: time.Second, peakMemory: 300 * mebibyte,
		steady: resting{memory: 50 * mebibyte, cores: 0.02}, coldStartCalls: 350,
	}
	for want, spoil := range map[string]func(*result){
		"Peak resident memory: 1401 MiB with 3500 clusters is over 1400 MiB.": func(r *result) {
			r.peakMemory = 1401 * mebibyte
		},
		"Idle CPU, of one core: 6.1% with 3500 clusters is over 6.0%.": func(r *result) {
			r.steady.cores = 0.061
		},
		"99th percentile: 51.0 ms with 3500 clusters is over 50.0 ms.": func(r *result) {
			r.repairP99 = 51 * time.Millisecond
		},
		"for each cluster: 0.21 with 3500 clusters is over 0.20.": func(r *result) {
			r.coldStartCalls = 735
		},
		"during the restart: 5.1 s with 3500 clusters is over 5.0 s.": func(r *result) {
			r.slowestEdit = 5100 * time.Millisecond
		},
		"cold start: 20.1 s with 3500 clusters, from 2.0 s with 350, grows": func(r *result) {
			r.coldStartCPU = 20100 * time.Millisecond
		},
		"restart: 10.1 s with 3500 clusters, from 1.0 s with 350, grows": func(r *result) {
			r.restartCPU = 10100 * time.Millisecond
		},
		"writes to spokes: 1 with 3500 clusters is over 0.": func(r *result) { r.waitingSpokeWrites = 1 },
		"Steady resident memory: 501 MiB with 3500 clusters, from 50 MiB": func(r *result) {
			r.steady.memory = 501 * mebibyte
		},
	} {
		large := result{clusters: 3500, coldStartCPU: 19 * time.Second, peakMemory: 1400 * mebibyte,
			repairP99: 50 * time.Millisecond, coldStartCalls: 700}
		require.Empty(t, missedTargets([]result{small, large}))
		spoil(&large)
		misses := missedTargets([]result{small, large})
		require.Len(t, misses, 1, want)
		assert.Contains(t, misses[0], want)
	}
}

func TestPercentileIsTheNearestRank(t *testing.T) {
	var times []time.Duration
	for i := range time.Duration(300) {
		times = append(times, i+1)
	}
	assert.EqualValues(t, 150, percentile(times, 50))
	assert.EqualValues(t, 297, percentile(times, 99))
	assert.EqualValues(t, 1, percentile(times[:1], 99))
}

func TestBadOptionsAreNamed(t *testing.T) {
	for arg, want := range map[string]string{
		"--clusters=0": "--clusters", "--clusters=10,4501": "4500", "--secrets=-1": "--secrets",
		"--drifts=0": "--drifts", "--idle=0s": "--idle", "100": `"100"`,
	} {
		_, err := parseOptions([]string{arg})
		assert.ErrorContains(t, err, want, arg)
	}
}
