// Package gate keeps Nodes and NodeReadinessRules in step. It only watches, queues and writes: pkg/gate decides.
//
// Three controllers share one pair of informers, so that none holds up another. One writes Nodes, one keeps
// each rule's finalizer and warnings, and one writes each rule's status.
package gate

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/gate"
	"poolkeeper.io/poolkeeper/pkg/operator"
	"poolkeeper.io/poolkeeper/pkg/util/activity"
	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// errNotKept is the error of a write whose reply lacks what was sent.
var errNotKept = errors.New(
	"the write was accepted but not kept: look for an admission webhook or policy that undoes it")

// Operator is the gate as a long-running command.
func Operator() operator.Operator {
	return operator.Operator{
		Name: "poolkeeper-gate",
		Resources: []schema.GroupVersionResource{
			{Group: readiness.Group, Version: readiness.Version, Resource: "nodereadinessrules"},
		},
		Preconditions: []operator.Precondition{{Name: "node-readiness-controller", Check: predecessorRuns}},
		Configure:     configure,
		Setup:         setup,
	}
}

func configure() (operator.Options, error) {
	scheme := runtime.NewScheme()
	tolerant.Register[storedRule](scheme,
		schema.GroupVersionKind{Group: readiness.Group, Version: readiness.Version, Kind: readiness.Kind})
	stripManagedFields := cache.TransformStripManagedFields()
	trim := func(object any) (any, error) {
		if node, ok := object.(*corev1.Node); ok {
			return gate.Trim(node), nil
		}
		return stripManagedFields(object)
	}
	return operator.Options{Scheme: scheme, Cache: cache.Options{DefaultTransform: trim}},
		errors.Join(corev1.AddToScheme(scheme), eventsv1.AddToScheme(scheme))
}

func setup(ctx context.Context, mgr manager.Manager, registry prometheus.Registerer) error {
	shared := &shared{
		client:   mgr.GetClient(),
		live:     mgr.GetAPIReader(),
		passes:   &activity.Passes{},
		failures: &failures{},
		metrics:  newMetrics(registry),
	}
	events, err := newEvents(shared)
	if err != nil {
		return err
	}
	shared.events = events
	nodes, err := mgr.GetCache().GetInformer(ctx, &corev1.Node{}, cache.BlockUntilSynced(false))
	if err != nil {
		return err
	}
	current := &currentRules{
		cache: shared.client, live: shared.live,
		nodesVersion: nodes.(toolscache.SharedInformer).LastSyncResourceVersion,
	}
	return errors.Join(
		(&nodeController{shared: shared, currentRules: current}).setup(mgr),
		(&ruleController{shared: shared}).setup(mgr),
		(&statusController{shared: shared}).setup(mgr),
		mgr.Add(events.outbox),
		registry.Register(shared.gauges(ctx)),
	)
}

// shared is what the controllers have in common.
type shared struct {
	// client reads from the informers, and live from the API server.
	client   client.Client
	live     client.Reader
	passes   *activity.Passes
	failures *failures
	metrics  *metrics
	events   *events
}

// rules and nodes share their contents with the informers, and are only to be read.
func (s *shared) rules(ctx context.Context) (gate.Rules, error) {
	stored, err := listRules(ctx, s.client)
	return compile(stored), err
}

func (s *shared) nodes(ctx context.Context) ([]corev1.Node, error) {
	var list corev1.NodeList
	err := s.client.List(ctx, &list, client.UnsafeDisableDeepCopy)
	return list.Items, err
}

func controllerOptions(workers int, timeout time.Duration) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: workers,
		ReconciliationTimeout:   timeout,
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](
			100*time.Millisecond, 30*time.Second),
		UsePriorityQueue: new(true),
	}
}

func requestFor(name string) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Name: name}}
}

// nodeMatters lets no heartbeat through.
func nodeMatters() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return !gate.Alike(e.ObjectOld.(*corev1.Node), e.ObjectNew.(*corev1.Node))
	}}
}

// ruleMatters lets no change of status through.
func ruleMatters() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return !sameRule(e.ObjectOld, e.ObjectNew) }}
}

// ignoreOvertaken drops the error of a write to a rule that has since changed or gone: the watch will tell of that.
func ignoreOvertaken(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}
