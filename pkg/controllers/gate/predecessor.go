package gate

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/util/permission"
)

// predecessorLease is held by the leader of node-readiness-controller, in whichever namespace that runs.
const predecessorLease = "ba65f13e." + readiness.Group

// predecessorRuns keeps two controllers from writing the same taints and statuses.
// That one may leave its name in the Lease when it stops, so only the expiry tells.
func predecessorRuns(ctx context.Context, cluster kubernetes.Interface) (string, error) {
	leases, err := cluster.CoordinationV1().Leases(metav1.NamespaceAll).List(ctx, metav1.ListOptions{
		FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, predecessorLease).String(),
	})
	if err != nil {
		return "", fmt.Errorf("cannot tell whether node-readiness-controller runs: %w",
			permission.Name(err, "list leases.coordination.k8s.io"))
	}
	for _, lease := range leases.Items {
		duration := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
		if ptr.Deref(lease.Spec.HolderIdentity, "") != "" &&
			lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time) < duration {
			return fmt.Sprintf(
				"node-readiness-controller holds Lease %s/%s: scale its Deployment to zero, and keep its CRD and rules",
				lease.Namespace, lease.Name), nil
		}
	}
	return "", nil
}
