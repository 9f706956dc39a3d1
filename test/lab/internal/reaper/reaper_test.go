package reaper_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/test/lab/internal/reaper"
)

const ownerVariable = "REAPER_TEST_OWNER"

// own starts a guarded child that prints the reaper's directory and keeps standard output open.
func own(t *testing.T) {
	r, err := reaper.Start()
	require.NoError(t, err)
	program, err := r.Guard("/bin/sh")
	require.NoError(t, err)
	child := exec.Command(string(program), "-c", fmt.Sprintf("echo %q; exec sleep 600", r.Dir))
	child.Stdout = os.Stdout
	require.NoError(t, child.Run())
	require.NoError(t, r.Close())
}

func TestNothingOutlivesAKilledOwner(t *testing.T) {
	if os.Getenv(ownerVariable) != "" {
		own(t)
		return
	}
	owner := exec.Command(os.Args[0], "-test.run="+t.Name())
	owner.Env = append(os.Environ(), ownerVariable+"=1")
	pipe, stdout, err := os.Pipe()
	require.NoError(t, err)
	defer pipe.Close()
	// A child that is not killed ends the pipe too, but only after its ten minutes.
	require.NoError(t, pipe.SetReadDeadline(time.Now().Add(time.Minute)))
	owner.Stdout = stdout
	require.NoError(t, owner.Start())
	require.NoError(t, stdout.Close())
	output := bufio.NewReader(pipe)
	dir, err := output.ReadString('\n')
	require.NoError(t, err)
	dir = strings.TrimSpace(dir)
	require.DirExists(t, dir)

	require.NoError(t, owner.Process.Kill())

	_, err = io.ReadAll(output)
	require.NoError(t, err, "the pipe ends once the child, its last writer, is dead")
	require.ErrorContains(t, owner.Wait(), "killed")
	require.Eventually(t, func() bool {
		_, err := os.Stat(dir)
		return os.IsNotExist(err)
	}, time.Minute, 10*time.Millisecond)
}
