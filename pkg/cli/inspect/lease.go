package inspect

import (
	"cmp"
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/controllers/machinepool"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

const (
	leaseStale      problem.Reason = "LeaseStale"
	leaseNotChecked problem.Reason = "LeaseNotChecked"

	// usualName is that of the controller's namespace, and of its Lease if it has no shards.
	usualName = "poolkeeper"
)

// leaseWarnings has none if there is no Lease, as without leader election.
func (h *Hub) leaseWarnings(ctx context.Context, namespace string) []view.Problem {
	ctx, cancel := context.WithTimeout(ctx, extraTimeout)
	defer cancel()
	now := time.Now()
	leases, err := h.leases(ctx, namespace)
	if err != nil {
		warning := problem.New(leaseNotChecked, "It is not known whether the controller runs: %s.",
			phrase.Steady(err.Error())).Fix("Check the hub's API server.")
		if apierrors.IsForbidden(err) {
			warning = problem.New(leaseNotChecked,
				"It is not known whether the controller runs, since reading its Lease is forbidden.").
				Fix("Grant the permission to list leases.coordination.k8s.io in namespace " +
					cmp.Or(namespace, usualName) +
					", or name the controller's namespace with --leader-election-namespace.")
		}
		return []view.Problem{view.Problem(*warning)}
	}
	var warnings []view.Problem
	for _, lease := range leases {
		if warning := checkLease(lease, now); warning != nil {
			warnings = append(warnings, view.Problem(*warning))
		}
	}
	return warnings
}

// leases looks as widely as it may: in the namespace or else in all, then in the usual one, then for the usual name.
func (h *Hub) leases(ctx context.Context, namespace string) ([]coordinationv1.Lease, error) {
	var list coordinationv1.LeaseList
	err := h.client.List(ctx, &list, client.InNamespace(namespace))
	if apierrors.IsForbidden(err) && namespace == "" {
		return h.leases(ctx, usualName)
	}
	var only coordinationv1.Lease
	if apierrors.IsForbidden(err) &&
		h.client.Get(ctx, types.NamespacedName{Namespace: namespace, Name: usualName}, &only) == nil {
		return []coordinationv1.Lease{only}, nil
	}
	return list.Items, err
}

// checkLease returns nil for a Lease that is fresh, or is not the controller's.
func checkLease(lease coordinationv1.Lease, now time.Time) *problem.Problem {
	renewed := lease.CreationTimestamp.Time
	if lease.Spec.RenewTime != nil {
		renewed = lease.Spec.RenewTime.Time
	}
	expires := renewed.Add(time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second)
	held := ptr.Deref(lease.Spec.HolderIdentity, "") != ""
	if !machinepool.IsLease(lease.Name) || held && now.Before(expires) {
		return nil
	}
	return problem.New(leaseStale,
		"Lease %s/%s is stale: no controller has held it since %s, so its pools' status may be as old.",
		lease.Namespace, lease.Name, renewed.UTC().Format(time.RFC3339)).
		Fix("Check the pods in that namespace. If that controller or shard is gone for good, delete its Lease.")
}
