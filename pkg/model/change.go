package model

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Verb says what a Change does.
type Verb string

// Adopt and Orphan are updates that add and remove the pool's label. The values are in `plan`'s output and in events.
const (
	Create Verb = "Create"
	Adopt  Verb = "Adopt"
	Update Verb = "Update"
	Orphan Verb = "Release"
	Delete Verb = "Delete"
)

// Stage orders changes. Those of one stage can be made side by side.
type Stage int

// The stages, in order.
const (
	// StagePrepare holds what must be in place before a set is resized: its bounds, and which Machines go first.
	StagePrepare Stage = iota
	StageSets
	// StageFollow holds what follows from the earlier stages: new autoscalers, and Nodes after their Machines.
	StageFollow
	// StageRetire deletes the sets of excluded zones, and is skipped if any earlier change was not made.
	StageRetire
)

// Change is one write to a spoke.
type Change struct {
	Verb Verb
	// Before is nil for Create, and After for Delete.
	Before, After Object
	Why           string

	Stage Stage
	// Serves names a MachineSet or a Machine. A failure stops the later stages for that one only.
	Serves string
	// Machines counts those that go with a deleted set.
	Machines int
}

// Updating returns the change that makes one version of an object of another.
func Updating(before, after Object, stage Stage, serves, why string) Change {
	return Change{Verb: Update, Before: before, After: after, Stage: stage, Serves: serves, Why: why}
}

// Deleting returns the change that deletes an object.
func Deleting(object Object, stage Stage, serves, why string) Change {
	return Change{Verb: Delete, Before: object, Stage: stage, Serves: serves, Why: why}
}

// Object returns what is changed, in its latest form.
func (c Change) Object() Object {
	if c.After != nil {
		return c.After
	}
	return c.Before
}

// MayTakeWorkers tells whether the change can leave the cluster fewer Nodes that take ordinary pods: it removes
// Machines, taints a running one, or gives one back to a set, which then has one too many.
func (c Change) MayTakeWorkers() bool {
	switch after := c.After.(type) {
	case *Machine:
		before, existed := c.Before.(*Machine)
		return existed && (after.repelsMoreThan(before.LabelsAndTaints) || (before.Set == "" && after.Set != ""))
	case *Node:
		before, existed := c.Before.(*Node)
		return existed && after.repelsMoreThan(before.LabelsAndTaints)
	default:
		return c.RemovesMachines()
	}
}

// Repels tells whether a taint keeps ordinary pods off a Node.
func Repels(taint corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }

func (m LabelsAndTaints) repelsMoreThan(other LabelsAndTaints) bool {
	return slices.ContainsFunc(m.Taints, func(taint corev1.Taint) bool {
		return Repels(taint) &&
			!slices.ContainsFunc(other.Taints, func(had corev1.Taint) bool { return had.MatchTaint(&taint) })
	})
}

// RemovesMachines tells whether the change makes Machines go.
func (c Change) RemovesMachines() bool {
	switch before := c.Before.(type) {
	case *MachineSet:
		after, stays := c.After.(*MachineSet)
		return (!stays && before.Replicas > 0) || (stays && after.Replicas < before.Replicas)
	case *Machine:
		return c.Verb == Delete
	default:
		return false
	}
}

// Subject returns the kind and name of what is changed.
func (c Change) Subject() string {
	return string(c.Object().Kind()) + " " + c.Object().Metadata().Name
}

// Edits lists the values that change, by field. For Create that is all of them, and for Delete none.
func (c Change) Edits() []Edit {
	if c.After == nil {
		return nil
	}
	var edits []Edit
	switch before := c.Before.(type) {
	case nil:
		edits = fields(nil).edits(c.After.fields())
	case *MachineSet:
		edits = before.edits(c.After.(*MachineSet))
	default:
		edits = before.fields().edits(c.After.fields())
	}
	return append(edits, providerSpecOf(c.Before).edits(providerSpecOf(c.After))...)
}

func providerSpecOf(object Object) ProviderSpec {
	switch o := object.(type) {
	case *MachineSet:
		return o.ProviderSpec
	case *Machine:
		return o.ProviderSpec
	default:
		return ""
	}
}

// String describes the change in one sentence, for logs and events.
func (c Change) String() string {
	var details []string
	switch {
	case c.Verb == Delete && c.Object().Kind() == KindMachineSet:
		details = append(details, phrase.Count(c.Machines, "Machine"))
	case c.Verb != Create:
		for _, edit := range c.Edits() {
			if !edit.isRecord() {
				details = append(details, edit.String())
			}
		}
	}
	if len(details) == 0 {
		return fmt.Sprintf("%s %s: %s.", c.Verb, c.Subject(), c.Why)
	}
	return fmt.Sprintf("%s %s (%s): %s.", c.Verb, c.Subject(), strings.Join(details, ", "), c.Why)
}
