package fakecloud

import (
	"context"
	"errors"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// collector does for MachineSets what Kubernetes' garbage collector would, under all three propagation policies.
type collector struct {
	client.Client
}

func (c *collector) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var set machinev1.MachineSet
	var machines machinev1.MachineList
	// Machines are read first: each was made for a set that the cache held by then, so a set that is missing has gone.
	if err := errors.Join(
		c.List(ctx, &machines, client.InNamespace(request.Namespace)),
		client.IgnoreNotFound(c.Get(ctx, request.NamespacedName, &set)),
	); err != nil {
		return reconcile.Result{}, err
	}
	leaving := !set.DeletionTimestamp.IsZero()
	orphaning := leaving && controllerutil.ContainsFinalizer(&set, metav1.FinalizerOrphanDependents)
	cascading := leaving && controllerutil.ContainsFinalizer(&set, metav1.FinalizerDeleteDependents)

	var errs []error
	dependents := 0
	for i := range machines.Items {
		machine := &machines.Items[i]
		owner := metav1.GetControllerOf(machine)
		if owner == nil || owner.Kind != "MachineSet" || owner.Name != request.Name {
			continue
		}
		dependents++
		switch {
		case owner.UID != set.UID || cascading:
			errs = append(errs, client.IgnoreNotFound(
				c.Delete(ctx, machine, client.Preconditions{ResourceVersion: &machine.ResourceVersion})))
		case orphaning:
			patch := ifUnchanged(machine)
			machine.OwnerReferences = nil
			errs = append(errs, client.IgnoreNotFound(c.Patch(ctx, machine, patch)))
		}
	}
	if leaving && dependents == 0 {
		errs = append(errs, dropFinalizer(ctx, c, &set, metav1.FinalizerOrphanDependents),
			dropFinalizer(ctx, c, &set, metav1.FinalizerDeleteDependents))
	}
	return reconcile.Result{}, errors.Join(errs...)
}
