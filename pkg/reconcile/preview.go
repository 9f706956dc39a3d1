package reconcile

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/capacity"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
)

// Preview returns what the controller's next pass would do for each of one cluster's pools, and writes nothing.
// The cluster is nil if there is none. It waits for the cloud, and fails only if the context ends.
func (p Planner) Preview(ctx context.Context, cluster *hivev1.ClusterDeployment,
	pools []*hivev1.MachinePool,
) ([]plan.Plan, error) {
	read := sync.OnceValues(func() (model.Snapshot, *problem.Problem) {
		return spoke.Read(ctx, targetOf(ctx, p.Secrets, cluster))
	})
	terminating := sync.OnceValues(func() (bool, error) { return p.Reader.Terminating(ctx, pools[0].Namespace) })
	plans := make([]plan.Plan, len(pools))
	for i, each := range pools {
		plans[i] = p.previewPool(ctx, each, cluster, pools, read)
		deletes := slices.ContainsFunc(plans[i].Changes,
			func(c model.Change) bool { return needsConfirmation(c, each) })
		if p.asHive || p.Reader == nil || (!deletes && each.DeletionTimestamp == nil) {
			continue
		}
		switch goes, err := terminating(); {
		case goes:
			plans[i] = p.previewPool(ctx, each, hub.AsDeleting(cluster), pools, read)
		case err != nil && deletes:
			plans[i].Problems = append(plans[i].Problems, hub.ReadProblem(err))
		}
	}
	if !p.asHive && slices.ContainsFunc(plans, func(planned plan.Plan) bool { return len(planned.Changes) > 0 }) {
		snapshot, _ := read() // Without it there would be no changes.
		guardLastWorkers(pools, plans, snapshot)
	}
	return plans, ctx.Err()
}

func (p Planner) previewPool(ctx context.Context, of *hivev1.MachinePool, cluster *hivev1.ClusterDeployment,
	previewed []*hivev1.MachinePool, read func() (model.Snapshot, *problem.Problem),
) plan.Plan {
	checked := precheck(of, cluster)
	if checked.fake || isFinalized(of, checked) {
		return plan.Plan{}
	}
	scene, obstacle := model.Scene{Pool: of, Cluster: cluster, ProtectLastWorkers: !p.asHive}, checked.obstacle
	if obstacle == nil {
		scene.Spoke, obstacle = read()
	}
	if obstacle == nil {
		scene, obstacle = p.withOtherPools(ctx, scene, previewed...)
	}
	if obstacle != nil {
		refusal := plan.Refuse(scene, []*problem.Problem{obstacle})
		refusal.Changes = nil // The controller stops at an obstacle.
		return refusal
	}
	return p.Plan(ctx, scene)
}

// AsDeleted returns a pool as deleting it would leave it, for Preview.
// One without the finalizer is taken to get it first.
func AsDeleted(p *hivev1.MachinePool) *hivev1.MachinePool {
	deleted := p.DeepCopy()
	if deleted.DeletionTimestamp == nil {
		deleted.DeletionTimestamp = new(metav1.Now())
		controllerutil.AddFinalizer(deleted, Finalizer)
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
