package poolfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/cli/poolfile"
)

// numbered repeats a text, with a number in place of each NUM.
func numbered(text string, times int) string {
	var all strings.Builder
	for i := range times {
		all.WriteString(strings.ReplaceAll(text, "NUM", fmt.Sprint(i)))
	}
	return all.String()
}

// asItem makes a document an item of a list in block style.
func asItem(text, indent string) string {
	return indent + "- " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  "+indent) + "\n"
}

// folder holds the same file several times.
func folder(t testing.TB, text string, copies int) []string {
	dir := t.TempDir()
	for i := range copies {
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".yaml")), []byte(text), 0o600))
	}
	return []string{dir}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	t.Parallel()
	const wide = "document 1: more than the limit of 300000 separators or 8 MiB in one YAML document"
	const together = ".yaml: more than the limit of "
	for name, c := range map[string]struct {
		text   string
		copies int
		want   string
	}{
		"a flow list":       {"a: [" + strings.Repeat("a,", 300_000) + "]", 1, wide},
		"many keys":         {numbered("kNUM:\n", 300_001), 1, wide},
		"other line breaks": {strings.Repeat("-\u0085", 300_001), 1, wide},
		"one string":        {"a: " + strings.Repeat("a", 8<<20), 1, wide},
		"a wide pool": {
			worker + "      zones: [" + strings.Repeat("a,", 5000) + "]", 1, "the limit of 5000 separators",
		},
		"Lists in Lists": {
			strings.Repeat(`{"kind": "List", "items": [`, 4000) + strings.Repeat("]}", 4000), 1,
			together + "16777216 bytes",
		},
		"empty documents":     {strings.Repeat("#\n---\n", 50_001), 1, together + "50000 documents"},
		"items":               {"[" + strings.Repeat("{},", 50_000) + "{}]", 1, together + "50000 documents"},
		"documents together":  {strings.Repeat("{}", 30_000), 2, together + "50000 documents"},
		"separators together": {`{"a": "` + strings.Repeat(",", 1_000_000) + `"}`, 2, together + "2000000 separators"},
		"aliases together": {
			"a: &a " + strings.Repeat("a", 400<<10) + "\nb: *a", 3, "2.yaml, document 1: its YAML aliases",
		},
		"bytes together": {strings.Repeat("\x00", 9<<20), 2, together + "16777216 bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			manifests, err := poolfile.Read(folder(t, c.text, c.copies), false, nil)
			assert.ErrorContains(t, err, c.want)
			assert.Empty(t, manifests)
		})
	}
}

func TestAFleetOfTenThousandPoolsIsRead(t *testing.T) {
	t.Parallel()
	const fleet = 10_000
	pool := edited("prod-worker", "prod-poolNUM") + "      zones: [a, b, c]\n"
	for name, text := range map[string]string{
		"documents": numbered(pool+"---\n", fleet),
		"YAML List": "apiVersion: v1\nitems:\n" + numbered(asItem(pool, ""), fleet) + "kind: List\n",
		"JSON List": `{"kind": "List", "items": [` + numbered(asJSON(t, pool)+",", fleet) + "null]}",
	} {
		manifests, err := read(text)
		require.NoError(t, err, name)
		require.Len(t, manifests, fleet, name)
		assert.Equal(t, "prod-pool9999", manifests[fleet-1].Key.Name, name)
	}
}
