package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/test/lab"
)

func TestOversizedAndFaultyFilesAreRefused(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{Zones: []string{lab.ZoneA}})

	wide := w.file(w.manifest(w.cluster.Pool("gpu", 1)) + "x: [" + strings.Repeat("a,", 1_000_000) + "]\n")
	assert.Contains(t, w.exec(2, "plan", "-f", wide).
		Stderr, wide+", document 1: more than the limit of 300000 separators")

	// An unknown field is found before the hub is asked, and a value out of range after it.
	for fault, want := range map[string]string{
		"replcas: 1": "did you mean replicas?", "replicas: -1": "greater than or equal to 0",
	} {
		var pools strings.Builder
		for i := range 300 {
			pools.WriteString(
				strings.Replace(w.manifest(w.cluster.Pool(fmt.Sprint("p", i), 1)), "replicas: 1", fault, 1) + "---\n")
		}
		stderr := w.exec(2, "plan", "-f", w.file(pools.String())).Stderr
		assert.Contains(t, stderr, want)
		assert.Contains(t, stderr, "... and 50 more")
	}
}
