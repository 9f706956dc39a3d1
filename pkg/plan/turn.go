package plan

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/stages"
)

// keepsTemplates tells whether the sets that exist, and their running Machines, stay as they are.
func (p *planner) keepsTemplates() bool { return p.braked() || p.Turn.KeepsTemplates }

// withholds tells whether the stages keep a zone from getting another providerSpec.
func (p *planner) withholds(what action) bool {
	if what == create {
		return p.Turn.CreatesNothing
	}
	return p.Turn.KeepsTemplates || (what == move && p.Turn.Held)
}

func (p *planner) effectOf(planned Plan) stages.Effect {
	inTheWay := func(fault *problem.Problem) bool {
		return planned.Drift == nil ||
			slices.Contains([]problem.Reason{problem.SubnetsNotFound, problem.CloudLookupFailed, problem.LastWorkers},
				fault.Reason)
	}
	unmade := planned.Drift != nil && len(planned.Drift.Differences) > 0 && p.options.Override
	return stages.Effect{
		Alters:  slices.ContainsFunc(planned.Changes, alters) || (unmade && p.Turn.KeepsTemplates),
		Refused: p.braked() || (unmade && !p.Turn.KeepsTemplates) || slices.ContainsFunc(planned.Problems, inTheWay),
		Unknown: planned.Pending || planned.AwaitsPreflight,
	}
}

// alters tells whether a write is to what an existing set launches, or to what a running Machine is.
func alters(change model.Change) bool {
	switch before := change.Before.(type) {
	case *model.MachineSet:
		after, stays := change.After.(*model.MachineSet)
		return stays && (before.ProviderSpec != after.ProviderSpec ||
			!sameLabelsAndTaints(before.LabelsAndTaints, after.LabelsAndTaints))
	case *model.Machine:
		after, stays := change.After.(*model.Machine)
		return stays && before.Set == after.Set && (before.ProviderSpec != after.ProviderSpec ||
			!sameLabelsAndTaints(before.LabelsAndTaints, after.LabelsAndTaints))
	default:
		return change.Object().Kind() == model.KindNode
	}
}
