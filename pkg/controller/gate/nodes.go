package gate

import (
	"context"
	"fmt"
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

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/gate"
)

const (
	nodeWorkers = 32
	nodeTimeout = 30 * time.Second
)

// nodeController is the only writer of Nodes. Its queue gives each Node to one worker at a time.
type nodeController struct {
	*shared

	events *events
}

func (c *nodeController) setup(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).Named("gate-nodes").
		WithOptions(controllerOptions(nodeWorkers, nodeTimeout)).
		For(&corev1.Node{}, builder.WithPredicates(nodeMatters())).
		Watches(&readiness.NodeReadinessRule{}, handler.Funcs{
			CreateFunc: func(ctx context.Context, _ event.CreateEvent, q queue) { c.sweep(ctx, q) },
			UpdateFunc: func(ctx context.Context, _ event.UpdateEvent, q queue) { c.sweep(ctx, q) },
			DeleteFunc: func(ctx context.Context, _ event.DeleteEvent, q queue) { c.sweep(ctx, q) },
		}, builder.WithPredicates(ruleMatters())).
		Complete(c)
}

// sweep queues every Node, behind those that changed: a joining Node does not wait for thousands of others.
func (c *nodeController) sweep(ctx context.Context, q queue) {
	nodes, err := c.nodes(ctx)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot list the Nodes")
		return
	}
	requests := make([]reconcile.Request, len(nodes))
	for i := range nodes {
		requests[i] = requestFor(nodes[i].Name)
	}
	q.(priorityqueue.PriorityQueue[reconcile.Request]).AddWithOpts(priorityqueue.AddOpts{Priority: new(handler.LowPriority)}, requests...)
}

func (c *nodeController) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	defer c.passes.Begin()()

	// A conflict may come from a heartbeat, which wakes nothing, so it is settled here with a fresh copy.
	var reader client.Reader = c.client
	var change *gate.Change
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		node := &corev1.Node{}
		if err := reader.Get(ctx, request.NamespacedName, node); err != nil {
			return err
		}
		reader = c.live
		change, err = c.settle(ctx, node)
		return err
	})
	if err = client.IgnoreNotFound(err); err == nil {
		c.failures.clear(request.Name)
	} else if change != nil {
		c.failures.set(request.Name, change, err)
	}
	return reconcile.Result{}, err
}

// settle decides on one version of a Node and writes the outcome.
func (c *nodeController) settle(ctx context.Context, node *corev1.Node) (*gate.Change, error) {
	start := time.Now()
	rules, err := c.rules(ctx)
	if err != nil {
		return nil, err
	}
	change := rules.Decide(node)
	if len(change.Steps) > 0 {
		err = c.write(ctx, node, change)
	}
	c.metrics.observePass(rules, node, change, start, err)
	if err == nil {
		c.events.announce(ctx, node, change)
	}
	return change, err
}

func (c *nodeController) write(ctx context.Context, node *corev1.Node, change *gate.Change) error {
	patch, err := change.MergePatch()
	if err != nil {
		return err
	}
	if err := c.client.Patch(ctx, metadataOf(corev1.SchemeGroupVersion.String(), "Node", node), client.RawPatch(types.MergePatchType, patch)); err != nil {
		return fmt.Errorf("patching the Node: %w", err)
	}
	return nil
}

// metadataOf stands for an object in a patch, so that the answer is short and the informer's copy stays as it is.
func metadataOf(apiVersion, kind string, object client.Object) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiVersion, Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Name: object.GetName(), ResourceVersion: object.GetResourceVersion()},
	}
}
