package plan

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

// managedElsewhere says who else is in charge of a set, or returns nil.
func (p *planner) managedElsewhere(set *model.MachineSet) *problem.Problem {
	if p.HasOtherOwner(set) {
		return problem.New(problem.ManagedElsewhere,
			"MachineSet %s belongs to MachinePool %s, whose ClusterDeployment is for this same cluster.",
			set.Name, set.Annotations[annotations.Owner]).
			Fix("Keep one pool: delete this one, which leaves the other's sets alone, " +
				"or delete the other with the deletion policy Orphan.")
	}
	if set.ClusterAPI {
		return model.UnderClusterAPI(set)
	}
	if why, unreadable := p.Spoke.Unreadable[model.KindAutoscaler]; unreadable &&
		set.Annotations[annotations.MachineAutoscaler] != "" {
		return problem.New(problem.AutoscalerSyncFailed,
			"MachineSet %s has a MachineAutoscaler, but those cannot be listed: %s.", set.Name, why).
			Fix("Let the kubeconfig list them; if the autoscaler is gone, remove the set's annotation " +
				annotations.MachineAutoscaler + ".")
	}
	foreign := model.Select(p.Spoke.Autoscalers, func(a *model.Autoscaler) bool {
		return a.Target == set.Name && a.Pool() != p.Pool.Spec.Name && !a.Deleting
	})
	if len(foreign) == 0 {
		return nil
	}
	return problem.New(problem.ManagedElsewhere,
		"MachineAutoscaler %s, which is not the pool's, is in charge of MachineSet %s.",
		foreign[0].Name, set.Name).
		Fix("Delete that autoscaler, or give it the label " + model.LabelPool + "=" + p.Pool.Spec.Name + ".")
}

// owns is false for nil, and for a set that could not be adopted.
func (p *planner) owns(set *model.MachineSet) bool {
	return set != nil && set.Pool() == p.Pool.Spec.Name && !p.HasOtherOwner(set)
}

// undecodable returns a problem for each of the pool's own objects that cannot be decoded.
func (p *planner) undecodable() []*problem.Problem {
	var problems []*problem.Problem
	for _, object := range p.Spoke.Undecodable {
		set := p.Spoke.Sets[p.setOf(object)]
		if object.Pool == p.Pool.Spec.Name || (set != nil && set.Pool() == p.Pool.Spec.Name) {
			problems = append(problems, cannotDecode(object))
		}
	}
	return problems
}

func cannotDecode(object model.Undecodable) *problem.Problem {
	return problem.New(model.SyncFailure(object.Kind), "%s %s cannot be decoded: %s.",
		object.Kind, object.Name, object.Why).
		Fix("Correct that field on the cluster; until then no set is created or deleted.")
}

// setOf names the set of an undecodable Machine or Node.
func (p *planner) setOf(object model.Undecodable) string {
	if object.Kind == model.KindNode {
		for _, m := range p.Spoke.Machines {
			if m.Node == object.Name && !m.Deleting {
				return m.Set
			}
		}
	}
	return object.Set
}

// hidesMachines tells whether a set may have a Machine or Node of which it is not known whether it is ready.
func (p *planner) hidesMachines(set *model.MachineSet) bool {
	isIts := func(object model.Undecodable) bool { return p.setOf(object) == set.Name }
	return slices.Contains(p.Launching, set.Name) || slices.ContainsFunc(p.Spoke.Undecodable, isIts)
}
