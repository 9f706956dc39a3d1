// Command bench measures `poolkeeper run`, at its defaults, on fleets of simulated clusters with a real hub.
// It prints a table, and exits 1 if a target is missed and 2 if it could not measure. It needs Linux's /proc.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/pflag"
)

// maxClusters keeps the spokes' sockets, four for each, within common limits on open files and ports.
const maxClusters = 4500

type options struct {
	sizes           []int
	secrets, drifts int
	idle            time.Duration
	profiles        string
}

func parseOptions(args []string) (options, error) {
	var o options
	flags := pflag.NewFlagSet("bench", pflag.ContinueOnError)
	flags.IntSliceVar(&o.sizes, "clusters", []int{targetClusters / 10, targetClusters}, "the sizes of fleet to measure")
	flags.IntVar(&o.secrets, "secrets", 10_000, "how many unrelated Secrets the hub holds")
	flags.IntVar(&o.drifts, "drifts", 300, "how many drifts to time, at most one for each MachineSet that answers")
	flags.DurationVar(&o.idle, "idle", 2*time.Minute,
		"how long to measure the idle controller; Go collects garbage at least every 2m")
	flags.StringVar(&o.profiles, "profiles", "",
		"`directory` for CPU, heap and goroutine profiles; none are taken unless set")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	slices.Sort(o.sizes)
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case len(o.sizes) == 0 || o.sizes[0] < 1 || slices.Max(o.sizes) > maxClusters:
		return o, fmt.Errorf("--clusters takes sizes from 1 to %d", maxClusters)
	case o.secrets < 0:
		return o, errors.New("--secrets cannot be negative")
	case o.drifts < 1 || o.idle <= 0:
		return o, errors.New("--drifts and --idle must be positive")
	}
	return o, nil
}

func main() {
	log.SetFlags(log.Ltime)
	// The spokes are gigabytes of this process's heap, which Go's default would double.
	debug.SetGCPercent(25)
	switch missed, err := run(); {
	case errors.Is(err, pflag.ErrHelp):
	case err != nil:
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	case missed:
		os.Exit(1)
	}
}

func run() (missed bool, err error) {
	o, err := parseOptions(os.Args[1:])
	if err != nil {
		return false, err
	}
	machine, err := hardware()
	if err != nil {
		return false, err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	var results []result
	for _, size := range o.sizes {
		r, err := measure(ctx, o, size)
		if err != nil {
			return false, fmt.Errorf("with %d clusters: %w", size, err)
		}
		results = append(results, r)
	}
	fmt.Printf("\n%s, shared with the hub and the spokes\n\n%s\n", machine, table(results))
	misses := missedTargets(results)
	for _, miss := range misses {
		fmt.Println("Missed:", miss)
	}
	if o.sizes[0] > targetClusters {
		fmt.Printf("The limits are for up to %d clusters, and were not checked.\n", targetClusters)
	} else if len(misses) == 0 {
		fmt.Println("Every target is met.")
	}
	return len(misses) > 0, nil
}
