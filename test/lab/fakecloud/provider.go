package fakecloud

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// joinPoll is how soon a waiting Machine notices that its delay or its fault is over, or that it was released.
const joinPoll = 50 * time.Millisecond

const (
	annotationInstanceState = "machine.openshift.io/instance-state"
	instanceRunning         = "running"
)

// provider takes each Machine one step further through its life.
type provider struct {
	client.Client
	cloud *Cloud
}

// instance is what the stand-in reads of a providerSpec. It is empty on platforms other than AWS.
type instance struct {
	Type      string                             `json:"instanceType"`
	Placement machinev1.Placement                `json:"placement"`
	Devices   []machinev1.BlockDeviceMappingSpec `json:"blockDevices"`
	Spot      *machinev1.SpotMarketOptions       `json:"spotMarketOptions"`
}

func instanceOf(machine machinev1.MachineSpec) (spec instance, _ error) {
	if raw := machine.ProviderSpec.Value; raw != nil {
		if err := json.Unmarshal(raw.Raw, &spec); err != nil {
			return spec, reconcile.TerminalError(err)
		}
	}
	return spec, nil
}

func (p *provider) Reconcile(ctx context.Context, machine *machinev1.Machine) (reconcile.Result, error) {
	spec, err := instanceOf(machine.Spec)
	if err != nil {
		return reconcile.Result{}, err
	}
	faults, err := ReadFaults(ctx, p)
	if err != nil {
		return reconcile.Result{}, err
	}
	var result reconcile.Result
	zone, deleted := spec.Placement.AvailabilityZone, !machine.DeletionTimestamp.IsZero()
	answer := runInstances(spec, faults)
	switch phase := ptr.Deref(machine.Status.Phase, ""); {
	case deleted && isHeld(machine, faults.has(BlockedDrains, zone)):
		result.RequeueAfter = joinPoll
		if phase != machinev1.PhaseDeleting {
			err = p.enter(ctx, machine, machinev1.PhaseDeleting, "")
		}
	case deleted:
		err = p.terminate(ctx, machine)
	case p.isInterrupted(ctx, machine):
		err = p.Delete(ctx, machine, client.Preconditions{ResourceVersion: &machine.ResourceVersion})
	case phase == machinev1.PhaseFailed || phase == machinev1.PhaseRunning:
	case phase != machinev1.PhaseProvisioned && answer != nil:
		result.RequeueAfter = joinPoll
		err = p.refuse(ctx, machine, answer)
	case phase != machinev1.PhaseProvisioned:
		err = p.launch(ctx, machine, spec)
	case machine.Status.NodeRef != nil:
		err = p.enter(ctx, machine, machinev1.PhaseRunning, "")
	case cmp.Or(machine.Annotations[annotationInstanceState], instanceRunning) != instanceRunning:
	default:
		due, taints := p.cloud.mayJoin(machine)
		if !due || faults.has(NeverJoin, zone) {
			return reconcile.Result{RequeueAfter: joinPoll}, nil
		}
		err = client.IgnoreAlreadyExists(p.Create(ctx, nodeFor(machine, spec, taints)))
	}
	if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return result, nil
}

// isHeld tells whether a deleted Machine has to wait. One without a Node has nothing to drain.
func isHeld(machine *machinev1.Machine, drainBlocks bool) bool {
	hooks := machine.Spec.LifecycleHooks
	return len(hooks.PreTerminate) > 0 || (machine.Status.NodeRef != nil && (drainBlocks || len(hooks.PreDrain) > 0))
}

// refuse reports EC2's answer as the provider does. A 4xx fails the Machine and loses its code.
// Any other is retried, and sets no error field.
func (p *provider) refuse(ctx context.Context, machine *machinev1.Machine, answer *refusal) error {
	if answer.status < http.StatusInternalServerError {
		return p.enter(ctx, machine, machinev1.PhaseFailed, "error launching instance: "+answer.message)
	}
	if ptr.Deref(machine.Status.Phase, "") == machinev1.PhaseProvisioning {
		return nil
	}
	status, err := json.Marshal(machinev1.AWSMachineProviderStatus{Conditions: []metav1.Condition{{
		Type: string(machinev1.MachineCreation), Status: metav1.ConditionFalse,
		Reason: machinev1.MachineCreationFailedConditionReason, LastTransitionTime: metav1.Now(),
		Message: "error creating EC2 instance: " + answer.code + ": " + answer.message,
	}}})
	if err != nil {
		return err
	}
	patch := ifUnchanged(machine)
	machine.Status.Phase = new(machinev1.PhaseProvisioning)
	machine.Status.ProviderStatus = &runtime.RawExtension{Raw: status}
	return p.Status().Patch(ctx, machine, patch)
}

func (p *provider) launch(ctx context.Context, machine *machinev1.Machine, spec instance) error {
	if message := p.cloud.launchError(spec.Type); message != "" {
		return p.enter(ctx, machine, machinev1.PhaseFailed, message)
	}
	if slices.ContainsFunc(spec.Devices[slices.IndexFunc(spec.Devices, isUnnamed)+1:], isUnnamed) {
		return p.enter(ctx, machine, machinev1.PhaseFailed,
			"error getting blockDeviceMappings: non root device must have name")
	}
	patch := ifUnchanged(machine)
	metav1.SetMetaDataAnnotation(&machine.ObjectMeta, annotationInstanceState, p.cloud.stateOfNewInstance())
	if spec.Spot != nil {
		spot := labels.Set{labelInterruptible: ""}
		machine.Labels = labels.Merge(machine.Labels, spot)
		machine.Spec.Labels = labels.Merge(machine.Spec.Labels, spot)
	}
	controllerutil.AddFinalizer(machine, machinev1.MachineFinalizer)
	machine.Spec.ProviderID = new("lab:///" + string(machine.UID))
	// This ends the tracking of field managers, which is much of what a Machine costs the API server and each reader.
	machine.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	if err := p.Patch(ctx, machine, patch); err != nil {
		return err
	}
	return p.enter(ctx, machine, machinev1.PhaseProvisioned, "")
}

func (p *provider) enter(ctx context.Context, machine *machinev1.Machine, phase, errorMessage string) error {
	patch := ifUnchanged(machine)
	if ptr.Deref(machine.Status.Phase, "") == machinev1.PhaseProvisioning {
		machine.Status.ProviderStatus = nil // The wait for capacity is over.
	}
	machine.Status.Phase, machine.Status.LastUpdated = &phase, new(metav1.Now())
	if errorMessage != "" {
		machine.Status.ErrorReason = new(machinev1.InvalidConfigurationMachineError)
		machine.Status.ErrorMessage = &errorMessage
	}
	return p.Status().Patch(ctx, machine, patch)
}

func (p *provider) terminate(ctx context.Context, machine *machinev1.Machine) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machine.Name}}
	if err := client.IgnoreNotFound(p.Delete(ctx, node)); err != nil {
		return err
	}
	return dropFinalizer(ctx, p, machine, machinev1.MachineFinalizer)
}

func nodeFor(machine *machinev1.Machine, spec instance, taints []corev1.Taint) *corev1.Node {
	role := "worker"
	if machine.Labels["machine.openshift.io/cluster-api-machine-role"] == "master" {
		role = "master"
		taints = append(taints,
			corev1.Taint{Key: "node-role.kubernetes.io/master", Effect: corev1.TaintEffectNoSchedule})
	}
	now := metav1.Now()
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: machine.Name, Labels: map[string]string{
			"node-role.kubernetes.io/" + role: "",
			corev1.LabelOSStable:              "linux",
			corev1.LabelInstanceTypeStable:    spec.Type,
			corev1.LabelTopologyZone:          spec.Placement.AvailabilityZone,
		}},
		Spec: corev1.NodeSpec{ProviderID: ptr.Deref(machine.Spec.ProviderID, ""), Taints: taints},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{
			Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady",
			LastHeartbeatTime: now, LastTransitionTime: now,
		}}},
	}
}

// ifUnchanged starts a patch that fails if it was decided on a stale copy.
func ifUnchanged(object client.Object) client.Patch {
	return client.MergeFromWithOptions(object.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
}

func dropFinalizer(ctx context.Context, c client.Client, object client.Object, finalizer string) error {
	patch := ifUnchanged(object)
	if !controllerutil.RemoveFinalizer(object, finalizer) {
		return nil
	}
	return client.IgnoreNotFound(c.Patch(ctx, object, patch))
}
