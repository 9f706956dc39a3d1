package poolfile_test

import (
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/cli/poolfile"
)

// watchMemory samples what the process holds of the system's memory, until stop is called.
func watchMemory() (stop func() (peakMiB float64)) {
	debug.FreeOSMemory()
	done, peak := make(chan struct{}), make(chan uint64)
	go func() {
		samples := []metrics.Sample{
			{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
		}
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

// BenchmarkWorstInput reads, checks and applies folders of the costliest shapes.
// Each must stay within 512 MiB and 10 s.
func BenchmarkWorstInput(b *testing.B) {
	const full, fullYAML = 16<<20 - 1000, 8<<20 - 1000
	// fill repeats a text for as long as a YAML document may be.
	fill := func(text string) string { return strings.Repeat(text, fullYAML/len(text)) }
	pool := edited("prod-worker", "poolNUM")
	exported := pool + "status:\n  conditions:\n" + strings.Repeat("  - lastProbeTime: \"2026-01-01T00:00:00Z\"\n"+
		"    message: The MachineSets are in step\n    reason: Synced\n    status: \"True\"\n    type: Synced\n", 10)
	wide := pool + "      zones: [" + strings.Repeat("a,", 4900) + "]\n"
	document := func(entry string, times int) string { return "a: [" + strings.Repeat(entry, times) + "]\n---\n" }
	for _, c := range []struct {
		name   string
		text   func() string
		copies int
	}{
		{"exported YAML List", func() string {
			return "items:\n" + numbered(asItem(exported, ""), 2000) + "kind: List"
		}, 1},
		{"exported JSON List", func() string { return "[" + numbered(asJSON(b, exported)+",", 9000) + "{}]" }, 1},
		{"most pools", func() string { return numbered(pool+"---\n", 30_000) }, 1},
		{"widest pools", func() string { return numbered(wide+"---\n", 200) }, 1},
		{"widest JSON pools", func() string { return numbered(asJSON(b, wide), 400) }, 1},
		{"largest pool", func() string {
			return strings.Replace(asJSON(b, pool), "m6i.xlarge", strings.Repeat("<", full), 1)
		}, 1},
		{"most faults", func() string {
			return numbered(pool+"  taints: ["+strings.Repeat("1,", 4900)+"]\n---\n", 150)
		}, 1},
		{"flow list", func() string { return document("a,", full/2) }, 4},
		{"widest maps", func() string { return strings.Repeat(document(`"a":1,`, 149_000), 3) }, 1},
		{"deep maps", func() string {
			return strings.Repeat(document(strings.Repeat("{? ", 900)+strings.Repeat("}", 900)+",", 166), 3)
		}, 1},
		{"nested keys", func() string {
			return strings.Repeat(strings.Repeat("- "+strings.Repeat("? ", 99)+"a\n", 2990)+"---\n", 3)
		}, 1},
		{"many keys", func() string { return numbered("kNUM: 1\n", 299_000) }, 7},
		{"long keys", func() string { return numbered("kNUM: "+strings.Repeat("a", 17)+"\n", 299_000) }, 2},
		{"tiny items", func() string { return "a:\n" + strings.Repeat("- a:\n", 149_000) }, 7},
		{"tiny documents", func() string { return strings.Repeat("a: b\n---\n", 50_000) }, 3},
		{"aliases", func() string {
			return "b: &b [" + strings.Repeat(`"":,`, 1000) +
				"]\nc: [" + strings.Repeat("*b,", 170) + "]\n" + document(`"a":1,`, 147_000)
		}, 7},
		{"alias bombs", aliasBomb, 200},
		{"escaped strings", func() string { return "a: x" + fill("<") }, 2},
		{"escaped strings and keys", func() string {
			return numbered("kNUM: "+strings.Repeat("<", 17)+"\n", 299_000)
		}, 2},
		{"escaped strings and maps", func() string {
			return "b: x" + strings.Repeat("<", 7<<20) + "\n" + document("{? {? }},", 59_000)
		}, 2},
		{"comments", func() string { return "a:\n  b: c\n" + strings.Repeat("#\n\n", 299_000) }, 7},
		{"empty lines", func() string { return fill("\n") }, 2},
		{"unclosed quote", func() string { return "a: '" + fill("b ") }, 2},
		{"tiny JSON items", func() string { return "[" + strings.Repeat("1,", 1_990_000) + "1]" }, 1},
		{"many JSON keys", func() string { return "{" + numbered(`"NUM":1,`, 990_000) + `"a":1}` }, 1},
		{"nested Lists", func() string {
			return strings.Repeat(`{"kind":"List","items":[`, 4000) + `"` + fill("a") + `"` + strings.Repeat("]}", 4000)
		}, 1},
		{"many files", func() string { return worker }, 20_000},
	} {
		b.Run(c.name, func(b *testing.B) {
			paths, schema := folder(b, c.text(), c.copies), hubSchema(b)
			stop := watchMemory()
			var applied []poolfile.Applied
			for b.Loop() {
				input, _ := poolfile.Read(paths, false, nil)
				applied = nil
				for _, m := range input.Pools {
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
