package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/gate"
	"poolkeeper.io/poolkeeper/pkg/util/fence"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

const (
	// ruleWorkers are many, since a rule that is being deleted waits out any slow write to a Node.
	ruleWorkers = 32
	ruleTimeout = 5 * time.Minute
	// cleanupPoll is how often a deleted rule looks in the informer for what is left of it.
	cleanupPoll = 250 * time.Millisecond
	// verifyPage bounds how many untrimmed Nodes are in memory at once.
	verifyPage = 200

	ruleAPIVersion = readiness.Group + "/" + readiness.Version
)

// ruleController keeps each rule's finalizer, and warns of what is wrong with the rule.
type ruleController struct{ *shared }

func (c *ruleController) setup(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).Named("gate-rules").
		WithOptions(controllerOptions(ruleWorkers, ruleTimeout)).
		For(&storedRule{}).
		Watches(&storedRule{}, handler.EnqueueRequestsFromMapFunc(c.everyRule), builder.WithPredicates(ruleMatters())).
		Complete(c)
}

// everyRule is woken by a change to one, which may begin or end an overlap.
func (c *ruleController) everyRule(ctx context.Context, _ client.Object) []reconcile.Request {
	var requests []reconcile.Request
	for _, rule := range c.rulesToWake(ctx) {
		requests = append(requests, requestFor(rule.Name))
	}
	return requests
}

// rulesToWake is for event handlers, which have nobody to return an error to.
func (s *shared) rulesToWake(ctx context.Context) gate.Rules {
	rules, err := s.rules(ctx)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot list the rules")
	}
	return rules
}

func (c *ruleController) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	rules, err := c.rules(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	rule := rules.Named(request.Name)
	if rule == nil {
		return reconcile.Result{}, c.forget(ctx, request.Name)
	}
	c.metrics.lastReconciled.WithLabelValues(rule.Name).SetToCurrentTime()

	if rule.Phase == gate.Deleting {
		return c.finalize(ctx, rules, rule)
	}
	// An invalid rule puts nothing on Nodes, so nothing need delay its deletion.
	if rule.Phase != gate.Invalid {
		err = c.editFinalizer(ctx, rule, controllerutil.AddFinalizer)
	}
	if errors.Is(err, fence.ErrNotLeader) {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, errors.Join(err, c.events.warn(ctx, rule, warningAbout(rules, rule, err)))
}

func warningAbout(rules gate.Rules, rule *gate.Rule, finalizerErr error) notice {
	if rule.Fault != nil {
		return notice{reason: "InvalidRule", action: "Validate", note: fmt.Sprintf(
			"The rule is not enforced, and its taints stay; correct it, or delete it and create a valid one: %v",
			rule.Fault)}
	}
	if finalizerErr != nil {
		return notice{reason: "FinalizerFailed", action: "AddFinalizer",
			note: "The rule is not enforced until it has its finalizer: " +
				phrase.Steady(finalizerErr.Error())}
	}
	if others := rules.Overlapping(rule); len(others) > 0 {
		return notice{reason: "RuleOverlap", action: "Validate", note: fmt.Sprintf(
			"Taint %s is shared, and stays on a Node while any rule wants it; "+
				"use a key for each rule to tell them apart. Shared with: %s",
			rule.Taint(), strings.Join(others, ", "))}
	}
	return notice{}
}

func (c *ruleController) forget(ctx context.Context, rule string) error {
	// A pass that still knows the rule would bring its series back.
	if err := c.passes.Outlast(ctx); err != nil {
		return err
	}
	c.metrics.forget(rule)
	c.events.forget(rule)
	return nil
}

// finalize lets the rule go once the Node controller has cleaned up after it. The informer shows cheaply
// that it has not; only the API server can show that it has.
func (c *ruleController) finalize(ctx context.Context, rules gate.Rules, rule *gate.Rule) (reconcile.Result, error) {
	hasTrace := func(node corev1.Node) bool { return rules.LeavesTrace(rule, &node) }
	if err := c.passes.Outlast(ctx); err != nil {
		return reconcile.Result{}, err
	}
	nodes, err := c.nodes(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	if slices.ContainsFunc(nodes, hasTrace) {
		return reconcile.Result{RequeueAfter: cleanupPoll}, nil
	}
	for next := ""; ; {
		var page corev1.NodeList
		if err := c.live.List(ctx, &page, client.Limit(verifyPage), client.Continue(next)); err != nil {
			return reconcile.Result{}, fmt.Errorf("verifying the cleanup: %w", err)
		}
		if i := slices.IndexFunc(page.Items, hasTrace); i >= 0 {
			return reconcile.Result{}, fmt.Errorf("the cleanup has yet to reach Node %s, on which the watch is behind",
				page.Items[i].Name)
		}
		if next = page.Continue; next == "" {
			return reconcile.Result{}, c.editFinalizer(ctx, rule, controllerutil.RemoveFinalizer)
		}
	}
}

// editFinalizer sends only metadata, so it also works on a rule whose spec the CRD would now refuse.
func (c *ruleController) editFinalizer(
	ctx context.Context, rule *gate.Rule, edit func(client.Object, string) bool,
) error {
	before := &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: ruleAPIVersion, Kind: readiness.Kind},
		ObjectMeta: metav1.ObjectMeta{
			Name: rule.Name, ResourceVersion: rule.ResourceVersion, Finalizers: rule.Finalizers,
		},
	}
	after := before.DeepCopy()
	if !edit(after, readiness.Finalizer) {
		return nil
	}
	err := c.client.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if err == nil && hasFinalizer(after) == hasFinalizer(before) {
		err = errNotKept
	}
	if err = ignoreOvertaken(err); err != nil {
		return fmt.Errorf("writing the finalizer: %w", err)
	}
	return nil
}

func hasFinalizer(rule client.Object) bool {
	return controllerutil.ContainsFinalizer(rule, readiness.Finalizer)
}
