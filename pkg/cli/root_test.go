package cli_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/cli"
)

// invoke runs a command line, program first, with a kubeconfig that names no cluster.
func invoke(t *testing.T, stdin string, args ...string) (code int, stdout, stderr string) {
	t.Setenv("KUBECONFIG", os.DevNull)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	var out, errOut strings.Builder
	code = cli.Main(args, strings.NewReader(stdin), &out, &errOut)
	return code, out.String(), errOut.String()
}

func TestMisuseExitsTwoWithACause(t *testing.T) {
	for want, args := range map[string][]string{
		"must be text, json, yaml or markdown": {"plan", "-o", "wide"},
		"write NAME, or NAMESPACE/NAME":        {"status", "a/b/c"},
		"is not in --namespace":                {"wait", "-n", "a", "b/c"},
		"must be one of NotReady":              {"status", "--state", "Healthy,Helthy"},
		"must be an age":                       {"machines", "--older-than", "30"},
		"--changed-only needs -f":              {"plan", "--changed-only"},
		"--max-removed":                        {"plan", "--max-removed=-1"},
		"rollout has approve, pause":           {"rollout", "puase"},
		"select pools with -n, -A or -l":       {"rollout", "restart"},
		"accepts at most 1 arg":                {"status", "a", "b"},
		"the pool's name is empty":             {"plan", ""},
		"the hub: there is no kubeconfig":      {"status"},
		"absent.kubeconfig":                    {"status", "--kubeconfig", "absent.kubeconfig"},
		"elsewhere":                            {"plan", "--context", "elsewhere"},
		"unknown command":                      {"plna"},
	} {
		code, stdout, stderr := invoke(t, "", append([]string{"poolkeeper"}, args...)...)
		assert.Equal(t, 2, code, args)
		assert.Empty(t, stdout, args)
		assert.Contains(t, stderr, want)
	}
}

func TestErrorsAreSafeForATerminal(t *testing.T) {
	_, _, stderr := invoke(t, "", "poolkeeper", "plan", "-f", "a\x1b[2J\u202e.yaml")
	assert.Contains(t, stderr, "error: stat a [2J .yaml: no such file or directory\n")
}

func TestManyErrorsAreCounted(t *testing.T) {
	_, _, stderr := invoke(t, strings.Repeat("1\n---\n", 59), "poolkeeper", "plan", "-f", "-")
	assert.Equal(t, 50, strings.Count(stderr, "error: standard input, document "))
	assert.True(t, strings.HasSuffix(stderr, "... and 10 more\n"), stderr)
}

func TestAPluginSpeaksOfItsHost(t *testing.T) {
	for program, name := range map[string]string{
		"bin/poolkeeper": "poolkeeper", "bin/kubectl-poolkeeper": "kubectl poolkeeper",
		"oc-poolkeeper.exe": "oc poolkeeper",
	} {
		code, stdout, _ := invoke(t, "", program, "plan", "--help")
		assert.Zero(t, code)
		assert.Contains(t, stdout, "\n  "+name+" plan [POOL]")
		assert.Contains(t, stdout, "\n  "+name+" plan -A\n")
	}
}

func TestCompletionWithoutAHub(t *testing.T) {
	kubeconfig := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(kubeconfig, []byte(
		"contexts: [{name: hub-b, context: {}}, {name: hub-a, context: {}}, {name: other, context: {}}]"), 0o600))
	for want, args := range map[string][]string{
		"hub-a\nhub-b\n:4\n": {
			"poolkeeper", "__complete", "plan", "--kubeconfig", kubeconfig, "--context", "hub",
		},
		"text\njson\nyaml\nwide\n:4\n": {"kubectl_complete-poolkeeper", "status", "-o", ""},
		":4\n":                         {"poolkeeper", "__complete", "status", ""},
	} {
		_, stdout, _ := invoke(t, "", args...)
		assert.Equal(t, want, stdout)
	}
}

func TestVersionNamesTheBuildAndNeedsNoHub(t *testing.T) {
	code, stdout, stderr := invoke(t, "", "poolkeeper", "version")
	assert.Zero(t, code)
	assert.Empty(t, stderr)
	assert.Regexp(t, `^poolkeeper \S+ \(go1\..+, `+runtime.GOOS+"/"+runtime.GOARCH+`\)\n$`, stdout)
}
