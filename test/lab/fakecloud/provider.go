package fakecloud

import (
	"context"
	"encoding/json"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// joinPoll is how soon a waiting Machine notices that its delay is over or that it was released.
const joinPoll = 50 * time.Millisecond

// provider takes each Machine one step further through its life.
type provider struct {
	client.Client
	cloud *Cloud
}

// instance is what the stand-in reads of a providerSpec. It is empty on platforms other than AWS.
type instance struct {
	Type      string              `json:"instanceType"`
	Placement machinev1.Placement `json:"placement"`
}

func (p *provider) Reconcile(ctx context.Context, machine *machinev1.Machine) (reconcile.Result, error) {
	var spec instance
	if raw := machine.Spec.ProviderSpec.Value; raw != nil {
		if err := json.Unmarshal(raw.Raw, &spec); err != nil {
			return reconcile.Result{}, reconcile.TerminalError(err)
		}
	}
	var err error
	switch phase := ptr.Deref(machine.Status.Phase, ""); {
	case !machine.DeletionTimestamp.IsZero():
		err = p.terminate(ctx, machine)
	case phase == machinev1.PhaseFailed || phase == machinev1.PhaseRunning:
	case phase != machinev1.PhaseProvisioned:
		err = p.launch(ctx, machine, spec)
	case machine.Status.NodeRef != nil:
		err = p.enter(ctx, machine, machinev1.PhaseRunning, "")
	default:
		due, taints := p.cloud.mayJoin(machine)
		if !due {
			return reconcile.Result{RequeueAfter: joinPoll}, nil
		}
		err = client.IgnoreAlreadyExists(p.Create(ctx, nodeFor(machine, spec, taints)))
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

func (p *provider) launch(ctx context.Context, machine *machinev1.Machine, spec instance) error {
	if message := p.cloud.launchError(spec.Type); message != "" {
		return p.enter(ctx, machine, machinev1.PhaseFailed, message)
	}
	patch := ifUnchanged(machine)
	controllerutil.AddFinalizer(machine, machinev1.MachineFinalizer)
	machine.Spec.ProviderID = new("lab:///" + string(machine.UID))
	if err := p.Patch(ctx, machine, patch); err != nil {
		return err
	}
	return p.enter(ctx, machine, machinev1.PhaseProvisioned, "")
}

func (p *provider) enter(ctx context.Context, machine *machinev1.Machine, phase, errorMessage string) error {
	patch := ifUnchanged(machine)
	machine.Status.Phase, machine.Status.LastUpdated = &phase, new(metav1.Now())
	if errorMessage != "" {
		machine.Status.ErrorReason, machine.Status.ErrorMessage = new(machinev1.InvalidConfigurationMachineError), &errorMessage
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
	}
	now := metav1.Now()
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: machine.Name, Labels: map[string]string{
			"node-role.kubernetes.io/" + role: "",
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
