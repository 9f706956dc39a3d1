package fakecloud

import (
	"context"
	"errors"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// errEviction is what a drain ends with when a PodDisruptionBudget keeps a pod.
var errEviction = errors.New(`error when evicting pods/"guarded" -n "default": global timeout reached: 20s`)

// drainReporter tells of a blocked drain as the real Machine controller does: in events, and in no condition.
type drainReporter struct {
	client.Reader
	events record.EventRecorder
}

func addDrainReporter(mgr manager.Manager) error {
	//nolint:staticcheck // The real controller records core events, and only those have a source and a count.
	reporter := &drainReporter{mgr.GetClient(), mgr.GetEventRecorderFor("machine-drain-controller")}
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](5*time.Second, 1000*time.Second)
	return builder.ControllerManagedBy(mgr).Named("drain").For(&machinev1.Machine{}).
		WithOptions(controller.Options{RateLimiter: backoff}).
		Complete(reconcile.AsReconciler(mgr.GetClient(), reporter))
}

func (d *drainReporter) Reconcile(ctx context.Context, machine *machinev1.Machine) (reconcile.Result, error) {
	if ptr.Deref(machine.Status.Phase, "") != machinev1.PhaseDeleting || machine.Status.NodeRef == nil {
		return reconcile.Result{}, nil
	}
	if len(machine.Spec.LifecycleHooks.PreDrain) > 0 {
		d.events.Event(machine, corev1.EventTypeNormal, "DrainBlocked", "Drain blocked by pre-drain hook")
		return reconcile.Result{}, nil
	}
	spec, specErr := instanceOf(machine.Spec)
	faults, faultsErr := ReadFaults(ctx, d)
	err := errors.Join(specErr, faultsErr)
	if err != nil || !faults.has(BlockedDrains, spec.Placement.AvailabilityZone) {
		return reconcile.Result{}, err
	}
	d.events.Event(machine, corev1.EventTypeNormal, "DrainProceeds", "Node drain proceeds")
	d.events.Eventf(machine, corev1.EventTypeNormal, "DrainRequeued", "Node drain requeued: %v", errEviction)
	return reconcile.Result{}, errEviction
}
