package reconcile

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers"
	"poolkeeper.io/poolkeeper/pkg/stages"
)

// scene is the one door to a plan: the controller and the commands all get theirs here.
// The previewed pools stand in for the hub's own.
func (p Planner) scene(
	ctx context.Context, pool *hivev1.MachinePool, cluster *hivev1.ClusterDeployment, snapshot model.Snapshot,
	previewed ...*hivev1.MachinePool,
) (model.Scene, *problem.Problem) {
	scene := model.Scene{
		Pool: pool, Cluster: cluster, Spoke: snapshot,
		Now: time.Now(), RegistrationGrace: p.RegistrationGrace, ProtectLastWorkers: p.ProtectLastWorkers,
		Turn: storedTurn(pool),
	}
	if p.PoolsOf != nil {
		scene.Siblings = slices.DeleteFunc(p.PoolsOf(ctx, pool.ClusterKey()),
			func(other *hivev1.MachinePool) bool { return other.Name == pool.Name })
	}
	var err error
	if scene.OtherOwners, err = hub.OtherOwners(ctx, p.Reader, scene); err != nil {
		return scene, hub.ReadProblem(err)
	}
	if !inheritsFromWorkers(scene) {
		return scene, nil
	}
	if scene.WorkerPool, err = p.workerPool(ctx, scene.Pool.ClusterKey(), previewed); err != nil {
		return scene, hub.ReadProblem(err)
	}
	return scene, checkWorkerPool(scene.WorkerPool, scene.Cluster)
}

// storedTurn is for a command, which does not know the controller's flags. A pool that waits for a turn says so.
func storedTurn(pool *hivev1.MachinePool) model.Turn {
	turn, progress := model.Turn{IsPreview: true}, hivev1.FindCondition(pool.Status.Conditions, model.Progressing)
	if stages.StandingOf(pool.Status).Phase.Waits() || progress.Reason == model.AwaitingTurn {
		turn.Wait = model.Wait{Reason: model.AwaitingTurn, Message: "The rollout waits for its turn."}
	}
	return turn
}

// inheritsFromWorkers tells a pool that is about to get its first set.
func inheritsFromWorkers(scene model.Scene) bool {
	return scene.Pool.Spec.Name != model.RoleWorker && scene.Pool.DeletionTimestamp == nil &&
		len(scene.Owned()) == 0 && len(plan.Check(scene.Pool, scene.Cluster)) == 0
}

// workerPool is nil if the cluster has none. A pool of any other name than this one owns nothing.
func (p Planner) workerPool(ctx context.Context, cluster types.NamespacedName,
	previewed []*hivev1.MachinePool,
) (found *hivev1.MachinePool, err error) {
	key := types.NamespacedName{Namespace: cluster.Namespace, Name: cluster.Name + "-" + model.RoleWorker}
	if i := slices.IndexFunc(previewed, func(p *hivev1.MachinePool) bool { return p.Name == key.Name }); i >= 0 {
		found = previewed[i]
	} else if found, err = p.Reader.Pool(ctx, key); err != nil {
		return nil, err
	}
	if found == nil || found.ClusterKey() != cluster || found.Spec.Name != model.RoleWorker {
		return nil, nil
	}
	return found, nil
}

// checkWorkerPool is nil if there is no worker pool, or if what it states can be told.
func checkWorkerPool(workers *hivev1.MachinePool, cluster *hivev1.ClusterDeployment) *problem.Problem {
	if workers == nil {
		return nil
	}
	fault := hub.PoolProblem(workers)
	if fault == nil {
		machine := *workers
		machine.Spec.Autoscaling = nil // A size is not inherited.
		faults := providers.Validate(&machine, cluster)
		if len(faults) == 0 {
			return nil
		}
		fault = faults[0]
	}
	return problem.New(hub.ReadFailed,
		"A new pool must not inherit what MachinePool %s states, and that cannot be told. %s",
		workers.Name, fault.Message).
		Fix("Correct MachinePool " + workers.Name + ". Until then this pool gets no MachineSet.")
}
