package lab

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

const (
	// anyPort leaves the choice to the process: a port that the lab chose could be taken before it is bound.
	anyPort = "127.0.0.1:0"

	probeFlag       = "health-probe-bind-address"
	metricsFlag     = "metrics-bind-address"
	reporterAddress = "METRICS_BIND_ADDRESS="
)

// Command is one run of poolkeeper.
type Command struct {
	// Args start with the subcommand. The lab has run, gate and report listen on loopback, and reads the ports
	// from their logs, so the command line must not set a log level above info.
	Args []string
	// Kubeconfig becomes KUBECONFIG. It defaults to the spoke's OperatorKubeconfig for gate and report, else the hub's.
	Kubeconfig string
	// Env holds NAME=value pairs, which win over the lab's.
	Env []string
	// Dir is the working directory. It defaults to the checkout's root.
	Dir string
	// Binary is the poolkeeper to run. It defaults to the lab's.
	Binary string
}

// Result is what a finished Command left.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Binary returns POOLKEEPER_BIN, or else builds cmd/poolkeeper once, with the race detector if this program has it.
func (l *Lab) Binary(ctx context.Context) (string, error) {
	if given := os.Getenv("POOLKEEPER_BIN"); given != "" {
		return exec.LookPath(l.checkout.path(given))
	}
	l.building.Lock()
	defer l.building.Unlock()
	if l.binary != "" {
		return l.binary, nil
	}
	binary := filepath.Join(l.reaper.Dir, "poolkeeper")
	args := []string{"build", "-ldflags=-w", "-o", binary}
	if info, ok := debug.ReadBuildInfo(); ok &&
		slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if _, err := l.checkout.run(ctx, "go", append(args, "./cmd/poolkeeper")...); err != nil {
		return "", err
	}
	l.binary = binary
	return binary, nil
}

// Exec runs a command to its end. An exit code is no error.
func (l *Lab) Exec(ctx context.Context, command Command) (Result, error) {
	p, err := l.Launch(ctx, command)
	if err != nil {
		return Result{}, err
	}
	code, err := p.Wait(ctx)
	return Result{Stdout: p.Stdout(), Stderr: p.Log(), ExitCode: code}, err
}

// Launch starts a command and waits until it listens or ends, but not until it is ready.
// It runs until it ends or is ended, or until Reset or Close.
func (l *Lab) Launch(ctx context.Context, command Command) (*Process, error) {
	var err error
	if command.Binary == "" {
		if command.Binary, err = l.Binary(ctx); err != nil {
			return nil, err
		}
	}
	program, err := l.reaper.Guard(command.Binary)
	if err != nil {
		return nil, err
	}
	p := &Process{program: program, exited: make(chan struct{})}
	args, subcommand := command.Args, ""
	if len(args) > 0 {
		subcommand = args[0]
	}
	if subcommand == "run" || subcommand == "gate" {
		args = slices.Concat(args[:1],
			[]string{"--" + probeFlag + "=" + anyPort, "--" + metricsFlag + "=" + anyPort}, args[1:])
	}
	// The process outlives the context on purpose, and a Ctrl-C is for the lab's owner to pass on.
	p.cmd = exec.CommandContext(context.WithoutCancel(ctx), string(program), args...)
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.cmd.Dir = cmp.Or(command.Dir, l.checkout.root)
	p.cmd.Env = slices.Concat(
		slices.DeleteFunc(os.Environ(), leadsOutside),
		l.AWS.Environment(),
		[]string{
			l.collectorPace(),
			"KUBECONFIG=" + cmp.Or(command.Kubeconfig, l.defaultKubeconfig(subcommand)), reporterAddress + anyPort,
		},
		command.Env,
	)
	if err := p.start(); err != nil {
		return nil, err
	}
	l.mu.Lock()
	l.processes = append(l.processes, p)
	l.mu.Unlock()

	ownAddress := slices.ContainsFunc(command.Env,
		func(variable string) bool { return strings.HasPrefix(variable, reporterAddress) })
	switch {
	case subcommand == "run" || subcommand == "gate":
		err = p.findURLs(ctx, probeFlag, metricsFlag)
	case subcommand == "report" && !ownAddress:
		err = p.findURLs(ctx, "address", "address")
	}
	return p, err
}

// leadsOutside reports whether an inherited variable could point a process at a real account, cluster or Hive.
func leadsOutside(variable string) bool {
	return strings.HasPrefix(variable, fakeaws.VariablePrefix) || strings.HasPrefix(variable, "KUBERNETES_") ||
		strings.HasPrefix(variable, "HIVE_")
}

func (l *Lab) defaultKubeconfig(subcommand string) string {
	onSpoke := subcommand == "gate" || subcommand == "report"
	switch {
	case l.Spoke != nil && (onSpoke || l.Hub == nil):
		return l.Spoke.OperatorKubeconfig
	case l.Hub != nil:
		return l.Hub.OperatorKubeconfig
	default:
		return os.DevNull // An empty value would mean the user's own.
	}
}

// collectorPace leaves a benchmark's poolkeeper its own. A test's has a small heap, and would mostly be collecting it.
func (l *Lab) collectorPace() string {
	if l.options.AllCores {
		return "GOGC="
	}
	return "GOGC=200"
}
