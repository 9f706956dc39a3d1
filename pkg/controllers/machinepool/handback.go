package machinepool

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/status"
)

// handBack takes our conditions off a pool that is Hive's again: Hive would keep them as they are, for ever.
// It is for a pool that is not this controller's, and leaves those of other shards alone. The cluster may be nil.
func (r *reconciler) handBack(ctx context.Context, pool *hivev1.MachinePool, cluster *hivev1.ClusterDeployment) error {
	if cluster != nil && !r.shard.Matches(labels.Set(cluster.Labels)) {
		return nil
	}
	after := *pool
	if after.Status = status.HandedBack(pool.Status); len(after.Status.Conditions) == len(pool.Status.Conditions) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, hub.Timeout)
	defer cancel()
	// After a conflict, the watch brings the pool again.
	if err := r.runner.Hub.PatchStatus(ctx, pool, &after); client.IgnoreNotFound(err) != nil &&
		!apierrors.IsConflict(err) {
		return fmt.Errorf("removing the conditions of a pool that Hive has: %w", err)
	}
	return nil
}
