// Package reaper makes sure that a lab's processes and files go when the program that started them does,
// even if it panics or is killed.
//
// A parent-death signal would do that only on Linux, and envtest has no way to ask for one. So a small
// shell process waits on a pipe that closes with this program, then kills what is left.
package reaper

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
)

// The rename comes first, so that a launcher which has yet to record its process can no longer start it.
const watcherScript = `
read -r _
mv "$1/live" "$1/dead"
for file in "$1"/dead/*.pid; do kill -9 "$(cat "$file")"; done
rm -rf "$1" || { sleep 1; rm -rf "$1"; }
`

const launcherScript = `#!/bin/sh
echo $$ >"$0.pid" && set -a && . "$0.env" && exec "$0.bin" "$@"
`

// Reaper owns a temporary directory and the programs started through Guard.
type Reaper struct {
	// Dir is removed at the end.
	Dir string

	watcher  *exec.Cmd
	lifeline io.Closer
	guarded  atomic.Int64
}

// Start makes the directory and starts watching.
func Start() (*Reaper, error) {
	dir, err := os.MkdirTemp("", "poolkeeper-lab-")
	if err != nil {
		return nil, err
	}
	r := &Reaper{Dir: dir, watcher: exec.Command("sh", "-c", watcherScript, "reaper", dir)}
	// In a group of its own, the watcher outlives a Ctrl-C.
	r.watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := r.start(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return r, nil
}

func (r *Reaper) start() (err error) {
	if err := os.Mkdir(filepath.Join(r.Dir, "live"), 0o700); err != nil {
		return err
	}
	// A child forked while the script is open for writing would make it "text file busy".
	syscall.ForkLock.RLock()
	err = os.WriteFile(r.launcher(), []byte(launcherScript), 0o700)
	syscall.ForkLock.RUnlock()
	if err != nil {
		return err
	}
	if r.lifeline, err = r.watcher.StdinPipe(); err != nil {
		return err
	}
	return r.watcher.Start()
}

func (r *Reaper) launcher() string {
	return filepath.Join(r.Dir, "launcher")
}

// Close kills the guarded programs that still run, and removes Dir.
func (r *Reaper) Close() error {
	return errors.Join(r.lifeline.Close(), r.watcher.Wait())
}

// Program is a path to run in place of a binary, one process at a time.
type Program string

// Guard returns a stand-in for the binary, whose process the reaper will know. The path must be absolute.
// The process also gets env, NAME=value pairs as the shell reads them.
func (r *Reaper) Guard(binary string, env ...string) (Program, error) {
	path := filepath.Join(r.Dir, "live", fmt.Sprintf("%s-%d", filepath.Base(binary), r.guarded.Add(1)))
	return Program(path), errors.Join(os.Symlink(r.launcher(), path), os.Symlink(binary, path+".bin"),
		os.WriteFile(path+".env", []byte(strings.Join(env, " ")), 0o600))
}

// Signal signals the program's process. It does nothing if none is running.
func (p Program) Signal(signal syscall.Signal) error {
	text, err := os.ReadFile(string(p) + ".pid")
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return err
	}
	if err := syscall.Kill(pid, signal); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

// Forget is for when the process has ended, as its ID may then pass to another.
func (p Program) Forget() {
	_ = os.Remove(string(p) + ".pid") // There is none if it never started.
}
