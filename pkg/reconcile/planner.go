package reconcile

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/providers"
	"poolkeeper.io/poolkeeper/pkg/providers/aws"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/account"
	"poolkeeper.io/poolkeeper/pkg/spoke"
)

// Planner takes a pool as far as its plan, for the controller and the commands alike. It is safe for concurrent use.
type Planner struct {
	Secrets model.Secrets
	Clouds  providers.Clouds
	// Reader finds the other pools that a plan depends on. It may be a cache, except for Preview.
	Reader hub.Source

	RegistrationGrace time.Duration
	// ProtectLastWorkers holds any change that would take a cluster's last worker.
	ProtectLastWorkers bool
}

// NewClouds returns look-ups in the real clouds. The registerer may be nil.
func NewClouds(secrets model.Secrets, policy account.Policy, registerer prometheus.Registerer) providers.Clouds {
	clouds := providers.NewClouds()
	clouds.AWS = aws.NewPlatform(account.New(policy, secrets).Of, registerer)
	return clouds
}

// Resolved is what a pool's platform knows of a scene so far.
type Resolved struct {
	// refusals are why the pool is invalid. With any, or for a pool that is being deleted, there is no layout.
	refusals []*problem.Problem
	layout   model.Layout
	// startLookups asks for what the layout, or planning it, found lacking.
	startLookups func() lookup.Progress
}

// Resolve never waits, and starts no look-up.
func (p Planner) Resolve(ctx context.Context, scene model.Scene, caller provider.Caller) Resolved {
	resolved := Resolved{startLookups: func() lookup.Progress { return lookup.Progress{} }}
	if scene.Pool.DeletionTimestamp != nil {
		return resolved
	}
	if resolved.refusals = plan.Check(scene.Pool, scene.Cluster); len(resolved.refusals) > 0 {
		return resolved
	}
	own, _ := p.Clouds.Of(scene.Pool) // Check has made sure of it.
	caller.ReadSpoke = func(ctx context.Context, path string) ([]byte, error) {
		return spoke.Get(ctx, targetOf(ctx, p.Secrets, scene.Cluster), path)
	}
	resolved.layout, resolved.startLookups = own.Layout(ctx, scene, caller)
	return resolved
}

// Plan is for the scene that was resolved.
func (r Resolved) Plan(scene model.Scene) (planned plan.Plan) {
	switch {
	case scene.Pool.DeletionTimestamp != nil:
		return plan.Removal(scene)
	case len(r.refusals) > 0:
		planned = plan.Refuse(scene, r.refusals)
	default:
		planned = plan.Make(scene, r.layout)
	}
	planned.Problems = withOverrideHint(scene.Pool, planned.Problems)
	return planned
}

// planAndAsk also starts the look-ups. The time is when to resolve again without being woken, or zero.
func (r Resolved) planAndAsk(scene model.Scene) (plan.Plan, time.Time) {
	planned := r.Plan(scene)
	progress := r.startLookups()
	planned.AwaitsPreflight = planned.AwaitsPreflight || progress.AwaitsAdvice
	return planned, progress.Next
}

// Plan waits for the cloud and plans a scene whose cluster is installed.
// If the context ends, the plan is still Pending.
func (p Planner) Plan(ctx context.Context, scene model.Scene) plan.Plan {
	answered := make(chan struct{}, 1)
	caller := provider.Caller{Schedule: lookup.OneOff(time.Now()), Wake: func() {
		select {
		case answered <- struct{}{}:
		default:
		}
	}}
	for {
		planned, again := p.Resolve(ctx, scene, caller).planAndAsk(scene)
		if !planned.Pending && !planned.AwaitsPreflight {
			return planned
		}
		var due <-chan time.Time
		if !again.IsZero() {
			due = time.After(time.Until(again))
		}
		select {
		case <-answered:
		case <-due:
		case <-ctx.Done():
			planned.Pending = true
			return planned
		}
	}
}
