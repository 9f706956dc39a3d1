package pooltest

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// Check tests a property on the same cases in every run, unless -rapid.seed or -rapid.checks asks for others.
// It sets flags, so the test must not be parallel.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"}
	flag.Visit(func(given *flag.Flag) { delete(defaults, given.Name) })
	for name, value := range defaults {
		require.NoError(t, flag.Set(name, value))
	}
	rapid.Check(t, property)
}

// OneIn draws a bool that is seldom true, and shrinks to false.
func OneIn(t *rapid.T, n int, label string) bool { return rapid.IntRange(1, n).Draw(t, label) == n }
