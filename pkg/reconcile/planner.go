package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/account"
	"poolkeeper.io/poolkeeper/pkg/spoke"
)

// Planner takes a pool as far as its plan, for the controller and the commands alike. It is safe for concurrent use.
type Planner struct {
	Secrets model.Secrets
	Clouds  providers.Clouds
	// Reader finds the other pools that a plan depends on. It may be a cache, except for Preview.
	Reader hub.Source
	// PoolsOf lists a cluster's pools from memory. It is nil for a command.
	PoolsOf func(ctx context.Context, cluster types.NamespacedName) []*hivev1.MachinePool

	RegistrationGrace time.Duration
	// ProtectLastWorkers holds any change that would take a cluster's last worker.
	ProtectLastWorkers bool
}

// NewClouds returns look-ups in the real clouds. The registerer may be nil.
func NewClouds(secrets model.Secrets, policy account.Policy, registerer prometheus.Registerer) providers.Clouds {
	readSpoke := func(ctx context.Context, cluster *hivev1.ClusterDeployment, path string) ([]byte, error) {
		return spoke.Get(ctx, targetOf(ctx, secrets, cluster), path)
	}
	return providers.NewClouds(account.New(policy, secrets).Of, readSpoke, registerer)
}

// Resolved is what a pool's platform knows of a scene so far.
type Resolved struct {
	// refusals are why the pool is invalid. With any, or for a pool that is being deleted, there is no layout.
	refusals []*problem.Problem
	layout   model.Layout
	readers  lookup.Readers
}

// Resolve never waits, and starts no look-up.
func (p Planner) Resolve(ctx context.Context, scene model.Scene, schedule *lookup.Schedule) (resolved Resolved) {
	if scene.Pool.DeletionTimestamp != nil {
		return resolved
	}
	if resolved.refusals = plan.Check(scene.Pool, scene.Cluster); len(resolved.refusals) > 0 {
		return resolved
	}
	own, _ := p.Clouds.Of(scene.Pool) // Check has made sure of it.
	resolved.layout, resolved.readers = own.Layout(ctx, scene, schedule)
	return resolved
}

// Plan is for the scene that was resolved. It also returns what the next plan needs to know.
func (r Resolved) Plan(scene model.Scene) (planned plan.Plan, questions lookup.Questions) {
	switch {
	case scene.Pool.DeletionTimestamp != nil:
		return plan.Removal(scene), lookup.Questions{}
	case len(r.refusals) > 0:
		planned = plan.Refuse(scene, r.refusals)
	default:
		planned = plan.Make(scene, r.layout)
	}
	planned.Problems = withOverrideHint(scene.Pool, planned.Problems)
	questions = r.readers.Questions()
	planned.AwaitsPreflight = planned.AwaitsPreflight || questions.AwaitsAdvice
	return planned, questions
}

// Plan waits for the cloud and plans a scene whose cluster is installed.
// If the context ends, the plan is still Pending.
func (p Planner) Plan(ctx context.Context, scene model.Scene) plan.Plan {
	schedule := lookup.OneOff(time.Now())
	for {
		planned, questions := p.Resolve(ctx, scene, schedule).Plan(scene)
		if !planned.Pending && !planned.AwaitsPreflight {
			return planned
		}
		if questions.Await(ctx) != nil {
			planned.Pending = true
			return planned
		}
	}
}

// withOverrideHint completes the remedies that ask for an edit of spec.platform,
// which the hub refuses without the annotation.
func withOverrideHint(p *hivev1.MachinePool, problems []*problem.Problem) []*problem.Problem {
	if p.UID == "" || annotations.IsTrue(p.Annotations[annotations.Override]) {
		return problems
	}
	ofPlatform := []problem.Reason{
		problem.SubnetsNotFound, problem.MoreThanOneSubnetForZone, problem.NoSubnetForAvailabilityZone,
		problem.SubnetInAnotherVPC,
		problem.InstanceTypeNotOffered, problem.ArchitectureMismatch, problem.SecurityGroupOptionConflict,
		problem.TooManyPlacements, problem.GenerationFailed,
	}
	hinted := slices.Clone(problems)
	for i, fault := range problems {
		if fault.Remedy != "" && slices.Contains(ofPlatform, fault.Reason) {
			hinted[i] = new(*fault).Fix(fault.Remedy + " An edit of the pool's spec.platform needs its annotation " +
				annotations.Override + "=true.")
		}
	}
	return hinted
}
