package poolfile_test

import (
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/cli/internal/poolfile"
)

// watchMemory samples what the process holds of the system's memory, until stop is called.
func watchMemory() (stop func() (peakMiB float64)) {
	debug.FreeOSMemory()
	done, peak := make(chan struct{}), make(chan uint64)
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for most := uint64(0); ; {
			metrics.Read(samples)
			most = max(most, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case <-done:
				peak <- most
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	return func() float64 {
		close(done)
		return float64(<-peak) / (1 << 20)
	}
}

// BenchmarkWorstInput reads, checks and applies folders of the costliest shapes. Each must stay within 512 MiB and 10 s.
func BenchmarkWorstInput(b *testing.B) {
	const full = 16<<20 - 1000
	// fill repeats a text for as long as a file may be.
	fill := func(text string) string { return numbered(text, full/(len(text)+3*strings.Count(text, "NUM"))) }
	pool := edited("prod-worker", "poolNUM")
	exported := pool + "status:\n  conditions:\n" + strings.Repeat("  - lastProbeTime: \"2026-01-01T00:00:00Z\"\n"+
		"    message: The MachineSets are in step\n    reason: Synced\n    status: \"True\"\n    type: Synced\n", 10)
	document := func(entry string, times int) string { return "a: [" + strings.Repeat(entry, times) + "]\n---\n" }
	for _, c := range []struct {
		name   string
		text   func() string
		copies int
	}{
		{"exported YAML List", func() string { return "items:\n" + fill(asItem(exported, "")) + "kind: List\n" }, 1},
		{"exported JSON List", func() string { return `{"kind":"List","items":[` + fill(asJSON(b, exported)+",") + "{}]}" }, 1},
		{"most pools", func() string { return numbered(pool+"---\n", 20_000) }, 1},
		{"widest pools", func() string { return numbered(pool+"      zones: ["+strings.Repeat("a,", 4900)+"]\n---\n", 180) }, 1},
		{"widest JSON pools", func() string { return numbered(asJSON(b, pool+"      zones: ["+strings.Repeat("a,", 4900)+"]\n"), 240) }, 1},
		{"largest pools", func() string {
			return fill(strings.Replace(asJSON(b, pool), "m6i.xlarge", strings.Repeat("<", 3<<20-1000), 1))
		}, 4},
		{"most faults", func() string { return fill(pool + "  taints: [" + strings.Repeat("{},", 4900) + "]\n---\n")[:2<<20] }, 1},
		{"flow list", func() string { return document("a,", full/2) }, 4},
		{"widest maps", func() string { return fill(document(`"a":1,`, 149_000)) }, 1},
		{"deep maps", func() string { return fill(document(strings.Repeat(`{"a":`, 90)+strings.Repeat("}", 90)+",", 1600)) }, 1},
		{"many keys", func() string { return strings.Repeat(numbered("kNUM: 1\n", 149_000)+"---\n", 9) }, 2},
		{"tiny items", func() string { return "kind: List\nitems:\n" + strings.Repeat("- a:\n", 440_000) }, 1},
		{"tiny documents", func() string { return strings.Repeat("a: b\n---\n", 50_000) }, 3},
		{"aliases", func() string { return fill("b: &b [" + strings.Repeat(`"a":1,`, 1000) + "]\n" + document("*b,", 70)) }, 1},
		{"alias bombs", aliasBomb, 200},
		{"escaped strings", func() string { return fill("a: x" + strings.Repeat("<", 8<<20-1000) + "\n---\n") }, 4},
		{"comments", func() string { return "a:\n  b: c\n" + strings.Repeat("#\n\n", 1_490_000) }, 2},
		{"empty lines", func() string { return strings.Repeat("\n", 3_000_000) }, 2},
		{"tiny JSON items", func() string { return `{"kind":"List","items":[` + strings.Repeat("{},", 1_190_000) + "{}]}" }, 2},
		{"a mixture", func() string {
			return numbered(pool+"---\n", 5000) + strings.Repeat(numbered("kNUM: "+strings.Repeat("a", 23)+"\n", 60_000)+"---\n", 2)
		}, 4},
		{"long keys", func() string {
			return strings.Repeat(numbered("kNUM: "+strings.Repeat("a", 22)+"\n", 112_000)+"---\n", 4) + pool
		}, 2},
		{"many files", func() string { return worker }, 20_000},
	} {
		b.Run(c.name, func(b *testing.B) {
			paths, schema := folder(b, c.text(), c.copies), hubSchema(b)
			stop := watchMemory()
			var applied []poolfile.Applied
			for b.Loop() {
				manifests, _ := poolfile.Read(paths, false, nil)
				applied = nil
				for _, m := range manifests {
					if schema.Check(m) != nil {
						break
					}
					each, err := schema.Apply(m, nil)
					if err != nil {
						break
					}
					applied = append(applied, each)
				}
			}
			peak := stop()
			assert.LessOrEqual(b, peak, 512.0)
			assert.LessOrEqual(b, b.Elapsed()/time.Duration(b.N), 10*time.Second)
			b.ReportMetric(peak, "peak-MiB")
			b.ReportMetric(float64(len(applied)), "pools")
		})
	}
}
