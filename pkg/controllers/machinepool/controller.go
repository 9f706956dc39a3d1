// Package machinepool is the controller for MachinePools: its watches and its queue.
// The work is done by package reconcile.
package machinepool

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/hub/predecessor"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/pkg/util/activity"
	"poolkeeper.io/poolkeeper/pkg/util/outbox"
)

const (
	name = "poolkeeper"
	// eventBacklog holds the events of a first start with thousands of pools.
	eventBacklog = 32_768
	// promptReportsPerSecond is above what a fleet sees unless all its pools are edited together.
	promptReportsPerSecond = 10
)

type reconciler struct {
	hiveSettings
	indexes

	shard   labels.Selector
	cache   client.Reader
	runner  *reconcile.Runner
	secrets *secretCache
	passes  activity.Passes
	workers *fairShare
	pools   poolStates
	// queue is set before any watch starts.
	queue priorityqueue.PriorityQueue[ctrl.Request]
}

// setup adds the controller to a manager. Its connections end with the context.
func setup(
	ctx context.Context, mgr manager.Manager, options Options, hive hiveSettings, metrics prometheus.Registerer,
) error {
	r := &reconciler{
		shard: options.Shard, hiveSettings: hive,
		cache: mgr.GetClient(), secrets: newSecretCache(mgr.GetClient(), hub.ReadSecrets(mgr.GetAPIReader())),
		pools: poolStates{byPool: map[types.NamespacedName]poolState{}},
	}
	r.workers = newFairShare(options.Workers, r.requeue)
	events, err := outbox.New(outbox.Options{
		Client: mgr.GetClient(), Source: name, Backlog: eventBacklog, Passes: &r.passes,
		Dropped: promauto.With(metrics).NewCounter(prometheus.CounterOpts{
			Name: "poolkeeper_events_dropped_total", Help: "Events that were refused, or found the backlog full.",
		}),
	})
	if err != nil {
		return err
	}
	patches, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	pools := patches.Resource(hivev1.GroupVersion().WithResource("machinepools"))
	fleet := spoke.NewFleet(logr.NewContext(ctx, mgr.GetLogger().WithName("spoke")), r.wake, metrics)
	fleet.MaxMemory = options.MaxSpokeMemory
	r.runner = &reconcile.Runner{
		Planner: reconcile.Planner{
			Secrets: r.secrets.read, Reader: hub.Reader{Client: r.cache}, PoolsOf: r.poolsOfCluster,
			Clouds:            reconcile.NewClouds(r.secrets.read, r.credentials, metrics),
			RegistrationGrace: options.RegistrationGrace, ProtectLastWorkers: options.ProtectLastWorkers,
		},
		Hub:     hubWriter{pools: pools, events: events},
		Spokes:  fleet,
		Live:    hub.Reader{Client: mgr.GetAPIReader()},
		Wake:    r.wake,
		Requeue: r.requeue,
		Urgent:  r.isEdited,

		Contested:        r.contestedByHive,
		PromptReports:    rate.NewLimiter(promptReportsPerSecond, 2*promptReportsPerSecond),
		UnreachableGrace: options.UnreachableGrace,
	}
	if err := r.setupStages(ctx, mgr, options, metrics); err != nil {
		return err
	}
	context.AfterFunc(ctx, r.runner.Clouds.Close)
	err = errors.Join(r.addIndexes(ctx, mgr.GetCache()),
		metrics.Register(newPoolCollector(r.ownPools, &r.pools, options.PoolMetrics)),
		mgr.Add(events), mgr.Add(manager.RunnableFunc(r.sweepSecrets)))
	if err != nil {
		return err
	}

	return builder.ControllerManagedBy(mgr).
		For(&hub.Pool{}).
		Watches(&hub.Pool{}, r.onChange(r.rivalsOfPool),
			builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&hub.Cluster{}, r.onChange(r.poolsOfSpoke)).
		WatchesMetadata(newSecretMetadata(), r.onChange(r.secretChanged)).
		Watches(&hub.Pool{}, r.onEdit(itself)).
		Watches(&hub.Cluster{}, r.onEdit(r.poolsOfSpoke)).
		WithOptions(controller.Options{
			NewQueue:                r.newQueue,
			MaxConcurrentReconciles: options.Workers,
			LogConstructor: func(request *ctrl.Request) logr.Logger {
				if request == nil {
					return mgr.GetLogger()
				}
				return mgr.GetLogger().WithValues("pool", request.String())
			},
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](
				100*time.Millisecond, time.Minute),
		}).
		Complete(r)
}

// Reconcile runs one pass.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	key := request.NamespacedName
	if !r.workers.acquire(key) {
		return ctrl.Result{}, nil
	}
	defer r.workers.giveBack(key)
	defer r.passes.Begin()()

	memory, woken := r.pools.beginPass(key) // Before any read, so that news which the pass misses wakes the next.
	var stored hub.Pool
	if err := r.cache.Get(ctx, key, &stored, client.UnsafeDisableDeepCopy); err != nil {
		r.forget(key)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	pool := &stored.MachinePool
	cluster, mine, err := r.clusterOf(ctx, pool)
	if err != nil || !mine {
		r.forget(key)
		if err == nil {
			err = r.handBack(ctx, pool, cluster)
		}
		return ctrl.Result{}, err
	}

	pass := r.runner.Resume
	if woken {
		pass = r.runner.Run
	}
	again, err := pass(ctx, memory, pool, cluster)
	r.pools.update(key, func(s *poolState) { s.machines = memory.Machines() })
	switch {
	case ctx.Err() != nil:
		return ctrl.Result{}, nil // The term has ended.
	case err != nil:
		return ctrl.Result{}, fmt.Errorf("a request to the hub failed: %w", err)
	case again.IsZero():
		return ctrl.Result{}, nil
	default:
		return ctrl.Result{RequeueAfter: max(time.Until(again), time.Nanosecond), Priority: r.priorityOf(key)}, nil
	}
}

// clusterOf returns the pool's ClusterDeployment, or nil, and whether the pool is this shard's.
// Every shard sees every cluster, so that another shard's is never taken for a missing one.
// A pool without a cluster is every shard's; they all say the same of it. While Hive runs, it is Hive's.
func (r *reconciler) clusterOf(
	ctx context.Context, pool *hivev1.MachinePool,
) (cluster *hivev1.ClusterDeployment, mine bool, err error) {
	var stored hub.Cluster
	if err := r.cache.Get(ctx, pool.ClusterKey(), &stored, client.UnsafeDisableDeepCopy); err != nil {
		return nil, !r.takenOverOnly, client.IgnoreNotFound(err)
	}
	return &stored.ClusterDeployment, r.manages(&stored.ClusterDeployment), nil
}

func (r *reconciler) manages(cluster *hivev1.ClusterDeployment) bool {
	return r.shard.Matches(labels.Set(cluster.Labels)) && (!r.takenOverOnly || predecessor.IsTakenOver(cluster))
}

func (r *reconciler) forget(key types.NamespacedName) {
	r.runner.Spokes.Leave(key)
	r.pools.update(key, func(s *poolState) { *s = poolState{} })
}
