package plan

import (
	"cmp"
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// planner is what every step reads. No step changes it: each returns a value, which the next one takes.
type planner struct {
	model.Scene

	options annotations.Options
	layout  layout
	// misread has a problem for each annotation that is not understood. With any, the pool is braked.
	misread []*problem.Problem
	// sparesWorkers is true in a plan that is held for the sake of the cluster's last workers.
	sparesWorkers bool
}

func newPlanner(scene model.Scene) planner {
	return planner{Scene: scene, options: annotations.ReadOptions(scene.Pool.Annotations)}
}

// findings is what a step has to tell people.
type findings struct{ problems, warnings []*problem.Problem }

func (f *findings) report(fault *problem.Problem) { f.problems = append(f.problems, fault) }

func (f *findings) warn(warning *problem.Problem) { f.warnings = append(f.warnings, warning) }

// Make plans a pool that has passed Check and is not being deleted.
func Make(scene model.Scene, given model.Layout) Plan {
	p := newPlanner(scene)
	p.layout, p.misread = p.checkLayout(given), CheckAnnotations(scene.Pool, scene.Cluster)
	p = p.applyBrake()
	avoided := p.avoidedZones()

	paired := p.yieldToClusterAPI(p.pair())
	if refusals := p.checkZones(paired.zones); len(refusals) > 0 {
		return Refuse(scene, slices.Concat(refusals, p.misread))
	}
	sized := p.size(paired.zones, avoided)
	chooseTypes := p.fallBack
	if p.braked() {
		sized.zones, chooseTypes, avoided = p.onlyGrow(sized.zones, paired.others), p.keepTypes, nil
	}
	shaped := p.shape(sized.zones)
	typed := chooseTypes(shaped.zones)
	rolling := p.observeRollout(typed.zones)
	left := p.sortLeftovers(paired.others, shaped.zones, avoided)

	planned := p.protectLastWorkers(rolling, func(p planner) Plan {
		return p.changes(p.budget(rolling, left.sets), typed.extras)
	})

	var all findings
	for _, f := range []findings{p.layout.findings, paired.findings, sized.findings, shaped.findings, left.findings} {
		all.problems, all.warnings = append(all.problems, f.problems...), append(all.warnings, f.warnings...)
	}
	planned.Problems = order.Distinct(slices.Concat(p.misread, all.problems, planned.Problems))
	planned.Warnings = slices.Concat(all.warnings, p.gateTaintWarnings(), planned.Warnings)
	planned.Pending = p.layout.certainty == awaited || paired.pending ||
		(scene.Pool.Spec.Autoscaling != nil && scene.Spoke.AwaitsClusterAutoscaler)
	for _, z := range shaped.zones {
		if z.Lost && z.set == nil && z.held() {
			planned.Sets = append(planned.Sets, Set{Name: z.Name, Site: z.Site, Role: Held, InStatus: true, Lost: true})
		}
	}
	planned.Zones = given.Zones
	planned.AwaitsPreflight, planned.braked = shaped.awaitsPreflight, p.braked()
	return planned
}

// Refuse returns the plan that changes nothing because of the problems, except that no Machine is left without a set.
func Refuse(scene model.Scene, problems []*problem.Problem) Plan {
	refusal := Plan{Problems: problems, Refused: true}
	for _, set := range scene.Owned() {
		refusal.Sets = append(refusal.Sets, Set{Name: set.Name, Role: Held, InStatus: scene.InStatus(set)})
		refusal.Machines.Before += machinesIn(scene.Spoke, set)
	}
	refusal.Machines.After = refusal.Machines.Before
	released := newPlanner(scene).endOverdueReleases()
	refusal.Changes, refusal.Again = inOrder(released.addTo(nil)), released.again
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
	if len(changes) == 0 {
		return nil
	}
	slices.SortStableFunc(changes, func(a, b model.Change) int { return cmp.Compare(a.Stage, b.Stage) })
	return changes
}

func (p planner) gateTaintWarnings() []*problem.Problem {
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
