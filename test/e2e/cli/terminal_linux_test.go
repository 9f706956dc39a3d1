package cli_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"poolkeeper.io/poolkeeper/test/lab"
)

// onTerminal returns what a command shows on a pseudo-terminal.
func (w world) onTerminal(env []string, args ...string) string {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(w.t, err)
	defer screen.Close()
	require.NoError(w.t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	require.NoError(w.t, err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(w.t, err)

	binary, err := w.Binary(w.t.Context())
	require.NoError(w.t, err)
	cmd := exec.CommandContext(w.t.Context(), binary, args...)
	cmd.Env = slices.Concat(w.AWS.Environment(), env, []string{"KUBECONFIG=" + w.Hub.OperatorKubeconfig})
	cmd.Stdout, cmd.Stderr = tty, tty
	require.NoError(w.t, cmd.Start())
	require.NoError(w.t, tty.Close())
	shown, _ := io.ReadAll(screen) // It ends with an error once the command has closed its side.
	_ = cmd.Wait()                 // Other tests cover exit codes.
	return string(shown)
}

func TestColourAndProgressAreForTerminals(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{Zones: []string{lab.ZoneA}})
	w.create(w.cluster.Pool("worker", 2))
	const colour = "\x1b\\[[0-9;]+m"

	shown := w.onTerminal([]string{"TERM=xterm"}, "plan", "-A")
	assert.Regexp(t, colour, shown)
	assert.Contains(t, shown, "Planning clusters: 0 of 1")

	shown = w.onTerminal([]string{"TERM=xterm", "NO_COLOR=1"}, "plan", "-A")
	assert.NotRegexp(t, colour, shown)
	assert.Contains(t, shown, "replicas: 1 -> 2")

	assert.Regexp(t, "^[^\x1b]+$", w.onTerminal([]string{"TERM=dumb"}, "plan", "-A"))
	piped := w.exec(1, "plan", "-A")
	assert.NotContains(t, piped.Stdout, "\x1b")
	assert.Empty(t, piped.Stderr)
}
