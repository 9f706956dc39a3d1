package machinepool

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Most of the heap is the spokes' mirrors and connections, which stay, so Go's default would double a large fleet's
// memory for nothing. A small heap still gets minHeadroom, or it would be collected all the time.
const (
	minGCPercent, maxGCPercent = 20, 200
	minHeadroom                = 21 << 20
	// bytesPerSpoke is about what the heap comes to for each connected spoke of 30 Nodes, headroom included.
	bytesPerSpoke = 410 << 10
)

// gcPercentFor lets a fleet that is still connecting fill the room that it is about to need anyway.
// It stops short of that, since a fleet of smaller spokes needs less.
func gcPercentFor(liveBytes int64, spokes int) int {
	headroom := max(minHeadroom, int64(spokes)*bytesPerSpoke-liveBytes-minHeadroom)
	return int(min(max(100*headroom/max(liveBytes, 1), minGCPercent), maxGCPercent))
}

// paceGC keeps GOGC in step with the heap until the context ends, unless the user has set it.
func (r *reconciler) paceGC(ctx context.Context) error {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	clusters := sets.New[types.NamespacedName]()
	for _, p := range r.ownPools(ctx) {
		clusters.Insert(p.ClusterKey())
	}
	spokes := clusters.Len()
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/gogc:percent"},
	}
	wait.UntilWithContext(ctx, func(context.Context) {
		metrics.Read(samples)
		live, current := int64(samples[0].Value.Uint64()+samples[1].Value.Uint64()), int(samples[2].Value.Uint64())
		// Setting it stops the world.
		if percent := gcPercentFor(live, spokes); percent != current {
			debug.SetGCPercent(percent)
		}
	}, time.Second)
	return nil
}
