package layers_test

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "poolkeeper.io/poolkeeper/"

// layerOf ranks a package under pkg by its first directory. Packages of one layer may import each other.
func layerOf(path string) int {
	name, _, _ := strings.Cut(strings.TrimPrefix(path, "pkg/"), "/")
	return slices.IndexFunc([][]string{
		{"util", "version"},
		{"apis"},
		{"problem"},
		{"annotations"},
		{"gate"},
		{"model"},
		{"lookup"},
		{"provider"},
		{"providers"},
		{"capacity", "health"},
		{"rollout", "stages"},
		{"plan"},
		{"status"},
		{"hub", "spoke"},
		{"apply"},
		{"reconcile"},
		{"operator", "settings"},
		{"controllers"},
		{"cli", "reporter", "handback"},
	}, func(layer []string) bool { return slices.Contains(layer, name) })
}

func TestImportsRunDown(t *testing.T) {
	t.Chdir("../..")
	assert.NoDirExists(t, "internal")
	require.NoError(t, filepath.WalkDir("pkg", func(from string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		assert.NotEqual(t, "internal", entry.Name(), from)
		found, _ := build.ImportDir(from, 0) // A directory without Go files imports nothing.
		assert.True(t, len(found.GoFiles) == 0 || layerOf(from) >= 0, "%s is in no layer", from)
		for _, path := range found.Imports {
			if to, ours := strings.CutPrefix(path, module); ours {
				assert.True(t, strings.HasPrefix(to, "pkg/") && layerOf(to) <= layerOf(from), "%s imports %s", from, to)
			}
		}
		return nil
	}))
}
