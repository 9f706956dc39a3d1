package rolloutpolicy

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/stages"
)

// Claim says who looks after a cluster's pools.
type Claim int

// Hive's pools take no part in the stages.
const (
	ThisShard Claim = iota
	OtherShard
	Hive
)

// fleetCache reads a pool anew only when it or its cluster has changed.
type fleetCache map[types.NamespacedName]cachedPool

type cachedPool struct {
	versions [2]string
	pool     stages.Pool
	counts   bool
}

func (f *fleetCache) read(
	ctx context.Context, from client.Reader, claim func(*hivev1.ClusterDeployment) Claim,
) (stages.Fleet, error) {
	var pools hub.PoolList
	var clusters hub.ClusterList
	if err := errors.Join(from.List(ctx, &pools, client.UnsafeDisableDeepCopy),
		from.List(ctx, &clusters, client.UnsafeDisableDeepCopy)); err != nil {
		return stages.Fleet{}, err
	}
	fleet := stages.Fleet{Pools: make([]stages.Pool, 0, len(pools.Items))}
	byKey := make(map[types.NamespacedName]*hivev1.ClusterDeployment, len(clusters.Items))
	for i := range clusters.Items {
		if cluster := &clusters.Items[i].ClusterDeployment; claim(cluster) != Hive {
			byKey[client.ObjectKeyFromObject(cluster)], fleet.Clusters = cluster, append(fleet.Clusters, cluster.Labels)
		}
	}
	now, next := time.Now(), make(fleetCache, len(pools.Items))
	for i := range pools.Items {
		p := &pools.Items[i].MachinePool
		key, cluster := client.ObjectKeyFromObject(p), byKey[p.ClusterKey()]
		if cluster == nil {
			continue
		}
		entry, versions := (*f)[key], [2]string{p.ResourceVersion, cluster.ResourceVersion}
		if expires := entry.pool.Expires; entry.versions != versions || (!expires.IsZero() && !now.Before(expires)) {
			entry.pool, entry.counts = stages.ReadPool(p, cluster, now)
			entry.versions, entry.pool.OfOtherShard = versions, claim(cluster) == OtherShard
		}
		if next[key] = entry; entry.counts {
			fleet.Pools = append(fleet.Pools, entry.pool)
		}
	}
	*f = next
	return fleet, nil
}
