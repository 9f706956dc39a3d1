package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"

	"poolkeeper.io/poolkeeper/test/lab"
)

// controller is the process that is measured.
type controller struct {
	*lab.Process

	// Both are empty when no profiles are taken.
	pprofURL, profilePrefix string
}

func launch(ctx context.Context, l *lab.Lab, profiles string, clusters int) (_ *controller, err error) {
	c, args := &controller{}, []string{"run"}
	if profiles != "" {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		if err := errors.Join(listener.Close(), os.MkdirAll(profiles, 0o755)); err != nil {
			return nil, err
		}
		address := listener.Addr().String()
		args = append(args, "--pprof-bind-address="+address)
		c.pprofURL, c.profilePrefix = "http://"+address+"/debug/pprof/", filepath.Join(profiles, fmt.Sprint(clusters, "-"))
	}
	if c.Process, err = l.Launch(ctx, lab.Command{Args: args}); err != nil {
		return nil, err
	}
	return c, c.AwaitReady(ctx)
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
		cpu: time.Duration(stat.CPUTime() * float64(time.Second)), memory: float64(status.VmRSS), peakMemory: float64(status.VmHWM),
	}, errors.Join(statErr, statusErr)
}

// counts is the process's account of itself.
type counts struct{ goroutines, passes, writes float64 }

func (c *controller) counts(ctx context.Context) (counts, error) {
	text, err := fetch(ctx, c.MetricsURL)
	if err != nil {
		return counts{}, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	// sum leaves out the series of reads, which never stop.
	sum := func(name string) (total float64) {
		if families[name] == nil {
			err = errors.Join(err, fmt.Errorf("the metric %s is missing", name))
		}
		for _, metric := range families[name].GetMetric() {
			value := metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
			for _, label := range metric.GetLabel() {
				if label.GetValue() == http.MethodGet {
					value = 0
				}
			}
			total += value
		}
		return total
	}
	found := counts{goroutines: sum("go_goroutines"), passes: sum("controller_runtime_reconcile_total"), writes: sum("rest_client_requests_total")}
	return found, err
}

// settle waits for a second in which the controller ends no pass and writes nothing.
func (c *controller) settle(ctx context.Context) error {
	for last := (counts{}); ; {
		now, err := c.counts(ctx)
		if err != nil || (now.passes == last.passes && now.writes == last.writes) {
			return err
		}
		if last = now; sleep(ctx, time.Second) != nil {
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
	data, err := fetch(ctx, c.pprofURL+path)
	if err != nil {
		return err
	}
	return os.WriteFile(c.profilePrefix+name+".pprof", []byte(data), 0o644)
}

func fetch(ctx context.Context, url string) (string, error) {
	status, body, err := lab.Get(ctx, url)
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("%s answers %d: %.200s", url, status, body)
	}
	return body, err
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
	return fmt.Sprintf("%s, %d cores, %.0f GiB", cpu, runtime.GOMAXPROCS(0), float64(*memory.MemTotalBytes)/(1<<30)), nil
}
