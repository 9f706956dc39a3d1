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
	holding := set.Annotations[annotations.ScaleDownWas] != ""
	draining := holding && slices.ContainsFunc(r.Draining(),
		func(m *model.Machine) bool { return m.Released != nil && m.Released.Set == set.Name })
	switch needed := s.releasing || len(s.Released) > 0 || draining; {
	case needed && !holding:
		own := cmp.Or(set.Annotations[annotations.ScaleDown], noScaleDownValue)
		if own == heldOff && len(s.Released) > 0 { // It is ours, and the record of the set's own is lost.
			own = noScaleDownValue
		}
		r.writes.Annotate(set, "the autoscaler is to leave a rollout's replacements alone",
			map[string]string{annotations.ScaleDown: heldOff, annotations.ScaleDownWas: own})
	case !needed && holding:
		r.writes.Annotate(set, "the autoscaler may remove spare Nodes again", OwnScaleDown(set))
	}
}

// OwnScaleDown returns the annotations that end a hold-off. A value that someone has set meanwhile stays.
func OwnScaleDown(set *model.MachineSet) map[string]string {
	values := map[string]string{annotations.ScaleDownWas: ""}
	if was := set.Annotations[annotations.ScaleDownWas]; was != "" &&
		set.Annotations[annotations.ScaleDown] == heldOff {
		values[annotations.ScaleDown] = ""
		if _, err := time.ParseDuration(was); err == nil {
			values[annotations.ScaleDown] = was
		}
	}
	return values
}
