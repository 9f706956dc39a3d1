package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/test/lab"
)

// TestMain gives the labs a temporary directory that needs quoting, and checks that they leave it empty.
func TestMain(m *testing.M) {
	root, err := os.MkdirTemp("", "demo")
	if err != nil {
		log.Fatal(err)
	}
	labs := filepath.Join(root, "it's $HOME")
	err = errors.Join(os.Mkdir(labs, 0o700),
		os.Setenv("TMPDIR", labs), os.Setenv("GOTMPDIR", root), os.Setenv("KUBECACHEDIR", root))
	if err == nil {
		m.Run()
		err = os.Remove(labs) // Only an empty directory goes.
	}
	if err := errors.Join(err, os.RemoveAll(root)); err != nil {
		log.Fatal(err)
	}
}

func TestStoryIsTrueAndFitsTheScreen(t *testing.T) {
	t.Parallel()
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
	checkPicture(t, out.String())
}

func TestStoryFailsWhenPoolkeeperDoesNothing(t *testing.T) {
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

// TestTheLabDoesWhatItsPagesAndSuggestionsSay has one lab, which each part takes as the last has left it.
func TestTheLabDoesWhatItsPagesAndSuggestionsSay(t *testing.T) {
	t.Parallel()
	o := options{stay: true, pace: pace{stage: time.Second}}
	if *slowly {
		o.pace = personsPace()
	}
	v := visit(t, o)
	require.True(t, t.Run("environment", v.inheritsNoAccount), "the rest could reach a real account")
	for _, page := range []string{"README.md", "docs/try-it.md", "docs/tasks.md"} {
		require.True(t, t.Run(path.Base(page), func(t *testing.T) { v.follow(t, page) }))
	}
	t.Run("suggestions", v.takesSuggestions)
}

func (v visitor) inheritsNoAccount(t *testing.T) {
	env := v.shell(t.Context(), "env")
	env.Env = []string{"PATH=" + os.Getenv("PATH"), "AWS_PROFILE=inherited", "AWS_ENDPOINT_URL_EC2=inherited"}
	variables, err := env.Output()
	require.NoError(t, err)
	assert.NotContains(t, string(variables), "=inherited")
}

func (v visitor) takesSuggestions(t *testing.T) {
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
	t.Parallel()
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
