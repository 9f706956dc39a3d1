package machinepool

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"poolkeeper.io/poolkeeper/pkg/operator"
)

const hiveStatefulSet = "hive-machinepool"

// hiveControllerStopped holds while Hive's own MachinePool controller has no pods and wants none.
// That controller takes no lease, so this is the only way to keep the two from writing to the same spokes.
// With an empty namespace it looks in all, since Hive's is configurable.
func hiveControllerStopped(namespace string) operator.Precondition {
	return operator.Precondition{Name: hiveStatefulSet, Check: func(ctx context.Context, cluster kubernetes.Interface) (string, error) {
		sets, err := cluster.AppsV1().StatefulSets(namespace).List(ctx, metav1.ListOptions{
			FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, hiveStatefulSet).String(),
		})
		if err != nil {
			return "", fmt.Errorf("cannot tell whether StatefulSet %s runs: %w", hiveStatefulSet, err)
		}
		for _, set := range sets.Items {
			if wanted := ptr.Deref(set.Spec.Replicas, 1); wanted > 0 || set.Status.Replicas > 0 {
				return fmt.Sprintf("Hive's controller, StatefulSet %s/%s, is not at zero replicas (spec %d, status %d): "+
					"in HiveConfig, set spec.controllersConfig.controllers to [{name: machinepool, config: {replicas: 0}}]",
					set.Namespace, set.Name, wanted, set.Status.Replicas), nil
			}
		}
		return "", nil
	}}
}
