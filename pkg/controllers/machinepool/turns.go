package machinepool

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"poolkeeper.io/poolkeeper/pkg/stages"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
)

// limitRollouts makes rollouts wait for one of that many turns, unless it is 0.
func (r *reconciler) limitRollouts(mgr manager.Manager, limit int) error {
	if limit == 0 {
		return nil
	}
	queue := stages.NewQueue(limit)
	r.runner.TurnOffered = queue.Offered
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		for backoff.Sleep(ctx, stages.Interval) == nil {
			// Without a pass there may be no queue to wake a pool in.
			if r.hasRun() {
				r.wakeAll(queue.Update(r.ownPools(ctx), time.Now()))
			}
		}
		return nil
	}))
}

func (r *reconciler) hasRun() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.memories) > 0
}

func (r *reconciler) wakeAll(pools []types.NamespacedName) {
	for _, key := range pools {
		r.wake(key)
	}
}
