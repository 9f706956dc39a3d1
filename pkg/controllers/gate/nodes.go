package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"poolkeeper.io/poolkeeper/pkg/gate"
	"poolkeeper.io/poolkeeper/pkg/util/fence"
)

const (
	// nodeWorkers mostly wait for the API server.
	// There are many, so that Nodes whose writes hang leave some to the rest.
	nodeWorkers = 128
	// writeTimeout bounds a pass over a Node, or over a rule's status.
	writeTimeout = 30 * time.Second
	// staleRulesPoll is how often a Node is looked at while the watch on rules is behind, and so may wake nothing.
	staleRulesPoll = 5 * time.Second
)

// nodeController is the only writer of Nodes. Its queue gives each Node to one worker at a time.
type nodeController struct {
	*shared

	currentRules *currentRules
}

func (c *nodeController) setup(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).Named("gate-nodes").
		WithOptions(controllerOptions(nodeWorkers, writeTimeout)).
		For(&corev1.Node{}, builder.WithPredicates(nodeMatters())).
		Watches(&storedRule{}, handler.Funcs{
			CreateFunc: func(ctx context.Context, _ event.CreateEvent, q queue) { c.enqueueAll(ctx, q) },
			UpdateFunc: func(ctx context.Context, _ event.UpdateEvent, q queue) { c.enqueueAll(ctx, q) },
			DeleteFunc: func(ctx context.Context, _ event.DeleteEvent, q queue) { c.enqueueAll(ctx, q) },
		}, builder.WithPredicates(ruleMatters())).
		Complete(c)
}

// enqueueAll queues every Node, behind those that changed: a joining Node does not wait for thousands of others.
func (c *nodeController) enqueueAll(ctx context.Context, q queue) {
	nodes, err := c.nodes(ctx)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot list the Nodes")
		return
	}
	requests := make([]reconcile.Request, len(nodes))
	for i := range nodes {
		requests[i] = requestFor(nodes[i].Name)
	}
	q.(priorityqueue.PriorityQueue[reconcile.Request]).AddWithOpts(
		priorityqueue.AddOpts{Priority: new(handler.LowPriority)}, requests...)
}

func (c *nodeController) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	defer c.passes.Begin()()

	// A conflict may come from a heartbeat, which wakes nothing, so it is retried here with a fresh copy.
	var reader client.Reader = c.client
	var result reconcile.Result
	var change *gate.Change
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		node := &corev1.Node{}
		if err := reader.Get(ctx, request.NamespacedName, node); err != nil {
			return err
		}
		reader = c.live
		change, result, err = c.sync(ctx, node)
		return err
	})
	switch err = client.IgnoreNotFound(err); {
	case err == nil:
		c.failures.clear(request.Name)
		return result, nil
	case change != nil && !errors.Is(err, fence.ErrNotLeader):
		c.failures.set(request.Name, change, err)
	}
	return reconcile.Result{}, err
}

// sync decides on one version of a Node and writes the outcome.
func (c *nodeController) sync(
	ctx context.Context, node *corev1.Node,
) (change *gate.Change, result reconcile.Result, err error) {
	start := time.Now()
	rules, err := c.rules(ctx)
	if err != nil {
		return nil, result, err
	}
	change = rules.Decide(node)
	if slices.ContainsFunc(change.Steps, needsCurrentRules) {
		current := c.currentRules.get(ctx, rules, node)
		if current.err != nil {
			return change, result, current.err
		}
		if current.cacheDiffers {
			result.RequeueAfter = staleRulesPoll
		}
		rules, change = current.rules, current.rules.Decide(node)
	}
	if len(change.Steps) > 0 {
		err = c.write(ctx, node, change)
	}
	c.metrics.observePass(rules, node, change, start, err)
	if err == nil {
		c.events.announce(ctx, node, change)
	}
	return change, result, err
}

func (c *nodeController) write(ctx context.Context, node *corev1.Node, change *gate.Change) error {
	patch, err := change.MergePatch()
	if err != nil {
		return err
	}
	stored := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name}}
	if err := c.client.Patch(ctx, stored, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return fmt.Errorf("patching the Node: %w", err)
	}
	if !change.KeptBy(stored) {
		return fmt.Errorf("patching the Node: %w", errNotKept)
	}
	return nil
}
