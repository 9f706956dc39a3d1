package rolloutpolicy

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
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

// fleetCache reads a pool anew only when it or its cluster has changed. It takes the informers' own objects:
// a client's List would copy the whole hub for each decision.
type fleetCache struct {
	pools, clusters toolscache.SharedInformer
	byPool          map[types.NamespacedName]*cachedPool
	reads           int
}

type cachedPool struct {
	versions [2]string
	pool     stages.Pool
	counts   bool
	// lastRead is the number of the last read that found the pool.
	lastRead int
}

// read is not ok until the informers have the whole hub.
func (f *fleetCache) read(claim func(*hivev1.ClusterDeployment) Claim) (_ stages.Fleet, ok bool) {
	if !f.pools.HasSynced() || !f.clusters.HasSynced() {
		return stages.Fleet{}, false
	}
	pools, clusters := f.pools.GetStore().List(), f.clusters.GetStore().List()
	fleet := stages.Fleet{Pools: make([]*stages.Pool, 0, len(pools))}
	byKey := make(map[types.NamespacedName]*hivev1.ClusterDeployment, len(clusters))
	for _, item := range clusters {
		if cluster := &item.(*hub.Cluster).ClusterDeployment; claim(cluster) != Hive {
			byKey[client.ObjectKeyFromObject(cluster)], fleet.Clusters = cluster, append(fleet.Clusters, cluster.Labels)
		}
	}
	f.reads++
	now := time.Now()
	for _, item := range pools {
		p := &item.(*hub.Pool).MachinePool
		key, cluster := client.ObjectKeyFromObject(p), byKey[p.ClusterKey()]
		if cluster == nil {
			continue
		}
		entry, versions := f.byPool[key], [2]string{p.ResourceVersion, cluster.ResourceVersion}
		if entry == nil || entry.versions != versions ||
			(!entry.pool.Expires.IsZero() && !now.Before(entry.pool.Expires)) {
			entry = &cachedPool{versions: versions}
			entry.pool, entry.counts = stages.ReadPool(p, cluster, now)
			entry.pool.OfOtherShard, f.byPool[key] = claim(cluster) == OtherShard, entry
		}
		if entry.lastRead = f.reads; entry.counts {
			fleet.Pools = append(fleet.Pools, &entry.pool)
		}
	}
	maps.DeleteFunc(f.byPool, func(_ types.NamespacedName, entry *cachedPool) bool { return entry.lastRead != f.reads })
	return fleet, true
}
