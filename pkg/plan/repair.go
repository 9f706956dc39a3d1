package plan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

const (
	// repairAfter outlasts the reboot of an upgrade.
	repairAfter = 10 * time.Minute
	// pastGrace lets the pool report a Machine that does not join, before the check deletes it.
	pastGrace = 5 * time.Minute
	// ourPause tells our pause of a check from anyone else's.
	ourPause = "poolkeeper"
)

func (p *planner) healthCheckName() string { return p.NamePrefix() + "-auto-repair" }

// ownHealthCheck is nil if there is none. One of another name or label is someone else's.
func (p *planner) ownHealthCheck() *model.HealthCheck {
	check := p.Spoke.HealthChecks[p.healthCheckName()]
	if check == nil || check.Deleting || check.Pool() != p.Pool.Spec.Name ||
		slices.ContainsFunc(p.Owned(), p.HasOtherOwner) {
		return nil
	}
	return check
}

// unreadableHealthChecks is nil unless they cannot be listed.
func (p *planner) unreadableHealthChecks() *problem.Problem {
	why, unreadable := p.Spoke.Unreadable[model.KindHealthCheck]
	if !unreadable {
		return nil
	}
	return problem.New(problem.HealthCheckSyncFailed, "The cluster's MachineHealthChecks cannot be listed: %s.", why).
		Fix("Let the kubeconfig list, watch, create, patch and delete them in " + model.Namespace + ".")
}

// withHealthCheck adds the writes that give a pool with auto-repair its one MachineHealthCheck, and any other none.
func (p *planner) withHealthCheck(planned Plan) Plan {
	own, wanted := p.ownHealthCheck(), p.options.AutoRepair
	if own == nil && !wanted && !slices.ContainsFunc(p.Owned(), (*model.MachineSet).HasHealthCheck) {
		return planned
	}
	if fault := p.unreadableHealthChecks(); fault != nil {
		planned.Problems = append(planned.Problems, fault)
		return planned
	}
	sets := slices.DeleteFunc(planned.Members(p.Spoke.After(planned.Changes)),
		func(set *model.MachineSet) bool { return set.ClusterAPI || !p.owns(set) })
	name := p.healthCheckName()
	var changes []model.Change
	switch {
	case own != nil && !wanted && !p.braked():
		changes = append(changes,
			model.Deleting(own, model.StageFollow, name, "the pool no longer asks for auto-repair"))
	case !wanted, len(sets) == 0, slices.ContainsFunc(p.Owned(), p.HasOtherOwner):
	case own != nil:
		changes = append(changes, model.Updating(own, p.healthCheck(*own, sets), model.StageFollow, name,
			"it follows the pool's sets, and pauses while a rollout or a fallback awaits a Machine"))
	case p.Spoke.HealthChecks[name] != nil:
		planned.Problems = append(planned.Problems, problem.New(problem.HealthCheckSyncFailed,
			"MachineHealthCheck %s is not the pool's, or is being deleted, so the pool has none.", name).
			Fix("Delete it, or remove the pool's annotation "+annotations.AutoRepair+"."))
	default:
		made := model.HealthCheck{
			Meta: model.Meta{Name: name}, Labels: map[string]string{model.LabelPool: p.Pool.Spec.Name},
		}
		changes = append(changes, model.Change{
			Verb: model.Create, After: p.healthCheck(made, sets), Stage: model.StageFollow, Serves: name,
			Why: "the pool asks for auto-repair",
		})
	}

	// The sets say so before there is a check, and until it is gone. So no restart can forget one.
	var records model.Writes
	record := map[string]string{annotations.HealthCheck: ""}
	if wanted || own != nil {
		record[annotations.HealthCheck] = "true"
	}
	for _, set := range p.Owned() {
		if p.managedElsewhere(set) == nil && set.HasHealthCheck() != (wanted || own != nil) {
			records.Annotate(set, "the set records whether its pool has a MachineHealthCheck", record)
		}
	}
	planned.Changes = inOrder(records.AddTo(append(planned.Changes, changes...)))
	return planned
}

// healthCheck returns a check as it is to be for the sets. A released Machine lacks the label that it selects by.
func (p *planner) healthCheck(check model.HealthCheck, sets []*model.MachineSet) *model.HealthCheck {
	var names []string
	var size int32
	for _, set := range sets {
		names, size = append(names, cmp.Or(set.MachineLabels[model.LabelMachineSet], set.Name)), size+set.Size()
	}
	check.Spec.Selector = metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: model.LabelMachineSet, Operator: metav1.LabelSelectorOpIn, Values: sorted(names)},
	}}
	check.Spec.NodeStartupTimeout = &metav1.Duration{Duration: p.Grace() + pastGrace}
	check.Spec.UnhealthyConditions = []machinev1.UnhealthyCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Timeout: metav1.Duration{Duration: repairAfter}},
		// A Node that is joining says False too, and has the grace.
		{
			Type: corev1.NodeReady, Status: corev1.ConditionFalse,
			Timeout: metav1.Duration{Duration: max(repairAfter, p.Grace())},
		},
	}
	// When many fail at once, new Machines are seldom the cure. A percentage rounds down, to none in a small pool.
	if check.Spec.MaxUnhealthy = new(intstr.FromString("40%")); size < 3 {
		check.Spec.MaxUnhealthy = new(intstr.FromInt32(1))
	}

	check.Annotations = maps.Collect(maps.All(check.Annotations))
	by, paused := check.Annotations[annotations.Paused]
	switch pauses := slices.ContainsFunc(sets, p.isTryingMachine); {
	case pauses && !paused:
		check.Annotations[annotations.Paused] = ourPause
	case !pauses && by == ourPause:
		delete(check.Annotations, annotations.Paused)
	}
	return &check
}

// isTryingMachine tells whether a rollout or a fallback awaits a Machine of the set. Were that deleted as it fails,
// neither could tell, and the set would launch one after another.
func (p *planner) isTryingMachine(set *model.MachineSet) bool {
	trying := set.Surge() > 0 || len(p.Spoke.ReleasedFrom(set)) > 0 || set.Annotations[annotations.Fallback] != ""
	return trying && p.countJoined(set) < set.Replicas
}
