package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"time"

	"github.com/prometheus/procfs"

	"poolkeeper.io/poolkeeper/pkg/util/backoff"
	"poolkeeper.io/poolkeeper/test/lab"
)

// controller is the process that is measured.
type controller struct {
	*lab.Process

	// Both are empty when no profiles are taken.
	pprofURL, profilePrefix string
}

func launch(ctx context.Context, l *lab.Lab, profiles string, clusters int) (_ *controller, err error) {
	const pprofFlag = "pprof-bind-address"
	c, args := &controller{}, []string{"run"}
	if profiles != "" {
		args = append(args, "--"+pprofFlag+"=127.0.0.1:0")
	}
	if c.Process, err = l.Launch(ctx, lab.Command{Args: args}); err != nil {
		return nil, err
	}
	if profiles != "" {
		c.profilePrefix = filepath.Join(profiles, fmt.Sprint(clusters, "-"))
		c.pprofURL, err = c.AwaitURL(ctx, pprofFlag)
		err = errors.Join(err, os.MkdirAll(profiles, 0o755))
	}
	return c, errors.Join(err, c.AwaitReady(ctx))
}

// logTail is for the end of an error. There may be no controller yet.
func (c *controller) logTail() string {
	if c == nil {
		return ""
	}
	text := c.Log()
	return "\npoolkeeper's log ends:\n" + text[max(0, len(text)-2000):]
}

// usage is the kernel's account of the process. Memory is resident, in bytes.
type usage struct {
	cpu                time.Duration
	memory, peakMemory float64
}

func (c *controller) usage() (usage, error) {
	process, err := procfs.NewProc(c.PID())
	if err != nil {
		return usage{}, err
	}
	stat, statErr := process.Stat()
	status, statusErr := process.NewStatus()
	return usage{
		cpu: time.Duration(stat.CPUTime() * float64(time.Second)), memory: float64(status.VmRSS),
		peakMemory: float64(status.VmHWM),
	}, errors.Join(statErr, statusErr)
}

// counts is the process's account of itself.
type counts struct{ goroutines, passes, writes float64 }

func (c *controller) counts(ctx context.Context) (counts, error) {
	metrics, err := c.Metrics(ctx)
	sum := func(family string, labels ...string) float64 {
		total, sumErr := metrics.Sum(family, labels...)
		err = cmp.Or(err, sumErr)
		return total
	}
	const requests = "rest_client_requests_total"
	found := counts{
		goroutines: sum("go_goroutines"), passes: sum("controller_runtime_reconcile_total"),
		writes: sum(requests) - sum(requests, "method=GET"),
	}
	return found, err
}

// settle waits for a second in which the controller ends no pass and writes nothing.
func (c *controller) settle(ctx context.Context) error {
	for last := (counts{}); ; {
		now, err := c.counts(ctx)
		if err != nil || (now.passes == last.passes && now.writes == last.writes) {
			return err
		}
		if last = now; backoff.Sleep(ctx, time.Second) != nil {
			return fmt.Errorf("the controller does not come to rest: %w", ctx.Err())
		}
	}
}

func (c *controller) profileCPU(ctx context.Context, name string, length time.Duration) error {
	return c.profile(ctx, name+"-cpu", fmt.Sprint("profile?seconds=", max(1, int(length.Seconds()))))
}

func (c *controller) profile(ctx context.Context, name, path string) error {
	if c.pprofURL == "" {
		return nil
	}
	status, body, err := lab.Get(ctx, c.pprofURL+"/debug/pprof/"+path)
	if err != nil {
		return err
	}
	if status != http.StatusOK {
		return fmt.Errorf("the profile %s is refused with %d: %.200s", name, status, body)
	}
	return os.WriteFile(c.profilePrefix+name+".pprof", []byte(body), 0o644)
}

// hardware describes the machine.
func hardware() (string, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return "", fmt.Errorf("measuring needs Linux's /proc: %w", err)
	}
	memory, memoryErr := proc.Meminfo()
	cpus, cpuErr := os.ReadFile("/proc/cpuinfo")
	if err := errors.Join(memoryErr, cpuErr); err != nil {
		return "", err
	}
	cpu := runtime.GOARCH
	if match := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(cpus); match != nil {
		cpu = string(match[1])
	}
	return fmt.Sprintf("%s, %d cores, %.0f GiB",
		cpu, runtime.GOMAXPROCS(0), float64(*memory.MemTotalBytes)/(1<<30)), nil
}
