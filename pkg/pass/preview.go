package pass

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/internal/capacity"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

// AsDeleted returns a pool as deleting it would leave it, for Preview. One without the finalizer is taken to get it first.
func AsDeleted(p *hivev1.MachinePool) *hivev1.MachinePool {
	deleted := p.DeepCopy()
	if deleted.DeletionTimestamp == nil {
		deleted.DeletionTimestamp = new(metav1.Now())
		controllerutil.AddFinalizer(deleted, finalizer)
	}
	return deleted
}

// guardLastWorkers is for pools that take a cluster's last worker only together, which no one plan can see.
// It names each pool without whose changes a worker would stay.
func guardLastWorkers(pools []*hivev1.MachinePool, plans []plan.Plan, snapshot pool.Snapshot) {
	takesLast := func(plans ...plan.Plan) bool {
		var changes []pool.Change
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
		last := pool.Problemf(pool.LastWorkers, "With the other pools of this plan, this takes the cluster's last worker.")
		if pool.ReadOptions(pools[i].Annotations).AllowNoWorkers {
			plans[i].Warnings = append(plans[i].Warnings, last.Fix("Keep one of them, unless that is what you want."))
		} else {
			plans[i].Problems = append(plans[i].Problems,
				last.Fix("Keep one of them, or annotate the pool "+pool.AnnotationAllowNoWorkers+"=true."))
		}
	}
}
