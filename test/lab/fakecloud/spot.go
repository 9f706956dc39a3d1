package fakecloud

import (
	"context"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Terminating is the condition of a Node whose spot instance is about to be taken back.
const Terminating corev1.NodeConditionType = "Terminating"

const labelInterruptible = "machine.openshift.io/interruptible-instance"

func machineOfSpotNode(_ context.Context, node client.Object) []reconcile.Request {
	if _, spot := node.GetLabels()[labelInterruptible]; !spot {
		return nil
	}
	return []reconcile.Request{
		{NamespacedName: client.ObjectKey{Namespace: "openshift-machine-api", Name: node.GetName()}},
	}
}

// isInterrupted is the health check machine-api-termination-handler. Like any, it skips a Machine without an owner.
func (p *provider) isInterrupted(ctx context.Context, machine *machinev1.Machine) bool {
	var node corev1.Node
	return metav1.HasLabel(machine.ObjectMeta, labelInterruptible) && metav1.GetControllerOf(machine) != nil &&
		p.Get(ctx, client.ObjectKey{Name: machine.Name}, &node) == nil &&
		slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == Terminating && c.Status == corev1.ConditionTrue
		})
}
