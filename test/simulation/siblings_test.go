package simulation

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
)

func (h *history) cachedPools(_ context.Context, cluster types.NamespacedName) (pools []*hivev1.MachinePool) {
	for _, p := range h.cluster(cluster.Namespace).pools {
		if p.cached != nil {
			pools = append(pools, p.cached)
		}
	}
	return pools
}

// othersLack counts the ready Machines that the cluster's other pools have yet to get.
func (p *machinePool) othersLack() (lack int64) {
	for _, other := range p.livePools() {
		var least int64
		switch spec := other.live.Spec; {
		case other == p, other.live.DeletionTimestamp != nil:
		case spec.Replicas != nil:
			least = *spec.Replicas
		case spec.Autoscaling != nil:
			least = int64(spec.Autoscaling.MinReplicas)
		}
		lack += max(0, least-int64(other.secured(p.spoke.objects)))
	}
	return lack
}
