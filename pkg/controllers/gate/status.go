package gate

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/gate"
)

const (
	statusWorkers = 2
	// Changes gather for statusPause, and a little longer for each listed Node, as a long status is costly to store.
	statusPause        = 500 * time.Millisecond
	statusPausePerNode = 2 * time.Millisecond
	// statusMaxYield is how long a status then gives way to work on Nodes.
	statusMaxYield = 5 * time.Second
)

// statusController is the only writer of each rule's status.
type statusController struct{ *shared }

func (c *statusController) setup(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).Named("gate-status").
		WithOptions(controllerOptions(statusWorkers, writeTimeout)).
		Watches(&storedRule{}, handler.Funcs{
			CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) {
				wake(q, &e.Object.(*storedRule).NodeReadinessRule)
			},
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
				wake(q, &e.ObjectNew.(*storedRule).NodeReadinessRule)
			},
		}).
		Watches(&corev1.Node{}, handler.Funcs{
			CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { c.wakeSelecting(ctx, q, e.Object) },
			UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
				c.wakeSelecting(ctx, q, e.ObjectOld, e.ObjectNew)
			},
			DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { c.wakeSelecting(ctx, q, e.Object) },
		}, builder.WithPredicates(nodeMatters())).
		WatchesRawSource(source.Func(func(ctx context.Context, q queue) error {
			c.failures.subscribe(func(name string) {
				if rule := c.rulesToWake(ctx).Named(name); rule != nil {
					wake(q, rule.NodeReadinessRule)
				}
			})
			return nil
		})).
		Complete(c)
}

func (c *statusController) wakeSelecting(ctx context.Context, q queue, versions ...client.Object) {
	for _, rule := range c.rulesToWake(ctx) {
		if slices.ContainsFunc(versions, func(node client.Object) bool { return rule.Selects(node.(*corev1.Node)) }) {
			wake(q, rule.NodeReadinessRule)
		}
	}
}

// wake coalesces: the queue keeps only the earliest deadline of a rule.
func wake(q queue, rule *readiness.NodeReadinessRule) {
	q.AddAfter(requestFor(rule.Name), statusPause+statusPausePerNode*time.Duration(len(rule.Status.AppliedNodes)))
}

func (c *statusController) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	c.passes.Yield(ctx, statusMaxYield)
	var stored storedRule
	if err := c.client.Get(ctx, request.NamespacedName, &stored, client.UnsafeDisableDeepCopy); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	rule := compile([]storedRule{stored}).Named(request.Name)
	if rule == nil || rule.Phase == gate.Pending {
		return reconcile.Result{}, nil
	}
	nodes, err := c.nodes(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	status := rule.Report(nodes, c.failures.of(rule.Name), time.Now())
	if equality.Semantic.DeepEqual(status, rule.Status) {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, ignoreOvertaken(c.write(ctx, stored, status))
}

func (c *statusController) write(ctx context.Context, rule storedRule, status readiness.RuleStatus) error {
	rule.Status = status
	// The reply is decoded into the copy, since the status shares entries with the informer's.
	reply := &storedRule{NodeReadinessRule: *rule.DeepCopy()}
	if err := c.client.Status().Update(ctx, reply); err != nil {
		return err
	}
	// Older CRDs drop some other fields from every write.
	if reply.Status.ObservedGeneration != status.ObservedGeneration ||
		!slices.Equal(reply.Status.AppliedNodes, status.AppliedNodes) {
		return fmt.Errorf("writing the status: %w", errNotKept)
	}
	if len(rule.badStatus) > 0 {
		c.events.statusReplaced(&rule)
	}
	return nil
}
