package plan

import (
	"slices"
	"time"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// setEdit is what a rollout or a fallback adds to the one write that a set gets in a pass.
type setEdit struct {
	set *model.MachineSet
	// annotations are removed where their value is empty.
	annotations map[string]string
	minReplicas int32
	// why replaces the write's reason if urgent is true, and else serves where nothing else changes.
	why    string
	urgent bool
}

// extras is what a step wants written besides the sets' sizes and templates.
type extras struct {
	findings

	edits []setEdit
	// machines holds at most one change for each Machine, which takes the place of any other.
	machines []model.Change
	// again is when to plan again without an event, or zero.
	again time.Time
}

func (e extras) and(other extras) extras {
	return extras{
		findings: findings{
			problems: slices.Concat(e.problems, other.problems), warnings: slices.Concat(e.warnings, other.warnings),
		},
		edits: slices.Concat(e.edits, other.edits), machines: slices.Concat(e.machines, other.machines),
		again: order.Earliest(e.again, other.again),
	}
}

// addTo returns the changes with the extras worked in.
func (e extras) addTo(changes []model.Change) []model.Change {
	own := map[string]bool{}
	changes = slices.Clone(changes)
	var machines []model.Change
	for _, change := range e.machines {
		if !own[change.Subject()] {
			own[change.Subject()], machines = true, append(machines, change)
		}
	}
	changes = slices.DeleteFunc(changes, func(c model.Change) bool { return own[c.Subject()] })

	for _, edit := range e.edits {
		i := slices.IndexFunc(changes, func(c model.Change) bool { return c.Before == model.Object(edit.set) })
		if i < 0 {
			i, changes = len(changes), append(changes, model.Change{
				Verb: model.Update, Before: edit.set, After: edit.set, Stage: model.StageSets, Serves: edit.set.Name,
			})
		}
		if changes[i].Verb != model.Delete {
			changes[i] = edit.appliedTo(changes[i])
		}
	}
	return append(changes, machines...)
}

func (e setEdit) appliedTo(change model.Change) model.Change {
	if e.urgent || len(change.Edits()) == 0 {
		change.Why = e.why
	}
	want := editable(change.After.(*model.MachineSet))
	if want.Replicas < e.minReplicas {
		// Released Machines return in StageFollow, and must find the room.
		want.Replicas, change.Stage = e.minReplicas, model.StageSets
	}
	for key, value := range e.annotations {
		annotate(want, key, value)
	}
	change.After = want
	return change
}

// discard deletes a Machine after its set has been written, so that the replacement is of the new kind.
func discard(m *model.Machine, set, why string) model.Change {
	return model.Change{Verb: model.Delete, Before: m, Stage: model.StageFollow, Serves: set, Why: why, Machines: 1}
}

// recordIn is zero for a set that is nil.
func recordIn[T any](set *model.MachineSet, key string) (record T) {
	if set != nil {
		record = annotations.Decode[T](set.Annotations[key])
	}
	return record
}

// stamp is the present time as records hold it.
func (p planner) stamp() time.Time { return p.Now.UTC().Truncate(time.Second) }
