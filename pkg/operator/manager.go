package operator

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"poolkeeper.io/poolkeeper/pkg/util/fence"
)

// stopTimeout leaves time to exit within a pod's termination grace period.
const stopTimeout = 10 * time.Second

// errStillWorking means that only the end of the process can stop the work, so the lease must not be handed on.
var errStillWorking = errors.New("the controllers did not stop within " + stopTimeout.String())

// work runs one manager. It returns nil if that lasted until ctx ended.
func (p *process) work(ctx context.Context) error {
	stopped := make(chan error, 1)
	go func() { stopped <- p.runManager(ctx) }()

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

func (p *process) runManager(ctx context.Context) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	defer p.metrics.managerStopped()

	mgr, err := p.newManager(ctx)
	if err != nil {
		return err
	}
	if err := p.Setup(ctx, mgr, p.metrics.managerStarted()); err != nil {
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
	fenced := rest.CopyConfig(p.cluster.config)
	fenced.Wrap(func(next http.RoundTripper) http.RoundTripper { return fence.Transport(ctx, next) })
	return manager.New(fenced, manager.Options{
		Scheme: options.Scheme,
		Cache:  options.Cache,
		Client: options.Client,
		NewCache: func(config *rest.Config, options cache.Options) (cache.Cache, error) {
			informers, err := cache.New(config, options)
			return abandonableCache{informers}, err
		},
		Logger: logr.FromContextOrDiscard(ctx),
		// Every runnable stops the moment that ctx ends, and not group after group.
		BaseContext: func() context.Context { return ctx },
		// The process serves metrics, while there is no manager too.
		Metrics: metricsserver.Options{BindAddress: "0"},
		// Each manager has the same controllers as the one before.
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
}

// abandonableCache lets a manager stop before its cache has synced.
// It would otherwise spin for ever, waiting for the sync.
type abandonableCache struct{ cache.Cache }

func (c abandonableCache) WaitForCacheSync(ctx context.Context) bool {
	return c.Cache.WaitForCacheSync(ctx) || errors.Is(ctx.Err(), context.Canceled)
}
