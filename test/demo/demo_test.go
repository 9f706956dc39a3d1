package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/test/lab"
)

// confineFiles gives the lab a temporary directory that needs quoting, and checks that it is left empty.
func confineFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "it's $HOME")
	require.NoError(t, os.Mkdir(dir, 0o700))
	t.Setenv("KUBECACHEDIR", t.TempDir())
	t.Setenv("GOTMPDIR", t.TempDir())
	t.Setenv("TMPDIR", dir)
	t.Cleanup(func() {
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, left, "temporary files")
	})
}

func TestStoryIsTrueAndFitsTheScreen(t *testing.T) {
	confineFiles(t)
	var out strings.Builder
	err := run(t.Context(), options{}, screen{out: &out, progress: io.Discard})
	require.NoError(t, err, out.String())

	assert.NoError(t, mustMention(out.String(),
		"tag:Name=", "$ poolkeeper plan -f", subnetLabel, "NodesJoining", "Rebalancing", "0, 3, 3", "MachineStuck",
		"SubnetMismatch", "$ poolkeeper status", "$ poolkeeper rollout status", "old template", "rollout approve",
		"The disk key"))
	lines := strings.Split(out.String(), "\n")
	assert.LessOrEqual(t, len(lines), 60)
	for _, line := range lines {
		assert.LessOrEqual(t, len([]rune(line)), width, line)
	}
}

func TestStoryFailsWhenPoolkeeperDoesNothing(t *testing.T) {
	confineFiles(t)
	t.Setenv("POOLKEEPER_BIN", "/usr/bin/true")
	var out strings.Builder
	err := run(t.Context(), options{}, screen{out: &out, progress: io.Discard})
	assert.ErrorContains(t, err, "running poolkeeper plan: it exited 0, not 1")
	assert.NotContains(t, out.String(), "$ poolkeeper plan")
}

// visitor is a second terminal, beside one in which the lab stays.
type visitor struct {
	setup, suggestions []string
}

func visit(t *testing.T, o options) (v visitor) {
	confineFiles(t)
	ctx, interrupt := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		defer out.Close()
		ended <- run(ctx, o, screen{out: out, progress: io.Discard})
	}()
	t.Cleanup(func() {
		interrupt()
		assert.NoError(t, <-ended)
	})

	block := &v.setup
	for lines := bufio.NewScanner(printed); lines.Scan() && !strings.HasPrefix(lines.Text(), "Ctrl-C"); {
		if command, indented := strings.CutPrefix(lines.Text(), margin); indented {
			*block = append(*block, command)
		} else if len(v.setup) > 0 {
			block = &v.suggestions
		}
	}
	require.NotEmpty(t, v.suggestions)
	return v
}

func (v visitor) shell(ctx context.Context, command string) *exec.Cmd {
	return exec.CommandContext(ctx, "sh", "-ec", strings.Join(v.setup, "\n")+"\nexec "+command)
}

func (v visitor) awaitSixNodes(t *testing.T) {
	require.NoError(t, lab.Await(t.Context(), func(ctx context.Context) error {
		out, _ := v.shell(ctx, "kubectl get machinepools -A -o yaml").CombinedOutput()
		return mustMention(string(out), nodesReady(nodesAtLast).mentions...)
	}))
}

func TestLabsSuggestionsWork(t *testing.T) {
	v := visit(t, options{stay: true})
	env := v.shell(t.Context(), "env")
	env.Env = []string{"PATH=" + os.Getenv("PATH"), "AWS_PROFILE=inherited", "AWS_ENDPOINT_URL_EC2=inherited"}
	variables, err := env.Output()
	require.NoError(t, err)
	assert.NotContains(t, string(variables), "=inherited")

	for _, command := range v.suggestions {
		out, err := v.shell(t.Context(), command).CombinedOutput()
		require.NoError(t, err, "%s\n%s", command, out)
		assert.NotEmpty(t, out, command)
	}
	v.awaitSixNodes(t)
}

func TestLabTellsOfFaultsAndMistypedKeys(t *testing.T) {
	assert.Equal(t, "Faults: none.", describeFaults(nil))
	assert.Equal(t,
		`Faults: never-join: "a,b"; no-capcity is none of no-capacity, failing-types, never-join, blocked-drains.`,
		describeFaults(map[string]string{"never-join": "a,b", "no-capcity": "a"}))
}

func TestLabWithoutAControllerTakesOnesOwn(t *testing.T) {
	v := visit(t, options{stay: true, noController: true})
	out, err := v.shell(t.Context(),
		`kubectl patch machinepool -n demo demo-worker --type merge -p '{"spec":{"replicas":6}}' -o yaml`).
		CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.NotContains(t, string(out), "conditions:")

	own := v.shell(t.Context(), v.suggestions[slices.IndexFunc(v.suggestions, func(s string) bool {
		return strings.HasPrefix(s, "poolkeeper run")
	})])
	require.NoError(t, own.Start())
	t.Cleanup(func() { _ = own.Wait() }) // The end of the test's context has killed it.
	v.awaitSixNodes(t)
}
