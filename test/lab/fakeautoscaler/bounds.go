package fakeautoscaler

import (
	"context"
	"fmt"
	"strconv"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	boundsPrefix   = "machine.openshift.io/cluster-api-autoscaler-node-group-"
	capacityPrefix = "capacity.cluster-autoscaler.kubernetes.io/"
)

// recordBounds does what a MachineAutoscaler's controller does. It copies the provider's figures only along with
// new bounds, and only where there is no copy, so a change of type leaves them stale.
func (a *Autoscaler) recordBounds(
	ctx context.Context, set *machinev1.MachineSet, spec autoscalingv1beta1.MachineAutoscalerSpec,
) error {
	bounds := labels.Set{
		boundsPrefix + "min-size": fmt.Sprint(spec.MinReplicas),
		boundsPrefix + "max-size": fmt.Sprint(spec.MaxReplicas),
	}
	if labels.SelectorFromValidatedSet(bounds).Matches(labels.Set(set.Annotations)) {
		return nil
	}
	copies := labels.Set{}
	if mib, err := strconv.ParseInt(set.Annotations["machine.openshift.io/memoryMb"], 10, 64); err == nil {
		copies[capacityPrefix+"cpu"] = set.Annotations["machine.openshift.io/vCPU"]
		copies[capacityPrefix+"memory"] = fmt.Sprint(mib << 20)
	}
	if gpus := set.Annotations["machine.openshift.io/GPU"]; gpus != "" && gpus != "0" {
		copies[capacityPrefix+"gpu-count"], copies[capacityPrefix+"gpu-type"] = gpus, "nvidia.com/gpu"
	}
	next := set.DeepCopy()
	next.Annotations = labels.Merge(labels.Merge(copies, set.Annotations), bounds)
	err := a.spoke.Patch(ctx, next, client.MergeFromWithOptions(set, client.MergeFromWithOptimisticLock{}))
	if apierrors.IsConflict(err) {
		return nil // The next scan tries again.
	}
	return err
}
