package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"poolkeeper.io/poolkeeper/pkg/util/backoff"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

// trial is the measurement of one fleet. Its steps run in order, and each fills in a part of the result.
type trial struct {
	options
	result

	fleet      *fleet
	controller *controller
}

func measure(ctx context.Context, o options, size int) (r result, err error) {
	log.Printf("%d clusters: setting up", size)
	l, err := lab.Start(ctx, lab.Options{NoSpoke: true, AllCores: true})
	if err != nil {
		return r, err
	}
	t := &trial{options: o, result: result{clusters: size}, fleet: &fleet{lab: l}}
	defer func() { err = errors.Join(err, l.Close(), t.fleet.close()) }()
	if err := t.fleet.populate(ctx, size, o.secrets); err != nil {
		return r, fmt.Errorf("setting up: %w", err)
	}
	if err := l.Hub.Client.Create(ctx, stagedPolicy(t.fleet.clusters[0], o.settle())); err != nil {
		return r, fmt.Errorf("creating the policy: %w", err)
	}

	group, ctx := errgroup.WithContext(ctx)
	ctx, stop := context.WithCancel(ctx)
	group.Go(func() error { return t.fleet.beat(ctx) })
	group.Go(func() error {
		defer stop()
		return t.run(ctx)
	})
	err = group.Wait()
	return t.result, err
}

func (t *trial) run(ctx context.Context) error {
	for _, step := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"cold start", t.measureColdStart},
		{"idle", t.measureIdle},
		{"drift", t.measureDrift},
		{"restart", t.measureRestart},
		{"a change that waits", t.measureWaitingChange},
	} {
		log.Printf("%d clusters: %s", t.clusters, step.name)
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("%s: %w%s", step.name, err, t.controller.logTail())
		}
		used, err := t.controller.usage()
		if err != nil {
			return err
		}
		log.Printf("%d clusters: the process has peaked at %.0f MiB", t.clusters, used.peakMemory/mebibyte)
		t.peakMemory = max(t.peakMemory, used.peakMemory)
	}
	return nil
}

// patience is generous: it only ends a run that is stuck.
func (t *trial) patience() time.Duration {
	return 5*time.Minute + time.Duration(t.clusters)*time.Second/2
}

// timeStart launches the controller, and returns the time and the CPU that it takes until await returns.
// It then lets the controller finish what is left, such as events.
func (t *trial) timeStart(
	ctx context.Context, name string, await func(context.Context) error,
) (took, cpu time.Duration, err error) {
	// A profile's length has to be chosen beforehand.
	profileLength := time.Second + time.Duration(t.clusters)*20*time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, t.patience())
	defer cancel()
	// Finding or building the binary is no part of a start.
	if _, err := t.fleet.lab.Binary(ctx); err != nil {
		return 0, 0, err
	}

	began := time.Now()
	if t.controller, err = launch(ctx, t.fleet.lab, t.profiles, t.clusters); err != nil {
		return 0, 0, err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return t.controller.profileCPU(groupCtx, name, profileLength) })
	group.Go(func() error {
		err := await(groupCtx)
		took = time.Since(began)
		used, usageErr := t.controller.usage()
		cpu = used.cpu
		return errors.Join(err, usageErr)
	})
	if err := group.Wait(); err != nil {
		return 0, 0, err
	}
	return took, cpu, t.controller.settle(ctx)
}

func (t *trial) measureColdStart(ctx context.Context) (err error) {
	t.coldStart, t.coldStartCPU, err = t.timeStart(ctx, "cold-start", t.fleet.awaitSynced)
	t.coldStartCalls = t.fleet.lab.AWS.Count()
	return err
}

// rest watches the controller for a time in which only Nodes report their status.
func (t *trial) rest(ctx context.Context, length time.Duration) (resting, error) {
	// The metrics are read outside the window, as that costs CPU.
	countsBefore, countsErr := t.controller.counts(ctx)
	before, usageErr := t.controller.usage()
	began := time.Now()
	if err := errors.Join(countsErr, usageErr, backoff.Sleep(ctx, length)); err != nil {
		return resting{}, err
	}
	after, usageErr := t.controller.usage()
	cores := float64(after.cpu-before.cpu) / float64(time.Since(began))
	counts, countsErr := t.controller.counts(ctx)
	return resting{
		cores: cores, memory: after.memory, goroutines: counts.goroutines, passes: counts.passes - countsBefore.passes,
	}, errors.Join(usageErr, countsErr)
}

func (t *trial) measureIdle(ctx context.Context) (err error) {
	t.steady, err = t.rest(ctx, t.idle)
	return errors.Join(err, t.controller.profileCPU(ctx, "idle", t.idle/4),
		t.controller.profile(ctx, "heap", "heap?gc=1"), t.controller.profile(ctx, "goroutines", "goroutine"))
}

// measureDrift silences every tenth spoke, and spreads the drifts over the time in which the controller finds that out.
// It touches no set twice, because repairs of the same field back off.
func (t *trial) measureDrift(ctx context.Context) error {
	// The spokes are in this process, and would all stand still for its collections.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var answering []*cluster
	for i, c := range t.fleet.clusters {
		if i%10 != 9 {
			answering = append(answering, c)
			continue
		}
		c.server.SetFault(fakespoke.Fault{Hang: true})
		defer c.server.SetFault(fakespoke.Fault{})
	}
	times := make([]time.Duration, min(t.drifts, len(answering)*setsPerCluster))
	for i := range times {
		d, err := answering[i%len(answering)].drift(i / len(answering))
		if err != nil {
			return err
		}
		if times[i], err = d.awaitRepair(ctx); err != nil {
			return err
		}
		if times[i] > maxRepairP99/2 {
			log.Printf("%d clusters: a repair took %s", t.clusters, times[i].Round(time.Millisecond))
		}
		if err := backoff.Sleep(ctx, time.Until(d.at.Add(t.idle/2/time.Duration(len(times))))); err != nil {
			return err
		}
	}
	slices.Sort(times)
	t.repairP50, t.repairP99 = percentile(times, 50), percentile(times, 99)
	return nil
}

// measureRestart makes every cluster drift while the controller is down. A restart changes no status,
// so the repairs are what shows that it is back at work.
func (t *trial) measureRestart(ctx context.Context) (err error) {
	t.controller.Kill()
	drifts := make([]drift, t.clusters)
	for i, c := range t.fleet.clusters {
		if drifts[i], err = c.drift(setsPerCluster - 1); err != nil {
			return err
		}
	}
	t.restart, t.restartCPU, err = t.timeStart(ctx, "restart", func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		repaired := make(chan struct{})
		group.Go(func() error { return t.editUntil(ctx, repaired) })
		group.Go(func() error {
			defer close(repaired)
			for _, d := range drifts {
				if _, err := d.awaitRepair(ctx); err != nil {
					return err
				}
			}
			return nil
		})
		return group.Wait()
	})
	return err
}

// editUntil edits one pool after another from the moment that the controller is ready, and keeps the longest wait.
// It starts with the last cluster, which the controller would come to last.
func (t *trial) editUntil(ctx context.Context, end <-chan struct{}) error {
	for _, c := range slices.Backward(t.fleet.clusters) {
		took, err := c.grow(ctx, t.fleet.lab.Hub.Client)
		if err != nil {
			return err
		}
		log.Printf("%d clusters: an edit took %s", t.clusters, took.Round(time.Millisecond))
		t.slowestEdit = max(t.slowestEdit, took)
		select {
		case <-end:
			return nil
		case <-time.After(3 * time.Second):
		}
	}
	return nil
}
