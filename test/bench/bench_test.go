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
	o, err := parseOptions([]string{"--clusters=3", "--secrets=10", "--drifts=5", "--idle=100ms", "--profiles=" + profiles})
	require.NoError(t, err)

	r, err := measure(t.Context(), o, o.sizes[0])
	require.NoError(t, err)

	assert.Positive(t, r.steadyMemory)
	assert.Positive(t, r.peakMemory)
	assert.Positive(t, r.goroutines)
	assert.NotContains(t, []time.Duration{r.coldStart, r.restart, r.repairP50, r.repairP99}, time.Duration(0))
	assert.Equal(t, 1+len(figures()), strings.Count(table([]result{r}), "\n"))
	for _, name := range []string{"cold-start-cpu", "idle-cpu", "restart-cpu", "heap", "goroutines"} {
		assert.FileExists(t, filepath.Join(profiles, "3-"+name+".pprof"))
	}
}

func TestMissedTargets(t *testing.T) {
	small := result{clusters: 100, coldStart: 2 * time.Second, restart: time.Second, peakMemory: 200 * mebibyte, steadyMemory: 50 * mebibyte}
	for want, spoil := range map[string]func(*result){
		"Peak resident memory: 1025 MiB with 1000 clusters is over 1024 MiB.":  func(r *result) { r.peakMemory = 1025 * mebibyte },
		"Idle CPU, of one core: 5.1% with 1000 clusters is over 5.0%.":         func(r *result) { r.idleCores = 0.051 },
		"99th percentile: 1001.0 ms with 1000 clusters is over 1000.0 ms.":     func(r *result) { r.repairP99 = 1001 * time.Millisecond },
		"Synced: 24.0 s with 1000 clusters, from 2.0 s with 100, grows faster": func(r *result) { r.coldStart = 24 * time.Second },
		"repaired: 12.0 s with 1000 clusters, from 1.0 s with 100, grows":      func(r *result) { r.restart = 12 * time.Second },
		"Steady resident memory: 501 MiB with 1000 clusters, from 50 MiB":      func(r *result) { r.steadyMemory = 501 * mebibyte },
	} {
		large := result{clusters: 1000, coldStart: 22 * time.Second, peakMemory: 1024 * mebibyte, repairP99: time.Second}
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
		"--clusters=0": "--clusters", "--clusters=10,3001": "3000", "--secrets=-1": "--secrets", "--drifts=0": "--drifts", "--idle=0s": "--idle", "100": `"100"`,
	} {
		_, err := parseOptions([]string{arg})
		assert.ErrorContains(t, err, want, arg)
	}
}
