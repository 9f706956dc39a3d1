package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"

	"poolkeeper.io/poolkeeper/test/lab/internal/reaper"
)

// Process is a launched poolkeeper.
type Process struct {
	// ProbeURL is the base of /healthz and /readyz, and MetricsURL the whole address of the metrics.
	ProbeURL, MetricsURL string

	cmd     *exec.Cmd
	program reaper.Program
	exited  chan struct{}
}

func (p *Process) start() error {
	stdout, stdoutErr := os.Create(p.stdoutPath())
	stderr, stderrErr := os.Create(p.LogPath())
	defer stdout.Close()
	defer stderr.Close()
	if err := errors.Join(stdoutErr, stderrErr); err != nil {
		return err
	}
	p.cmd.Stdout, p.cmd.Stderr = stdout, stderr
	if err := p.cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = p.cmd.Wait() // Wait reports the exit code.
		p.program.Forget()
		close(p.exited)
	}()
	return nil
}

// PID is the process's ID.
func (p *Process) PID() int {
	return p.cmd.Process.Pid
}

// LogPath is the file that gets its standard error.
func (p *Process) LogPath() string {
	return string(p.program) + ".log"
}

// Log is its standard error so far.
func (p *Process) Log() string {
	return readLog(p.LogPath())
}

func (p *Process) stdoutPath() string {
	return string(p.program) + ".out"
}

// Stdout is its standard output so far.
func (p *Process) Stdout() string {
	return readLog(p.stdoutPath())
}

func (p *Process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait returns the exit code, which is -1 if a signal ended the process.
func (p *Process) Wait(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case <-p.exited:
		return p.cmd.ProcessState.ExitCode(), nil
	case <-ctx.Done():
		return 0, fmt.Errorf("poolkeeper is still running: %w", ctx.Err())
	}
}

// Terminate sends SIGTERM and returns the exit code.
func (p *Process) Terminate(ctx context.Context) (int, error) {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return 0, err
	}
	return p.Wait(ctx)
}

// Kill sends SIGKILL and waits for the end.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It fails only if the process has ended.
	<-p.exited
}

// AwaitURL waits until the log tells of a listener with that name, such as pprof-bind-address, and returns its URL.
// That is empty if the process ends without one.
func (p *Process) AwaitURL(ctx context.Context, name string) (url string, err error) {
	// The log is text or JSON.
	listening := regexp.MustCompile(`Listening.*[ "]` + regexp.QuoteMeta(name) + `(?:=|":")([\d.:]+)[\s"]`)
	err = Await(ctx, func(context.Context) error {
		exited, log := p.hasExited(), p.Log()
		if match := listening.FindStringSubmatch(log); match != nil {
			url = "http://" + match[1]
		} else if !exited {
			return fmt.Errorf("poolkeeper's log has no %s:\n%s", name, log)
		}
		return nil
	})
	return url, err
}

func (p *Process) findURLs(ctx context.Context, probes, metrics string) (err error) {
	if p.ProbeURL, err = p.AwaitURL(ctx, probes); err != nil {
		return err
	}
	base, err := p.AwaitURL(ctx, metrics)
	if base != "" {
		p.MetricsURL = base + "/metrics"
	}
	return err
}

// AwaitReady waits until /readyz passes. It gives up as soon as the process ends.
func (p *Process) AwaitReady(ctx context.Context) error {
	err := Await(ctx, func(ctx context.Context) error {
		status, body, err := Get(ctx, p.ProbeURL+"/readyz")
		if p.hasExited() || status == http.StatusOK {
			return nil
		}
		return errors.Join(err, fmt.Errorf("/readyz answers %d: %s", status, body))
	})
	if p.hasExited() {
		return fmt.Errorf("poolkeeper ended with %s:\n%s", p.cmd.ProcessState, p.Log())
	}
	return err
}

// Get fetches a probe or the metrics.
func Get(ctx context.Context, url string) (status int, body string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, "", err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	return reply.StatusCode, string(text), err
}

// killProcesses fails if one of them met a data race, which would otherwise be only a line in its log.
func (l *Lab) killProcesses() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var errs []error
	for _, p := range l.processes {
		p.Kill()
		if _, report, raced := strings.Cut(p.Log(), "WARNING: DATA RACE"); raced {
			errs = append(errs, fmt.Errorf("poolkeeper had a data race:%s", report))
		}
	}
	l.processes = nil
	return errors.Join(errs...)
}
