// Package view holds what the commands show, and lays it out for people. It is pure.
//
// The JSON form of its types is a public contract: fields may be added, but never renamed or removed.
package view

import (
	"cmp"
	"slices"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/rollout"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// formatVersion changes only if a field has to change its meaning.
const formatVersion = 1

// Identity names a pool and its cluster.
type Identity struct {
	Namespace string `json:"namespace"`
	// Name is the MachinePool's.
	Name string `json:"name"`
	// Cluster names its ClusterDeployment.
	Cluster string `json:"cluster"`
}

func identify(p *hivev1.MachinePool) Identity {
	return Identity{Namespace: p.Namespace, Name: p.Name, Cluster: p.Spec.ClusterDeploymentRef.Name}
}

func (i Identity) key() string { return i.Namespace + "/" + i.Name }

func (i Identity) compare(other Identity) int {
	return cmp.Or(cmp.Compare(i.Namespace, other.Namespace), cmp.Compare(i.Name, other.Name))
}

// Plan is the output of `poolkeeper plan`.
type Plan struct {
	FormatVersion int `json:"formatVersion"`
	// Pools are sorted by namespace and name.
	Pools   []PoolPlan  `json:"pools"`
	Summary PlanSummary `json:"summary"`
	// Skipped has the pools that --skip-inactive took out of the list and the summary.
	Skipped []Skipped `json:"skipped,omitempty"`
	// Stages names those that the policy lists, in order.
	Stages []string `json:"stages,omitempty"`
	// Problems here are about the plan as a whole, and count in the summary.
	Problems []Problem `json:"problems,omitempty"`
	// Warnings here are about the plan as a whole too.
	Warnings []Problem `json:"warnings,omitempty"`
}

// Skipped is a pool that was passed over, because its cluster is inactive.
type Skipped struct {
	Identity
	Reason problem.Reason `json:"reason"`
	Pruned bool           `json:"pruned,omitempty"`
}

// PlanSummary counts over all pools.
type PlanSummary struct {
	Pools   int `json:"pools"`
	Changes int `json:"changes"`
	Create  int `json:"create"`
	// Update includes adoptions and releases.
	Update int `json:"update"`
	Delete int `json:"delete"`
	// MachinesDeleted counts those that the next pass's deletes take.
	MachinesDeleted int `json:"machinesDeleted"`
	Problems        int `json:"problems"`
	Warnings        int `json:"warnings"`

	// Machines adds up the pools' counts.
	Machines Machines `json:"machines"`
	// MachinesAdded adds up what each pool gains.
	MachinesAdded int `json:"machinesAdded"`
	// MachinesRemoved adds up what each pool loses, so that one pool's growth hides no other's loss.
	MachinesRemoved int `json:"machinesRemoved"`
	// Unchanged counts the pools that are left out, because the hub has them as the files do.
	Unchanged int `json:"unchanged,omitempty"`
}

// PoolPlan is what the next pass would do for one pool.
type PoolPlan struct {
	Identity
	// Source is where the pool was read, if not from the hub.
	Source string `json:"source,omitempty"`
	// New is true if the hub does not have the pool yet.
	New      bool `json:"new"`
	Deleting bool `json:"deleting"`
	// Pruned is true if it is deleting because the files lack it.
	Pruned bool `json:"pruned,omitempty"`
	// NoCluster is true if neither the hub nor the files have its ClusterDeployment.
	NoCluster bool `json:"-"`
	// Stage is the pool's, under a policy that has stages.
	Stage string `json:"stage,omitempty"`

	Sets []PlannedSet `json:"sets"`
	// Changes are the next pass's writes, in order. Of a rollout, that is the next step.
	Changes  []Change  `json:"changes"`
	Problems []Problem `json:"problems"`
	Warnings []Problem `json:"warnings"`

	// Differences has a sentence for each set that departs from the pool, and would be left so.
	Differences []string `json:"differences"`
	// OutdatedMachines counts those that are to be replaced, or would need it.
	OutdatedMachines int `json:"outdatedMachines"`
	// RolloutStalled says why they are not being replaced.
	RolloutStalled string `json:"rolloutStalled,omitempty"`
	// UnsyncedMachines counts running ones that lack a label or taint, and would be left so.
	UnsyncedMachines int `json:"unsyncedMachines,omitempty"`
	// Causes counts the Machines that are to be replaced, by cause.
	Causes map[rollout.Cause]int `json:"causes,omitempty"`

	// Machines says where the edit ends, however many steps that takes.
	Machines Machines `json:"machines"`
	// Waits says which sets shrink only in a later pass, and why.
	Waits string `json:"waits,omitempty"`
}

// Machines is plan.Machines with JSON names.
type Machines struct {
	Before int `json:"before"`
	After  int `json:"after"`
	// Replaced counts those that go and have a successor, of another kind or in another zone.
	Replaced int `json:"replaced"`
}

// Site is where a set is.
type Site struct {
	Zone   string `json:"zone,omitempty"`
	Subnet string `json:"subnet,omitempty"`
	// FoundBy tells people how the subnet was found.
	FoundBy string `json:"foundBy,omitempty"`
}

func siteOf(site model.Site) Site {
	return Site{Zone: site.Zone, Subnet: site.Subnet, FoundBy: site.FoundBy}
}

// Bounds is an autoscaling range.
type Bounds struct {
	Min int32 `json:"min"`
	Max int32 `json:"max"`
}

// PlannedSet is one of a pool's MachineSets, or one that is to become so.
type PlannedSet struct {
	Name string `json:"name"`
	Site
	// Role says whether the set is kept in step, held by a problem, on its way out, or merely has the pool's label.
	Role        plan.Role `json:"role"`
	Autoscaling *Bounds   `json:"autoscaling,omitempty"`
}

// Change is one write to a spoke.
type Change struct {
	Action          model.Verb `json:"action"`
	Kind            model.Kind `json:"kind"`
	Name            string     `json:"name"`
	Why             string     `json:"why"`
	Edits           []Edit     `json:"edits"`
	MachinesDeleted int        `json:"machinesDeleted"`
}

// Edit is model.Edit with JSON names.
type Edit struct {
	Field string `json:"field"`
	// Before is absent if the field was. An empty value is a pair of quotes.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Problem is problem.Problem with JSON names.
type Problem struct {
	Reason  problem.Reason `json:"reason"`
	Message string         `json:"message"`
	Remedy  string         `json:"remedy,omitempty"`
}

func problemOf(p *problem.Problem) Problem { return Problem(*p) }

// NewPoolPlan describes one pool's plan. The source is empty for a pool that was read from the hub.
func NewPoolPlan(p *hivev1.MachinePool, source string, planned plan.Plan) PoolPlan {
	drift := cmp.Or(planned.Drift, &plan.Drift{})
	return PoolPlan{
		Identity: identify(p), Source: source, New: p.UID == "", Deleting: p.DeletionTimestamp != nil,
		Sets: order.Map(planned.Sets, func(set plan.Set) PlannedSet {
			return PlannedSet{
				Name: set.Name, Site: siteOf(set.Site), Role: set.Role, Autoscaling: (*Bounds)(set.Bounds),
			}
		}),
		Changes: order.Map(planned.Changes, func(c model.Change) Change {
			return Change{
				Action: c.Verb, Kind: c.Object().Kind(), Name: c.Object().Metadata().Name, Why: c.Why,
				Edits: order.Map(c.Edits(), func(e model.Edit) Edit { return Edit(e) }), MachinesDeleted: c.Machines,
			}
		}),
		Problems: order.Map(planned.Problems, problemOf), Warnings: order.Map(planned.Warnings, problemOf),
		Differences: append([]string{}, drift.Differences...), OutdatedMachines: drift.Outdated,
		RolloutStalled: drift.Stalled, UnsyncedMachines: len(drift.Unsynced), Causes: drift.ByCause(),
		Machines: Machines(planned.Machines), Waits: planned.Rebalancing,
	}
}

// NewPlan sorts the pools and sums them up.
func NewPlan(pools []PoolPlan) Plan {
	pools = append([]PoolPlan{}, pools...)
	slices.SortFunc(pools, func(a, b PoolPlan) int { return a.compare(b.Identity) })
	return Plan{FormatVersion: formatVersion, Pools: pools}.summed()
}

func (p Plan) summed() Plan {
	sum := PlanSummary{
		Pools: len(p.Pools), Problems: len(p.Problems), Warnings: len(p.Warnings),
		Unchanged: p.Summary.Unchanged,
	}
	for _, pool := range p.Pools {
		sum.Machines.Before += pool.Machines.Before
		sum.Machines.After += pool.Machines.After
		sum.Machines.Replaced += pool.Machines.Replaced
		sum.MachinesAdded += max(0, pool.Machines.After-pool.Machines.Before)
		sum.MachinesRemoved += max(0, pool.Machines.Before-pool.Machines.After)
		sum.Changes += len(pool.Changes)
		sum.Problems += len(pool.Problems)
		sum.Warnings += len(pool.Warnings)
		for _, change := range pool.Changes {
			sum.MachinesDeleted += change.MachinesDeleted
			switch change.Action {
			case model.Create:
				sum.Create++
			case model.Delete:
				sum.Delete++
			default:
				sum.Update++
			}
		}
	}
	p.Summary = sum
	return p
}

func isInactive(reason problem.Reason) bool {
	return slices.Contains([]problem.Reason{
		problem.ClusterHibernating, problem.ClusterPaused, problem.ClusterNotInstalled, problem.ClusterNotFound,
	}, reason)
}

// WithoutInactive moves to Skipped the pools whose cluster is hibernating, paused, not installed or being deleted.
// One that has no cluster at all stays a problem: that is what a mistyped namespace looks like.
func (p Plan) WithoutInactive() Plan {
	all := p.Pools
	p.Pools = []PoolPlan{}
	for _, each := range all {
		if len(each.Problems) == 1 && isInactive(each.Problems[0].Reason) && !each.NoCluster {
			p.Skipped = append(p.Skipped,
				Skipped{Identity: each.Identity, Reason: each.Problems[0].Reason, Pruned: each.Pruned})
		} else {
			p.Pools = append(p.Pools, each)
		}
	}
	return p.summed()
}
