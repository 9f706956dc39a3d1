package rolloutpolicy

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/stages"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// decide makes, stores and publishes one decision. It returns the policy as that leaves it, and when to decide again.
func (c *Controller) decide(ctx context.Context, read reading) (*policyv1.RolloutPolicy, time.Time) {
	stored, policy := read.policy, stages.NewPolicy(read.policy, c.Flags)
	if read.err != nil {
		policy = stages.Unreadable(requestFault("read", "list and watch", read.err))
	}
	last := c.latest.Load()
	if !policy.InForce() && (last == nil || !last.Policy.InForce()) {
		c.publish(stages.Decision{}, stages.Fleet{}, time.Now())
		return stored, time.Time{}
	}
	fleet, ok := c.fleet.read(c.Claim)
	if !ok {
		return stored, time.Now().Add(pause)
	}
	now, ledger := time.Now(), hub.LedgerOf(stored)
	if last == nil { // No pass has to wait for a write.
		c.publish(stages.Survey(policy, ledger, fleet, now), fleet, now)
		last = c.latest.Load()
	}
	if policy.ByFlags {
		ledger.Turns, ledger.Abandoned = last.Ledger.Turns, last.Ledger.Abandoned
	}

	d := stages.Decide(policy, ledger, fleet, now)
	if stored == nil {
		c.publish(d, fleet, now)
		return nil, d.Again
	}
	kept, again, err := c.store(ctx, stored, d, now)
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err): // The watch is about to tell why.
		return stored, now.Add(retry)
	case err != nil:
		policy.Fault = requestFault("written", "patch", err)
		d, kept, again = stages.Survey(policy, ledger, fleet, now), stored, now.Add(5*retry)
	}
	c.publish(d, fleet, now)
	return c.report(ctx, kept, d, now, again)
}

func requestFault(done, verbs string, err error) string {
	if apierrors.IsForbidden(err) {
		return "it cannot be " + done + " without the permission to " +
			verbs + " " + policyv1.Resource + "." + policyv1.Group
	}
	return "it cannot be " + done + ": " + phrase.Clip(phrase.Steady(err.Error()), 300)
}

// store writes the ledger and the finalizer, and says when to decide again.
func (c *Controller) store(
	ctx context.Context, before *policyv1.RolloutPolicy, d stages.Decision, now time.Time,
) (*policyv1.RolloutPolicy, time.Time, error) {
	ledger, again := d.Ledger, d.Again
	if d.Policy.ByFlags {
		ledger.Turns, ledger.Abandoned = nil, nil
	}
	after := hub.WithLedger(before, ledger)
	switch deleted := before.DeletionTimestamp; {
	case deleted == nil:
		controllerutil.AddFinalizer(after, policyv1.Finalizer)
	case now.Before(deleted.Add(d.Policy.Gathering())):
		again = order.Earliest(again, deleted.Add(d.Policy.Gathering()))
	case !d.HoldsChanges():
		controllerutil.RemoveFinalizer(after, policyv1.Finalizer)
	}
	if equality.Semantic.DeepEqual(before.ObjectMeta, after.ObjectMeta) {
		return before, again, nil
	}
	kept, err := c.Policies.Patch(ctx, before, after)
	if err == nil && kept.Annotations[annotations.Ledger] != after.Annotations[annotations.Ledger] &&
		before.DeletionTimestamp == nil {
		err = errors.New("the hub does not keep its annotation " + annotations.Ledger)
	}
	return kept, again, err
}

// report writes the status, on which no decision rests.
func (c *Controller) report(
	ctx context.Context, before *policyv1.RolloutPolicy, d stages.Decision, now, again time.Time,
) (*policyv1.RolloutPolicy, time.Time) {
	after := before.DeepCopy()
	if after.Status = d.Status(before, now); equality.Semantic.DeepEqual(before.Status, after.Status) {
		return before, again
	}
	kept, err := c.Policies.Patch(ctx, before, after, "status")
	if err == nil {
		return kept, again
	}
	if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && ctx.Err() == nil {
		logr.FromContextOrDiscard(ctx).Error(err, "Cannot write the RolloutPolicy's status")
	}
	return before, order.Earliest(again, now.Add(5*retry))
}
