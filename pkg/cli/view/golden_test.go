package view_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
)

var update = flag.Bool("update", false, "write the golden files in testdata")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), got, "if the change is meant, run the test with -update")
}

func goldenDocuments[T any](t *testing.T, name string, document T) {
	t.Helper()
	for extension, encode := range map[string]func(T) (string, error){
		".json": terminal.JSON[T], ".yaml": terminal.YAML[T],
	} {
		text, err := encode(document)
		require.NoError(t, err)
		golden(t, name+extension, text)
	}
}

func printed(screen terminal.Screen, layOut func(*terminal.Page)) string {
	page := terminal.Page{Screen: screen}
	layOut(&page)
	return page.String()
}
