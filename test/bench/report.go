package main

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
)

const mebibyte = 1 << 20

// The targets hold for fleets of up to targetClusters.
const (
	targetClusters     = 3500
	maxResident        = 1400 * mebibyte
	maxIdleCores       = 0.06
	maxColdStartCPU    = 100 * time.Second
	maxCallsPerCluster = 0.2
	maxEditWait        = 5 * time.Second
	maxRepairP99       = 50 * time.Millisecond
)

// result is what one fleet measured. Memory is resident, in bytes.
type result struct {
	clusters                 int
	coldStart, restart       time.Duration
	coldStartCPU, restartCPU time.Duration
	peakMemory               float64
	// steady is the idle fleet, and waiting the same while every pool has a change that waits for its turn.
	steady, waiting    resting
	waitingSpokeWrites int
	// waitingStatusWrites is for each pool.
	waitingStatusWrites  float64
	repairP50, repairP99 time.Duration
	coldStartCalls       int
	slowestEdit          time.Duration
}

// resting is a controller that has nothing to do.
type resting struct{ cores, memory, goroutines, passes float64 }

// figure is one row of the table.
type figure struct {
	name, format string
	of           func(result) float64
	// limit is zero for a figure without one, and for one of which there is to be none.
	limit float64
	none  bool
	// linear figures may grow no faster than the fleet.
	linear bool
	// atTargetOnly is for a limit that a smaller fleet is not held to.
	atTargetOnly bool
}

func figures() []figure {
	milliseconds := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	return []figure{
		{name: "Cold start, until every pool is Synced", format: "%.1f s", of: func(r result) float64 {
			return r.coldStart.Seconds()
		}},
		{name: "CPU for the cold start", format: "%.1f s", limit: maxColdStartCPU.Seconds(), linear: true,
			of: func(r result) float64 { return r.coldStartCPU.Seconds() }},
		{
			name: "EC2 calls in the cold start, for each cluster", format: "%.2f",
			limit: maxCallsPerCluster, atTargetOnly: true,
			of: func(r result) float64 { return float64(r.coldStartCalls) / float64(r.clusters) },
		},
		{name: "Restart, until every cluster is repaired", format: "%.1f s", of: func(r result) float64 {
			return r.restart.Seconds()
		}},
		{name: "CPU for the restart", format: "%.1f s", linear: true,
			of: func(r result) float64 { return r.restartCPU.Seconds() }},
		{name: "Slowest edit during the restart", format: "%.1f s", limit: maxEditWait.Seconds(),
			of: func(r result) float64 { return r.slowestEdit.Seconds() }},
		{name: "Peak resident memory", format: "%.0f MiB", limit: maxResident / mebibyte, linear: true,
			of: func(r result) float64 { return r.peakMemory / mebibyte }},
		{name: "Steady resident memory", format: "%.0f MiB", linear: true, of: func(r result) float64 {
			return r.steady.memory / mebibyte
		}},
		{name: "Goroutines", format: "%.0f", of: func(r result) float64 { return r.steady.goroutines }},
		{name: "Idle CPU, of one core", format: "%.1f%%", limit: maxIdleCores * 100, linear: true,
			of: func(r result) float64 { return r.steady.cores * 100 }},
		{name: "Passes while idle", format: "%.0f", of: func(r result) float64 { return r.steady.passes }},
		{name: "Drift repair with a tenth silent, median", format: "%.1f ms", of: func(r result) float64 {
			return milliseconds(r.repairP50)
		}},
		{name: "Drift repair with a tenth silent, 99th percentile", format: "%.1f ms",
			limit: milliseconds(maxRepairP99), of: func(r result) float64 { return milliseconds(r.repairP99) }},
		{name: "A change that waits: writes to spokes", format: "%.0f", none: true,
			of: func(r result) float64 { return float64(r.waitingSpokeWrites) }},
		{name: "A change that waits: status writes for each pool", format: "%.2f", limit: 1,
			of: func(r result) float64 { return r.waitingStatusWrites }},
		{name: "A change that waits: passes while idle", format: "%.0f", none: true,
			of: func(r result) float64 { return r.waiting.passes }},
		{name: "A change that waits: idle CPU, of one core", format: "%.1f%%", limit: maxIdleCores * 100,
			of: func(r result) float64 { return r.waiting.cores * 100 }},
	}
}

func (f figure) show(value float64) string { return fmt.Sprintf(f.format, value) }

func (f figure) target() string {
	var parts []string
	if f.limit > 0 || f.none {
		parts = append(parts, "at most "+f.show(f.limit))
	}
	if f.linear {
		parts = append(parts, "linear or better")
	}
	return strings.Join(parts, ", ")
}

func table(results []result) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	row := func(name, target string, cell func(result) string) {
		cells := []string{name}
		for _, r := range results {
			cells = append(cells, cell(r))
		}
		fmt.Fprintln(w, strings.Join(append(cells, target), "\t"))
	}
	row("Clusters", "Target", func(r result) string { return fmt.Sprint(r.clusters) })
	for _, f := range figures() {
		row(f.name, f.target(), func(r result) string { return f.show(f.of(r)) })
	}
	_ = w.Flush() // Writing to memory cannot fail.
	return text.String()
}

// missedTargets takes results in order of size, and compares the growth of each with the one before.
func missedTargets(results []result) []string {
	var misses []string
	for _, f := range figures() {
		for i, r := range results {
			found := fmt.Sprintf("%s: %s with %d clusters", f.name, f.show(f.of(r)), r.clusters)
			applies := r.clusters == targetClusters || (r.clusters < targetClusters && !f.atTargetOnly)
			if (f.limit > 0 || f.none) && applies && f.of(r) > f.limit {
				misses = append(misses, fmt.Sprintf("%s is over %s.", found, f.show(f.limit)))
			}
			smaller := results[max(i-1, 0)]
			if f.linear && smaller.clusters < r.clusters &&
				f.of(r)/float64(r.clusters) > f.of(smaller)/float64(smaller.clusters) {
				misses = append(misses, fmt.Sprintf("%s, from %s with %d, grows faster than the fleet.",
					found, f.show(f.of(smaller)), smaller.clusters))
			}
		}
	}
	return misses
}

// percentile returns the nearest rank of sorted times.
func percentile(sorted []time.Duration, percent int) time.Duration {
	return sorted[(len(sorted)*percent+99)/100-1]
}
