package pass

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/internal/hubobject"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/platform"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

// withOtherPools fills in the scene's OtherOwners and WorkerPool. The previewed pools stand in for the hub's own.
func (p Planner) withOtherPools(ctx context.Context, scene pool.Scene, previewed ...*hivev1.MachinePool) (pool.Scene, *pool.Problem) {
	if p.Reader == nil {
		return scene, nil
	}
	var err error
	if scene.OtherOwners, err = hubobject.OtherOwners(ctx, p.Reader, scene); err != nil {
		return scene, hubobject.ReadProblem(err)
	}
	if !inheritsFromWorkers(scene) {
		return scene, nil
	}
	if scene.WorkerPool, err = p.workerPool(ctx, scene.Pool.ClusterKey(), previewed); err != nil {
		return scene, hubobject.ReadProblem(err)
	}
	return scene, checkWorkerPool(scene.WorkerPool, scene.Cluster)
}

// inheritsFromWorkers tells a pool that is about to get its first set.
func inheritsFromWorkers(scene pool.Scene) bool {
	return scene.Pool.Spec.Name != pool.RoleWorker && scene.Pool.DeletionTimestamp == nil &&
		len(scene.Owned()) == 0 && len(plan.Check(scene.Pool, scene.Cluster)) == 0
}

// workerPool is nil if the cluster has none. A pool of any other name than this one owns nothing.
func (p Planner) workerPool(ctx context.Context, cluster types.NamespacedName,
	previewed []*hivev1.MachinePool,
) (found *hivev1.MachinePool, err error) {
	key := types.NamespacedName{Namespace: cluster.Namespace, Name: cluster.Name + "-" + pool.RoleWorker}
	if i := slices.IndexFunc(previewed, func(p *hivev1.MachinePool) bool { return p.Name == key.Name }); i >= 0 {
		found = previewed[i]
	} else if found, err = p.Reader.Pool(ctx, key); err != nil {
		return nil, err
	}
	if found == nil || found.ClusterKey() != cluster || found.Spec.Name != pool.RoleWorker {
		return nil, nil
	}
	return found, nil
}

// checkWorkerPool is nil if there is no worker pool, or if what it states can be told.
func checkWorkerPool(workers *hivev1.MachinePool, cluster *hivev1.ClusterDeployment) *pool.Problem {
	if workers == nil {
		return nil
	}
	fault := hubobject.PoolProblem(workers)
	if fault == nil {
		machine := *workers
		machine.Spec.Autoscaling = nil // A size is not inherited.
		faults := platform.Validate(&machine, cluster)
		if len(faults) == 0 {
			return nil
		}
		fault = faults[0]
	}
	return pool.Problemf(hubobject.ReadFailed,
		"A new pool must not inherit what MachinePool %s states, and that cannot be told. %s", workers.Name, fault.Message).
		Fix("Correct MachinePool " + workers.Name + ". Until then this pool gets no MachineSet.")
}
