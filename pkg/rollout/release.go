package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// An autoscaler would take a surge for spare capacity. So an autoscaled set is rolled without a write to its replicas:
// an outdated Machine is released from it, the set makes a replacement, and the released one goes once that is ready.

// nodelessLimit is just short of the time after which a Machine without a Node, in a set at its minimum,
// stops the whole cluster's autoscaler.
const nodelessLimit = 14 * time.Minute

// release begins up to room steps in a set that stands still, and returns how many.
func (r *Rollout) release(s *Set, room int32) int32 {
	awaited := func(m *model.Machine) bool { return !r.Spoke.IsReady(m) || (s.isUnproven(m) && !s.isOutdated(m)) }
	if !s.HasTemplate || s.record.Edit == "" || s.Surge > 0 || slices.ContainsFunc(s.machines, awaited) {
		return 0
	}
	leaving := r.replaceable(s)
	slices.SortStableFunc(leaving, func(a, b *model.Machine) int {
		return cmp.Or(order.TrueFirst(s.isUnproven(a), s.isUnproven(b)), a.Created.Compare(b.Created))
	})
	leaving = leaving[:max(0, min(int(room), len(leaving)))]
	for _, m := range leaving {
		want := *m
		want.Set, want.MachineLabels, want.Marked = "", labelsOutsideSet(m), false
		want.Released = &annotations.ReleaseRecord{
			Pool: r.Pool.Spec.Name, Set: m.Set, At: r.Stamp(), Replicas: s.Replicas,
		}
		r.writes.Machines = append(r.writes.Machines, model.Updating(m, &want, model.StageFollow, m.Set,
			"it is outdated, and serves outside its set until the replacement is ready"))
	}
	s.releasing = len(leaving) > 0
	return int32(len(leaving))
}

func labelsOutsideSet(m *model.Machine) map[string]string {
	left := maps.Clone(m.MachineLabels)
	delete(left, model.LabelMachineSet)
	return left
}

// wouldBeAdopted tells whether any set's selector would match the Machine once it is released.
func (r *Rollout) wouldBeAdopted(m *model.Machine) bool {
	for _, set := range r.Spoke.Sets {
		if set.LooseSelector == nil {
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(set.LooseSelector)
		if err != nil || selector.Matches(labels.Set(labelsOutsideSet(m))) {
			return true
		}
	}
	return false
}

// endRelease deletes a set's released Machines once it has their replacements, and else waits or gives them back.
func (r *Rollout) endRelease(s *Set) {
	halted := r.halt() != nil
	var serving []*model.Machine
	for _, m := range s.Released {
		switch {
		case m.ClusterAPI:
			r.writes.Report(model.UnderClusterAPI(m))
		case r.isLost(m): // endStrayReleases deletes it.
		case s.isOutdated(m) && !halted && !r.SparesWorkers && !r.InDoubt &&
			r.standIns(s, m, s.machines) >= max(roomFor(s.Object, s.Released), s.Replicas) && r.budget.Discard(m):
			r.writes.Delete(m, m.Name, "its replacement is ready")
		default:
			serving = append(serving, m)
		}
	}
	if len(serving) == 0 {
		return
	}
	if r.Surge != nil && r.autoscales() && !halted && !s.Held && s.Target >= s.Object.Size() &&
		len(where(serving, s.isOutdated)) == len(serving) {
		deadline := r.deadline(s, serving)
		r.judgeReplacements(s, deadline)
		if s.record.Halt == "" && (!r.SparesWorkers || !r.isLate(deadline)) {
			if deadline.After(r.Now) {
				r.writes.AgainAt(deadline)
			}
			return
		}
	}
	r.giveUp(s, serving)
}

func (r *Rollout) deadline(s *Set, released []*model.Machine) (deadline time.Time) {
	limit := r.Grace()
	nodeless := slices.ContainsFunc(s.machines, func(m *model.Machine) bool { return m.Node == "" })
	if nodeless && s.Object.Replicas <= s.Min {
		limit = min(limit, nodelessLimit)
	}
	for _, m := range released {
		deadline = order.Earliest(deadline, m.Released.At.Add(limit))
	}
	return deadline
}

// judgeReplacements records any halt. That has to be stored, since the autoscaler soon removes the evidence.
func (r *Rollout) judgeReplacements(s *Set, deadline time.Time) {
	describe := func(m *model.Machine) string {
		return fmt.Sprintf("%s (%s)",
			m.Name, cmp.Or(health.Describe(r.Spoke, m), "its Node is cordoned, or does not meet a NodeReadinessRule"))
	}
	set := s.Object
	awaited := where(s.machines, func(m *model.Machine) bool { return !r.Spoke.IsReady(m) || s.isUnproven(m) })
	switch recorded := roomFor(set, s.Released); {
	case s.failed() != nil:
		s.record = s.record.Halted(annotations.ReplacementFailed, describe(s.failed()))
	case set.Replicas < recorded:
		s.record = s.record.Halted(annotations.ReplacementRemoved,
			fmt.Sprintf("%s went from %d replicas to %d", set.Name, recorded, set.Replicas))
	case !r.isLate(deadline):
	case len(awaited) > 0:
		s.record = s.record.Halted(annotations.ReplacementLate, describe(awaited[0]))
	case len(s.machines) < int(set.Replicas):
		s.record = s.record.Halted(annotations.ReplacementLate, set.Name+" has not made one")
	}
}
