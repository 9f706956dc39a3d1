package operator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// stopTimeout leaves time to exit within a pod's termination grace period.
const stopTimeout = 10 * time.Second

// errStillWorking means that only the end of the process can stop the work, so the lease must not be handed on.
var errStillWorking = errors.New("the controllers did not stop within " + stopTimeout.String())

// work runs one term. It returns nil if the term lasted until ctx ended.
func (p *process) work(ctx context.Context) error {
	stopped := make(chan error, 1)
	go func() { stopped <- p.manage(ctx) }()

	select {
	case err := <-stopped:
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("running the controllers: %w", err)
		}
		return nil
	case <-ctx.Done():
	}

	select {
	case <-stopped:
		return nil
	case <-time.After(stopTimeout):
		logger(ctx).Error("Giving up on a clean stop", "err", errStillWorking)
		return errStillWorking
	}
}

func (p *process) manage(ctx context.Context) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	defer p.metrics.endTerm()

	mgr, err := p.newManager(ctx)
	if err != nil {
		return err
	}
	if err := p.Setup(ctx, mgr, p.metrics.startTerm()); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func (p *process) newManager(ctx context.Context) (manager.Manager, error) {
	// Fresh options, because a manager stores its cache in the ones that it is given.
	options, err := p.Configure()
	if err != nil {
		return nil, err
	}
	return manager.New(rest.CopyConfig(p.cluster.config), manager.Options{
		Scheme: options.Scheme,
		Cache:  options.Cache,
		Client: options.Client,
		NewCache: func(config *rest.Config, options cache.Options) (cache.Cache, error) {
			informers, err := cache.New(config, options)
			return abandonableCache{informers}, err
		},
		Logger: logr.FromContextOrDiscard(ctx),
		// Every runnable stops the moment that the term ends, and not group after group.
		BaseContext: func() context.Context { return ctx },
		// The process serves metrics, before and between terms too.
		Metrics: metricsserver.Options{BindAddress: "0"},
		// Each term has the same controllers as the one before.
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
}

// abandonableCache lets a term end before its cache has synced. The manager would spin for ever, waiting for the sync.
type abandonableCache struct{ cache.Cache }

func (c abandonableCache) WaitForCacheSync(ctx context.Context) bool {
	return c.Cache.WaitForCacheSync(ctx) || errors.Is(ctx.Err(), context.Canceled)
}
