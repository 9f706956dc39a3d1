package model

import (
	"slices"
	"time"

	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Writes is what a rollout or a fallback wants written, besides the sets' sizes and templates.
type Writes struct {
	problem.Findings

	Sets []SetEdit
	// Machines holds changes to Machines. The first for each takes the place of any other.
	Machines []Change
	// Again is when to plan again without an event, or zero.
	Again time.Time
}

// SetEdit is added to the one write that a set gets in a pass.
type SetEdit struct {
	Set *MachineSet
	// Labels and Annotations are removed where their value is empty.
	Labels, Annotations map[string]string
	MinReplicas         int32
	// Why replaces the write's reason if Urgent is true, and else serves where nothing else changes.
	Why    string
	Urgent bool
}

// Annotate adds an edit that only keeps a record.
func (w *Writes) Annotate(set *MachineSet, why string, values map[string]string) {
	w.Sets = append(w.Sets, SetEdit{Set: set, Annotations: values, Why: why})
}

// Delete deletes a Machine after its set has been written, so that the replacement is of the new kind.
func (w *Writes) Delete(m *Machine, serves, why string) {
	w.Machines = append(w.Machines,
		Change{Verb: Delete, Before: m, Stage: StageFollow, Serves: serves, Why: why, Machines: 1})
}

// AgainAt skips the zero time.
func (w *Writes) AgainAt(t time.Time) { w.Again = order.Earliest(w.Again, t) }

// AddTo returns the changes with these writes worked in.
func (w *Writes) AddTo(changes []Change) []Change {
	own := map[string]bool{}
	var machines []Change
	for _, change := range w.Machines {
		if !own[change.Subject()] {
			own[change.Subject()], machines = true, append(machines, change)
		}
	}
	changes = slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return own[c.Subject()] })

	for _, edit := range w.Sets {
		i := slices.IndexFunc(changes, func(c Change) bool { return c.Before == Object(edit.Set) })
		if i < 0 {
			i, changes = len(changes), append(changes, Updating(edit.Set, edit.Set, StageSets, edit.Set.Name, ""))
		}
		if changes[i].Verb != Delete {
			changes[i] = edit.appliedTo(changes[i])
		}
	}
	return append(changes, machines...)
}

// On returns a copy of a set with the edit's labels and annotations.
func (e SetEdit) On(set *MachineSet) *MachineSet {
	want := set.Editable()
	want.Annotate(e.Annotations)
	for key, value := range e.Labels {
		if want.Labels[key] = value; value == "" {
			delete(want.Labels, key)
		}
	}
	return want
}

func (e SetEdit) appliedTo(change Change) Change {
	if e.Urgent || len(change.Edits()) == 0 {
		change.Why = e.Why
	}
	want := e.On(change.After.(*MachineSet))
	if want.Replicas < e.MinReplicas {
		// Released Machines return in StageFollow, and must find the room.
		want.Replicas, change.Stage = e.MinReplicas, StageSets
	}
	change.After = want
	return change
}
