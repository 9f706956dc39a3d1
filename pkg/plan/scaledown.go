package plan

import (
	"cmp"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

const (
	heldOff = "24h"
	// noScaleDownValue records that the set had no such annotation.
	noScaleDownValue = "none"
)

// holdOffScaleDown keeps the autoscaler from removing a replacement,
// which is idle until the released Machine has drained.
func (p planner) holdOffScaleDown(zones []budgetedZone) extras {
	var more extras
	for _, z := range zones {
		if z.set == nil || p.managedElsewhere(z.set) != nil {
			continue
		}
		holding := z.set.Annotations[annotations.ScaleDownWas] != ""
		draining := holding && slices.ContainsFunc(p.Draining(),
			func(m *model.Machine) bool { return m.Released != nil && m.Released.Set == z.set.Name })
		switch needed := z.releasing || len(z.released) > 0 || draining; {
		case needed && !holding:
			more.edits = append(more.edits, setEdit{set: z.set,
				why: "the autoscaler is to leave a rollout's replacements alone", annotations: map[string]string{
					annotations.ScaleDown:    heldOff,
					annotations.ScaleDownWas: cmp.Or(z.set.Annotations[annotations.ScaleDown], noScaleDownValue),
				}})
		case !needed && holding:
			more.edits = append(more.edits, setEdit{
				set: z.set, why: "the autoscaler may remove spare Nodes again", annotations: ownScaleDown(z.set),
			})
		}
	}
	return more
}

// ownScaleDown returns the annotations that end a hold-off. A value that someone has set meanwhile stays.
func ownScaleDown(set *model.MachineSet) map[string]string {
	values := map[string]string{annotations.ScaleDownWas: ""}
	switch was := set.Annotations[annotations.ScaleDownWas]; {
	case was == "" || set.Annotations[annotations.ScaleDown] != heldOff:
	case was == noScaleDownValue:
		values[annotations.ScaleDown] = ""
	default:
		values[annotations.ScaleDown] = was
	}
	return values
}
