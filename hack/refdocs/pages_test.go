package main

import (
	"go/constant"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const checkout = "../.."

func TestTheFieldsHaveTheirPathsTypesAndLimits(t *testing.T) {
	page, err := fieldsPage(checkout)
	require.NoError(t, err)
	for _, want := range []string{
		"\n### spec.platform.nutanix\n", "| `rootVolume.size` | integer, required | In GiB. |",
		"| `spec.stages[].clusterSelector` | label selector |", "One of `Automatic`, `Manual`.", "At most 20 entries.",
	} {
		assert.Contains(t, page, want)
	}
	assert.NotContains(t, page, "matchExpressions")
}

func TestTheOutputHasEmbeddedAndOptionalFieldsWithTheirComments(t *testing.T) {
	page, err := jsonPage(checkout)
	require.NoError(t, err)
	for _, want := range []string{
		"| `pools[].namespace` | string |", "| `pools[].source` | string, optional | `source` is ",
		"| `stages[].done` | number | `done` ", "One of `Changes`, `LabelsOnly`, `Problems`.",
	} {
		assert.Contains(t, page, want)
	}
	assert.NotContains(t, page, "+optional")
}

// Reasons, annotations and metrics need a person's words, so their pages are checked and not generated.
func TestTheManualNamesEachReasonAnnotationAndMetric(t *testing.T) {
	loaded, err := load(checkout, pkg+"...")
	require.NoError(t, err)
	read := func(names ...string) (text string) {
		for _, name := range names {
			page, err := os.ReadFile(filepath.Join(checkout, "docs", name))
			require.NoError(t, err)
			text += string(page)
		}
		return text
	}
	reasons, annotations := read("troubleshooting.md", "moving-from-hive.md"), read("reference.md", "node-gates.md")
	metrics := read("operations.md", "node-gates.md")
	metric := regexp.MustCompile(`^(?:poolkeeper|node_readiness)_(\w*[a-z])$`)
	annotation := regexp.MustCompile(`^(?:\w+\.)?poolkeeper\.io/(.+)$`)
	for _, p := range loaded {
		for _, typed := range p.TypesInfo.Types {
			if typed.Value == nil || typed.Value.Kind() != constant.String {
				continue
			}
			value := constant.StringVal(typed.Value)
			if name := metric.FindStringSubmatch(value); name != nil {
				assert.True(t, strings.Contains(metrics, name[1]+"`"), "metric %s", value)
			}
			if name := annotation.FindStringSubmatch(value); name != nil && p.Name == "annotations" {
				assert.True(t, strings.Contains(annotations, name[1]), "annotation %s", value)
			}
			if isReason(typed.Type) && value != "" {
				assert.True(t, strings.Contains(reasons, "`"+value+"`"), "reason %s", value)
			}
		}
	}
}

func isReason(t types.Type) bool {
	return t.String() == pkg+"problem.Reason" || t.String() == pkg+"stages.Phase"
}
