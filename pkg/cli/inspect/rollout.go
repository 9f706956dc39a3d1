package inspect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/hub/predecessor"
	"poolkeeper.io/poolkeeper/pkg/stages"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
)

// Fleet is the whole hub as the stages see it.
type Fleet struct {
	stages.Fleet

	// stored has the pools that take part, by their Key.
	stored map[string]*hivev1.MachinePool
}

// Fleet reads every pool and ClusterDeployment. While Hive's controller runs, its clusters take no part.
func (h *Hub) Fleet(ctx context.Context) (Fleet, error) {
	pools, _, err := h.list(ctx, Scope{})
	if err != nil {
		return Fleet{}, err
	}
	listed, _, err := listAll[*hub.Cluster](ctx, h.client, &hub.ClusterList{}, client.ListOptions{})
	if err != nil {
		return Fleet{}, fmt.Errorf("listing ClusterDeployments on the hub: %w", err)
	}
	fleet, hiveRuns := Fleet{stored: map[string]*hivev1.MachinePool{}}, h.hiveState(ctx).State == view.HiveNotStopped
	clusters := map[types.NamespacedName]*hivev1.ClusterDeployment{}
	for _, each := range listed {
		if cluster := &each.ClusterDeployment; !hiveRuns || predecessor.IsTakenOver(cluster) {
			clusters[client.ObjectKeyFromObject(each)], fleet.Clusters = cluster, append(fleet.Clusters, each.Labels)
		}
	}
	now := time.Now()
	for _, p := range pools {
		if pool, takesPart := stages.ReadPool(p, clusters[p.ClusterKey()], now); takesPart {
			fleet.Pools, fleet.stored[pool.Key] = append(fleet.Pools, &pool), p
		}
	}
	return fleet, nil
}

// Survey says where the changes have got to under a policy, which may be nil. The controller's flags cannot be seen,
// so their stage is taken to exist if a pool that it would cover reports a turn or a wait.
func (f Fleet) Survey(policy *policyv1.RolloutPolicy) stages.Decision {
	var flags stages.Flags
	if slices.ContainsFunc(f.Pools, func(p *stages.Pool) bool {
		phase, _ := p.Phase()
		return phase.Waits() && annotations.ReadOptions(f.stored[p.Key].Annotations).MayReplace() ||
			slices.Contains([]stages.Phase{stages.Rolling, stages.Halted, stages.Soaking}, phase)
	}) {
		flags.MaxConcurrent = 1 // A survey gives out no turn, so the number does not matter.
	}
	return stages.Survey(stages.NewPolicy(policy, flags), hub.LedgerOf(policy), f.Fleet, time.Now())
}

// Policies reaches the hub's RolloutPolicy.
func (h *Hub) Policies() hub.Policies { return hub.Policies{Client: h.raw} }

// Policy is nil if there is none. The version is empty if the hub lacks the CRD.
func (h *Hub) Policy(ctx context.Context) (policy *policyv1.RolloutPolicy, version string, err error) {
	if policy, version, err = h.Policies().Read(ctx); err != nil {
		err = fmt.Errorf("reading the RolloutPolicy on the hub: %w", err)
	}
	return policy, version, err
}

// Rollout says where the hub's changes have got to.
func (h *Hub) Rollout(ctx context.Context) (view.Rollout, error) {
	rollout, _, err := h.rollout(ctx)
	return rollout, err
}

func (h *Hub) rollout(ctx context.Context) (_ view.Rollout, version string, err error) {
	policy, version, err := h.Policy(ctx)
	if err != nil {
		return view.Rollout{}, "", err
	}
	fleet, err := h.Fleet(ctx)
	if err != nil {
		return view.Rollout{}, "", err
	}
	rollout := view.NewRollout(policy, fleet.Survey(policy), fleet.Pools, fleet.stored, time.Now())
	rollout.Warnings = h.leaseWarnings(ctx, "")
	return rollout, version, ctx.Err()
}

// WatchRollout is like Watch. It reads the hub again whenever the policy changes, as its counts do with each turn.
func (h *Hub) WatchRollout(ctx context.Context, show func(view.Rollout) error, interrupted func(error)) error {
	for first := true; ; first = false {
		rollout, version, err := h.rollout(ctx)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // An interrupt is how a watch ends.
		case err != nil && first:
			return err
		case err != nil:
			interrupted(err)
		default:
			if err := show(rollout); err != nil {
				return err
			}
		}
		waiting, cancel := context.WithTimeout(ctx, refresh/2)
		if version == "" || h.Policies().AwaitChange(waiting, version) != nil {
			<-waiting.Done()
		}
		cancel()
		_ = backoff.Sleep(ctx, debounce) // The next reading notices an interrupt.
	}
}
