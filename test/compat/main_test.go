// Package compat_test fails if anything that the release offers to programs and scripts is gone.
// It compares the checkout with baselines in testdata, so it needs no git history.
// CONTRIBUTING.md says how to renew them.
package compat_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "make this checkout the baseline")

// assertNoneGone compares one line for each thing that is offered now with a baseline. New lines are welcome.
func assertNoneGone(t *testing.T, baseline string, offered []string) {
	t.Helper()
	path := filepath.Join("testdata", baseline)
	if *update {
		lines := slices.Compact(slices.Sorted(slices.Values(offered)))
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644))
	}
	released, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NotEmpty(t, released)
	for line := range strings.Lines(string(released)) {
		if line = strings.TrimSpace(line); !slices.Contains(offered, line) {
			t.Errorf("released, but gone or changed: %s", line)
		}
	}
}
