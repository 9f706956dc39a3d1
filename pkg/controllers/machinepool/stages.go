package machinepool

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/controllers/rolloutpolicy"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/hub/predecessor"
	"poolkeeper.io/poolkeeper/pkg/stages"
)

// setupStages adds the controller that gives out turns, and has each pass ask it.
func (r *reconciler) setupStages(
	ctx context.Context, mgr manager.Manager, options Options, metrics prometheus.Registerer,
) error {
	hubClient, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	turns := &rolloutpolicy.Controller{
		Policies: hub.Policies{Client: hubClient.RESTClient()}, Claim: r.claim,
		Flags: stages.Flags{MaxConcurrent: options.MaxConcurrentRollouts, Soak: options.RolloutSoak},
		Wake: func(pool types.NamespacedName) {
			if r.hasRun() { // Until then there may be no queue, and every pool has its first pass to come.
				r.wake(pool)
			}
		},
	}
	r.runner.Permit = turns.Permit
	return turns.Setup(ctx, mgr, metrics)
}

func (r *reconciler) claim(cluster *hivev1.ClusterDeployment) rolloutpolicy.Claim {
	switch {
	case r.takenOverOnly && !predecessor.IsTakenOver(cluster):
		return rolloutpolicy.Hive
	case r.manages(cluster):
		return rolloutpolicy.ThisShard
	default:
		return rolloutpolicy.OtherShard
	}
}

func (r *reconciler) hasRun() bool {
	r.pools.mu.Lock()
	defer r.pools.mu.Unlock()
	return len(r.pools.byPool) > 0
}
