package operator

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"

	"poolkeeper.io/poolkeeper/pkg/settings"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
	"poolkeeper.io/poolkeeper/pkg/util/kubeclient"
	"poolkeeper.io/poolkeeper/pkg/version"
)

// process is one run of an operator, from its start to SIGTERM.
type process struct {
	Operator
	flags     *commonFlags
	cluster   *cluster
	metrics   *metrics
	readiness *readiness
}

// run returns nil when ctx ends, at whatever stage, and an error only for what waiting cannot cure.
func run(ctx context.Context, o Operator, flags *commonFlags, logs io.Writer) error {
	ctx = flags.log.into(ctx, logs)
	cluster, err := newCluster(o.Name, flags.kubeconfig)
	if err != nil {
		return err
	}
	metrics := newMetrics()
	readiness := newReadiness(metrics.awaiting, flags.loader.Pending())
	p := &process{Operator: o, flags: flags, cluster: cluster, metrics: metrics, readiness: readiness}

	stopServing, err := p.serve(ctx)
	if err != nil {
		return err
	}
	defer stopServing()

	logger(ctx).Info("Starting", "name", o.Name, "version", version.String())
	limitMemory(ctx, o.GCPercent)
	if err = p.awaitSettings(ctx); err == nil {
		ctx = flags.log.into(ctx, logs)
		kubeclient.RouteLogs(logr.FromContextOrDiscard(ctx), logs)
		err = p.operate(ctx)
	}
	if ctx.Err() != nil {
		logger(ctx).Info("Stopped", "cause", context.Cause(ctx))
		return nil
	}
	return err
}

// awaitSettings looks at the cluster too while it waits, so that /readyz names all that is missing at once.
func (p *process) awaitSettings(ctx context.Context) error {
	for {
		awaited, err := p.flags.loader.Load(ctx)
		if err != nil || len(awaited) == 0 {
			return err
		}
		p.readiness.await(ctx, append(awaited, p.cluster.awaited(ctx, p.Resources, p.Preconditions)...))
		if err := backoff.Sleep(ctx, p.flags.pollInterval); err != nil {
			return err
		}
	}
}

// operate alternates between waiting for the cluster and working in it.
func (p *process) operate(ctx context.Context) error {
	options, err := p.Configure()
	if err != nil {
		return err
	}
	options.LeaseName = cmp.Or(options.LeaseName, p.Name)
	lease, err := newLease(p.flags.election, p.cluster, options.LeaseName)
	if err != nil {
		return err
	}
	rivals := newRivals(p.flags.election, p.cluster, p.Name, options)
	p.Preconditions = append(slices.Clip(p.Preconditions), rivals.precondition())

	for {
		awaited := p.cluster.awaited(ctx, p.Resources, p.Preconditions)
		onlyCRDs := !slices.ContainsFunc(awaited, func(a settings.Awaited) bool { return a.What != awaitedCRD })
		if len(awaited) == 0 {
			p.readiness.ready(ctx)
			if awaited, err = p.electAndWork(ctx, lease); err != nil {
				return err
			}
		} else if onlyCRDs && p.WithoutCRDs != nil {
			p.workWithoutCRDs(ctx)
		}
		p.readiness.await(ctx, awaited)
		if err := backoff.Sleep(ctx, p.flags.pollInterval); err != nil {
			return err
		}
	}
}

// workWithoutCRDs is cut short in time for the preconditions to be looked at again.
func (p *process) workWithoutCRDs(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if err := p.WithoutCRDs(ctx, p.cluster.config); err != nil && ctx.Err() == nil {
		logger(ctx).Warn("Could not clean up after a CRD that has gone", "err", err)
	}
}

// electAndWork waits for the lease, if there is one, and works until it must stop. It returns what to wait for next.
func (p *process) electAndWork(ctx context.Context, lease *lease) ([]settings.Awaited, error) {
	guarded, end := context.WithCancel(ctx)
	broken := make(chan []settings.Awaited, 1)
	go func() {
		defer end()
		broken <- p.watchPreconditions(guarded)
	}()

	var err error
	if lease == nil {
		err = p.work(guarded)
	} else {
		err = lease.hold(guarded, p.work)
	}
	end()
	obstacles := <-broken

	switch {
	case errors.Is(err, errStillWorking):
		return nil, err
	case len(obstacles) > 0:
		return obstacles, nil
	case err == nil:
		return nil, nil
	case meta.IsNoMatchError(err): // A new CRD is served a moment before all of discovery lists it.
		return []settings.Awaited{{What: awaitedCRD, Detail: err.Error()}}, nil
	}
	// The failure is the cluster's, not ours, if the API server or a CRD went away in the meantime.
	if awaited := p.cluster.awaited(ctx, p.Resources, nil); len(awaited) > 0 {
		return awaited, nil
	}
	return nil, err
}

// watchPreconditions returns when a precondition breaks or a CRD goes, or with nothing when the manager is outdated
// or ctx ends.
func (p *process) watchPreconditions(ctx context.Context) []settings.Awaited {
	for backoff.Sleep(ctx, p.flags.pollInterval) == nil {
		if obstacles := p.cluster.broken(ctx, p.Resources, p.Preconditions); len(obstacles) > 0 {
			logger(ctx).Warn("Stopping work", "because", describe(obstacles))
			return obstacles
		}
		if p.Outdated == nil {
			continue
		}
		if reason := p.Outdated(); reason != "" {
			logger(ctx).Info("Restarting the controllers", "because", reason)
			return nil
		}
	}
	return nil
}
