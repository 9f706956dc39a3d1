// Package stored_test starts the binary on what earlier releases stored. The objects in testdata were written in the
// lab by the first release, and those in its folders by the second; only times and UIDs are variables.
// Never edit them to suit a change: users still have them.
package stored_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"poolkeeper.io/poolkeeper/test/lab"
)

var shared *lab.Lab

func TestMain(m *testing.M) { os.Exit(lab.RunTests(m, lab.Options{}, &shared)) }

// restorer holds the values of the fixtures' variables.
type restorer map[string]string

func newRestorer() restorer {
	return restorer{"TIME": time.Now().Add(-time.Minute).UTC().Format(time.RFC3339)}
}

// restore creates the objects of a fixture, with their status. Later fixtures can name their UIDs.
func (r restorer) restore(t *testing.T, on *lab.Server, fixture string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", fixture))
	require.NoError(t, err)
	for document := range strings.SplitSeq(os.Expand(string(text), func(name string) string { return r[name] }),
		"\n---\n") {
		object := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte(document), object))
		status := object.Object["status"]
		require.NoError(t, on.Client.Create(t.Context(), object))
		r["UID_OF_"+object.GetName()] = string(object.GetUID())
		if status != nil {
			object.Object["status"] = status
			require.NoError(t, on.Client.Status().Update(t.Context(), object))
		}
	}
}

func launch(t *testing.T, args ...string) *lab.Process {
	t.Helper()
	process, err := shared.Launch(t.Context(), lab.Command{Args: args})
	require.NoError(t, err)
	return process
}
