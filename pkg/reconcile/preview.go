package reconcile

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/apply"
	"poolkeeper.io/poolkeeper/pkg/capacity"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
)

// Previewer plans for the commands, from one reading of each spoke. It writes nothing.
type Previewer struct {
	Planner

	// Read takes one snapshot of a spoke. spoke.Read is the real one.
	Read func(context.Context, spoke.Target) (model.Snapshot, *problem.Problem)
}

// Observe returns the scene of one pool. The cluster is nil if there is none.
func (p Previewer) Observe(
	ctx context.Context, pool *hivev1.MachinePool, cluster *hivev1.ClusterDeployment,
) (model.Scene, *problem.Problem) {
	switch checked := precheck(pool, cluster); {
	case checked.obstacle != nil:
		return model.Scene{}, checked.obstacle
	case checked.fake:
		return model.Scene{}, problem.New(problem.ClusterNotInstalled, "ClusterDeployment %s is a fake cluster.",
			cluster.Name)
	}
	snapshot, obstacle := p.Read(ctx, targetOf(ctx, p.Secrets, cluster))
	if obstacle != nil {
		return model.Scene{}, obstacle
	}
	return p.scene(ctx, pool, cluster, snapshot)
}

// PlanEach has decide plan each of one cluster's pools that a pass would plan. The cluster is nil if there is none.
func (p Previewer) PlanEach(
	ctx context.Context, cluster *hivev1.ClusterDeployment, pools []*hivev1.MachinePool,
	decide func(model.Scene) plan.Plan,
) []plan.Plan {
	read := sync.OnceValues(func() (model.Snapshot, *problem.Problem) {
		return p.Read(ctx, targetOf(ctx, p.Secrets, cluster))
	})
	plans := make([]plan.Plan, len(pools))
	for i, pool := range pools {
		checked := precheck(pool, cluster)
		if checked.fake || isFinalized(pool, checked) {
			continue
		}
		scene, obstacle := model.Scene{Pool: pool, Cluster: cluster}, checked.obstacle
		if obstacle == nil {
			scene.Spoke, obstacle = read()
		}
		if obstacle == nil {
			scene, obstacle = p.scene(ctx, pool, cluster, scene.Spoke, pools...)
		}
		if obstacle == nil {
			plans[i] = decide(scene)
			continue
		}
		plans[i] = plan.Refuse(scene, []*problem.Problem{obstacle})
		plans[i].Changes = nil // The controller stops at an obstacle.
	}
	return plans
}

// Preview returns what the controller's next pass would do for each of one cluster's pools. It waits for the cloud.
func (p Previewer) Preview(
	ctx context.Context, cluster *hivev1.ClusterDeployment, pools []*hivev1.MachinePool,
) []plan.Plan {
	var snapshot model.Snapshot
	decide := func(scene model.Scene) plan.Plan {
		snapshot = scene.Spoke
		return p.Plan(ctx, scene)
	}
	plans := p.PlanEach(ctx, cluster, pools, decide)
	terminating := sync.OnceValues(func() (bool, error) { return p.Reader.Terminating(ctx, pools[0].Namespace) })
	for i, pool := range pools {
		deletes := slices.ContainsFunc(plans[i].Changes,
			func(c model.Change) bool { return apply.NeedsConfirmation(c, pool) })
		if !deletes && pool.DeletionTimestamp == nil {
			continue
		}
		switch goes, err := terminating(); {
		case goes:
			plans[i] = p.PlanEach(ctx, hub.AsDeleting(cluster), pools[i:i+1], decide)[0]
		case err != nil && deletes:
			plans[i].Problems = append(plans[i].Problems, hub.ReadProblem(err))
		}
	}
	guardLastWorkers(pools, plans, snapshot)
	return plans
}

// AsDeleted returns a pool as deleting it would leave it, for Preview.
// One without the finalizer is taken to get it first.
func AsDeleted(p *hivev1.MachinePool) *hivev1.MachinePool {
	deleted := p.DeepCopy()
	if deleted.DeletionTimestamp == nil {
		deleted.DeletionTimestamp = new(metav1.Now())
		controllerutil.AddFinalizer(deleted, hub.Finalizer)
	}
	return deleted
}

// guardLastWorkers is for pools that take a cluster's last worker only together, which no one plan can see.
// It names each pool without whose changes a worker would stay.
func guardLastWorkers(pools []*hivev1.MachinePool, plans []plan.Plan, snapshot model.Snapshot) {
	takesLast := func(plans ...plan.Plan) bool {
		var changes []model.Change
		for _, planned := range plans {
			changes = append(changes, planned.Changes...)
		}
		return capacity.TakesLastWorker(snapshot, changes)
	}
	if !takesLast(plans...) {
		return
	}
	for i := range plans {
		if takesLast(plans[i]) || takesLast(slices.Concat(plans[:i], plans[i+1:])...) {
			continue
		}
		last := problem.New(problem.LastWorkers,
			"With the other pools of this plan, this takes the cluster's last worker.")
		if annotations.ReadOptions(pools[i].Annotations).AllowNoWorkers {
			plans[i].Warnings = append(plans[i].Warnings, last.Fix("Keep one of them, unless that is what you want."))
		} else {
			plans[i].Problems = append(plans[i].Problems,
				last.Fix("Keep one of them, or annotate the pool "+annotations.AllowNoWorkers+"=true."))
		}
	}
}
