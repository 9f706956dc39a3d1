package poolfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/cli/internal/poolfile"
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
	const wide = "document 1: more than the limit of 150000 fields and list items in one YAML document"
	const together = ".yaml: more than the limit of "
	const tiny = `{"apiVersion":"hive.openshift.io/v1","kind":"MachinePool"}`
	for name, c := range map[string]struct {
		text   string
		copies int
		want   string
	}{
		"a flow list":        {"a: [" + strings.Repeat("a,", 8_000_000) + "]", 1, wide},
		"many keys":          {numbered("kNUM:\n", 150_001), 1, wide},
		"other line breaks":  {strings.Repeat("-\u0085", 150_001), 1, wide},
		"wide by aliases":    {"a: &a [" + strings.Repeat("a,", 1000) + "]\nb: [" + strings.Repeat("*a,", 200) + "]", 1, wide},
		"one wide item":      {"kind: List\nitems:\n- [" + strings.Repeat("a,", 150_001) + "]", 1, wide},
		"one string":         {"a: " + strings.Repeat("a", 8<<20), 1, "more than the limit of 8388608 bytes of keys and values"},
		"a wide pool":        {worker + "      zones: [" + strings.Repeat("a,", 5000) + "]", 1, "the pool has more than the limit of 5000 fields"},
		"Lists in Lists":     {strings.Repeat("{kind: List, items: [", 4) + strings.Repeat("]}", 4), 1, "Lists are nested deeper than the limit of 3"},
		"empty documents":    {strings.Repeat("#\n---\n", 50_001), 1, "more than the limit of 50000 documents"},
		"entries together":   {`{"a": [` + strings.Repeat("1,", 800_000) + "1]}", 2, together + "1200000 fields and list items in all files together"},
		"YAML together":      {"a: \"" + strings.Repeat(",", 140_000) + "\"", 7, together + "900000 YAML fields and list items"},
		"YAML text together": {"# " + strings.Repeat("a", 15<<20), 2, together + "900000 YAML fields and list items (or 32 bytes for each)"},
		"documents together": {strings.Repeat("{}", 30_000), 2, together + "50000 documents"},
		"pools together":     {strings.Repeat(tiny, 11_000), 2, together + "20000 pools"},
		"aliases together":   {"a: &a " + strings.Repeat("a", 1<<20) + "\nb: [*a, *a, *a, *a, *a, *a]", 3, "2.yaml: aliases add more than the limit of 16777216 bytes"},
		"lines together":     {strings.Repeat("\n", 3_000_001), 1, together + "3000000 lines"},
		"bytes together":     {strings.Repeat("\x00", 14<<20), 5, together + "67108864 bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			manifests, err := poolfile.Read(folder(t, c.text, c.copies), false, nil)
			assert.ErrorContains(t, err, c.want)
			assert.Empty(t, manifests)
		})
	}
}

func TestALargeListIsReadItemByItem(t *testing.T) {
	t.Parallel()
	// The commas make the List count as too large for one parse, and keep the test quick.
	pool := annotated("", "a: '"+strings.Repeat(",", 1000)+"', b: 'x\n      - y'")
	pool = strings.Replace(pool, "prod-worker", "poolNUM", 1)
	items := func(indent string) string { return numbered(asItem(pool, indent)+"\n# next\n", 200) }
	for name, text := range map[string]string{
		"as kubectl prints it": "apiVersion: v1\nitems:\n" + items("") + "kind: List\nmetadata:\n  resourceVersion: \"\"\n",
		"indented, with CRLF":  strings.ReplaceAll("---\nkind: List\nitems: # all\n\n"+items("  "), "\n", "\r\n"),
		"items first":          "items:\n" + items("") + "kind: List",
	} {
		t.Run(name, func(t *testing.T) {
			manifests, err := read(text)
			require.NoError(t, err)
			require.Len(t, manifests, 200)
			for i, m := range manifests {
				assert.Equal(t, fmt.Sprintf("pool%d in items[%[1]d]", i), m.Key.Name+" in "+m.Origin.Item)
			}
			applied, err := hubSchema(t).Apply(manifests[199], nil)
			require.NoError(t, err)
			assert.Equal(t, "x - y", applied.Pool.Annotations["b"])
		})
	}

	list := "kind: List\nitems:\n- &first {}\n" + items("")
	for last, want := range map[string]string{
		"- a: b: c\n":                      fmt.Sprintf("document 1: line %d: mapping values", strings.Count(list, "\n")+1),
		asItem(worker+"  name: again", ""): "document 1: items[201].spec.name: given twice",
		"- *first\n":                       "its items cannot share anchors",
		"kind: Other\n":                    "kind: given twice",
		"items: []\n":                      "items: given twice",
		"prose\n":                          "not a part of the List",
	} {
		_, err := read(list + last)
		assert.ErrorContains(t, err, want)
	}
}
