package rollout

import (
	"cmp"
	"slices"
	"time"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

const (
	heldOff = "24h"
	// noScaleDownValue records that the set had no such annotation.
	noScaleDownValue = "none"
)

// holdOffScaleDown keeps the autoscaler from removing a replacement, which is idle until its forerunner has drained.
func (r *Rollout) holdOffScaleDown(s *Set) {
	set := s.Object
	if set == nil || s.Foreign {
		return
	}
	draining := holdsOff(set) && slices.ContainsFunc(r.Draining(),
		func(m *model.Machine) bool { return m.Released != nil && m.Released.Set == set.Name })
	switch needed := s.releasing || len(s.Released) > 0 || draining; {
	case needed && (!holdsOff(set) || set.Annotations[annotations.ScaleDown] == ""): // A record can be left over.
		r.writes.Sets = append(r.writes.Sets, model.SetEdit{
			Set: set, Why: "the autoscaler is to leave a rollout's replacements alone",
			Labels: map[string]string{annotations.LabelHoldOff: "true"},
			Annotations: map[string]string{
				annotations.ScaleDown: heldOff,
				annotations.ScaleDownWas: cmp.Or(set.Annotations[annotations.ScaleDown],
					set.Annotations[annotations.ScaleDownWas], noScaleDownValue),
			},
		})
	case !needed && holdsOff(set):
		r.writes.Sets = append(r.writes.Sets, EndHoldOff(set))
	}
}

func holdsOff(set *model.MachineSet) bool {
	return set.Labels[annotations.LabelHoldOff]+set.Annotations[annotations.ScaleDownWas] != ""
}

// EndHoldOff returns the edit that gives a set its own scale-down delay back. One that someone has set meanwhile stays.
func EndHoldOff(set *model.MachineSet) model.SetEdit {
	values := map[string]string{annotations.ScaleDownWas: ""}
	if holdsOff(set) && set.Annotations[annotations.ScaleDown] == heldOff {
		values[annotations.ScaleDown] = set.Annotations[annotations.ScaleDownWas]
		if _, err := time.ParseDuration(values[annotations.ScaleDown]); err != nil {
			values[annotations.ScaleDown] = ""
		}
	}
	return model.SetEdit{
		Set: set, Why: "the autoscaler may remove spare Nodes again",
		Labels: map[string]string{annotations.LabelHoldOff: ""}, Annotations: values,
	}
}
