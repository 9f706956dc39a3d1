package plan

import (
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/rollout"
	"poolkeeper.io/poolkeeper/pkg/stages"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// planner is what every step reads. No step changes it: each returns a value, which the next one takes.
type planner struct {
	model.Scene

	options annotations.Options
	layout  layout
	// badAnnotations has a problem for each that is not understood. With any, the pool is braked.
	badAnnotations []*problem.Problem
	avoided        []string
	policy         rollout.Policy
	// sparesWorkers is true in a plan that is held for the sake of the cluster's last workers.
	sparesWorkers bool
}

func newPlanner(scene model.Scene) *planner {
	return &planner{Scene: scene, options: annotations.ReadOptions(scene.Pool.Annotations)}
}

// Make plans a pool that has passed Check and is not being deleted.
func Make(scene model.Scene, given model.Layout) Plan {
	p := newPlanner(scene)
	p.layout, p.badAnnotations = p.checkLayout(given), CheckAnnotations(scene.Pool, scene.Cluster)
	if faults := p.checkMaxAge(); faults != nil {
		p.badAnnotations, p.options.MaxAge = append(p.badAnnotations, faults...), 0
	}
	p.avoided, p.policy = p.avoidedZones(), p.rolloutPolicy()
	found := &problem.Findings{
		Problems: slices.Concat(p.badAnnotations, p.layout.Problems), Warnings: slices.Clone(given.Warnings),
	}

	paired, others := p.pair(found)
	paired, awaitsSpoke := p.yieldToClusterAPI(paired, found)
	if refusals := p.checkZones(paired); len(refusals) > 0 {
		return Refuse(scene, slices.Concat(refusals, p.badAnnotations))
	}
	sized := p.size(paired, found)
	if p.braked() {
		sized, p.avoided = p.onlyGrow(sized, others), nil
	}
	shaped, awaitsPreflight := p.shape(sized, found)
	left := p.sortLeftovers(others, shaped, found)
	planned := p.protectLastWorkers(func(p *planner) Plan {
		zones, writes := p.fallBack(shaped)
		return p.changes(p.budget(zones, left, writes))
	})

	planned = p.withHealthCheck(planned)
	planned.Problems = order.Distinct(slices.Concat(found.Problems, planned.Problems))
	planned.Warnings = slices.Concat(found.Warnings, p.gateTaintWarnings(), planned.Warnings)
	planned.Pending = p.layout.certainty == awaited || awaitsSpoke ||
		(scene.Pool.Spec.Autoscaling != nil && scene.Spoke.AwaitsClusterAutoscaler)
	for _, z := range shaped {
		if z.Lost && z.set == nil && z.held() {
			planned.Sets = append(planned.Sets, Set{Name: z.Name, Site: z.Site, Role: Held, InStatus: true, Lost: true})
		}
	}
	planned.Zones, planned.AwaitsPreflight, planned.keepsTemplates = given.Zones, awaitsPreflight, p.keepsTemplates()
	planned.Effect, planned.Rolls = p.effectOf(planned), p.policy.Surge != nil
	planned.WantsTurn = planned.Drift != nil && planned.Drift.WantsTurn
	return planned
}

// Refuse returns the plan that changes nothing because of the problems, except that no Machine is left without a set.
func Refuse(scene model.Scene, problems []*problem.Problem) Plan {
	refusal := Plan{Problems: problems, Refused: true, Effect: stages.Effect{Refused: true}}
	for _, set := range scene.Owned() {
		refusal.Sets = append(refusal.Sets, Set{Name: set.Name, Role: Held, InStatus: scene.InStatus(set)})
		refusal.Machines.Before += machinesIn(scene.Spoke, set)
	}
	refusal.Machines.After = refusal.Machines.Before
	released := rollout.GiveUp(scene, newPlanner(scene).guardsWorkers())
	refusal.Changes, refusal.Again = inOrder(released.AddTo(nil)), released.Again
	return refusal
}

// machinesIn includes those that were asked for and do not show yet, so that no count understates a loss.
func machinesIn(spoke model.Snapshot, set *model.MachineSet) int {
	return max(len(spoke.MachinesOf(set.Name)), int(set.Replicas))
}

// inOrder drops the updates that alter nothing, and sorts the rest by stage.
func inOrder(changes []model.Change) []model.Change {
	changes = slices.DeleteFunc(changes,
		func(c model.Change) bool { return c.Before != nil && c.After != nil && len(c.Edits()) == 0 })
	return slices.SortedStableFunc(slices.Values(changes),
		func(a, b model.Change) int { return int(a.Stage - b.Stage) })
}

func (p *planner) gateTaintWarnings() []*problem.Problem {
	var warnings []*problem.Problem
	for _, taint := range p.Pool.Spec.Taints {
		if strings.HasPrefix(taint.Key, readiness.TaintPrefix) {
			warnings = append(warnings, problem.New(problem.GateTaintInPool,
				"spec.taints holds %s, which the spoke would put back each time that its gate opens.", taint.Key).
				Fix("Remove it from the pool, and let a NodeReadinessRule set it."))
		}
	}
	return warnings
}
