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
	awaited := func(m *model.Machine) bool {
		return (!r.Spoke.IsReady(m) && !slices.Contains(s.Sick, m)) || (s.isUnproven(m) && !s.isOutdated(m))
	}
	if !s.HasTemplate || s.record.Edit == "" || s.Surge > 0 || slices.ContainsFunc(s.machines, awaited) {
		return 0
	}
	leaving := r.due(s)
	slices.SortStableFunc(leaving, func(a, b *model.Machine) int {
		return cmp.Or(order.TrueFirst(s.isUnproven(a), s.isUnproven(b)), a.Created.Compare(b.Created))
	})
	leaving = leaving[:max(0, min(int(room), len(leaving)))]
	for _, m := range leaving {
		want := *m
		want.Set, want.MachineLabels, want.Marked = "", labelsOutsideSet(m), false
		want.SetRelease(
			&annotations.ReleaseRecord{Pool: r.Pool.Spec.Name, Set: m.Set, At: r.Stamp(), Replicas: s.Replicas})
		r.writes.Machines = append(r.writes.Machines, model.Updating(m, &want, model.StageFollow, m.Set,
			"it is outdated, and serves outside its set until the replacement is ready"+r.CausesOf(m)))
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
			r.standIns(s, m, s.machines) >= max(r.recorded(s.Object, s.Released), s.Replicas) && r.budget.Discard(m):
			r.writes.Delete(m, m.Name, "its replacement is ready"+r.CausesOf(m))
		default:
			serving = append(serving, m)
		}
	}
	if s.serving = len(serving) > 0; !s.serving {
		return
	}
	wanted := r.Surge != nil && r.autoscales() && !halted && !s.Held && s.Target >= s.Object.Size() &&
		len(where(serving, s.isOutdated)) == len(serving)
	if !wanted || !r.goesOn(s) {
		s.returning = true
		r.giveUp(s.Object, serving, &s.record, r.budget)
	}
}

// goesOn judges a set's replacements. A halt has to be stored, since the autoscaler soon removes the evidence.
func (r *Rollout) goesOn(s *Set) bool {
	set, recorded := s.Object, r.recorded(s.Object, s.Released)
	// What ails an old Machine, or one that the autoscaler has added since, is no fault of the replacements.
	sound := where(s.machines, func(m *model.Machine) bool {
		return (r.Spoke.IsReady(m) && !s.isUnproven(m)) || (m.Node != "" && s.isOutdated(m) && !s.isReplacement(m))
	})
	limit := r.Grace()
	if set.Replicas <= s.Min && slices.ContainsFunc(s.machines, func(m *model.Machine) bool { return m.Node == "" }) {
		limit = min(limit, nodelessLimit)
	}
	switch {
	case set.Replicas < recorded && r.began(s).Before(r.resumed()):
		return false // The autoscaler has counted the time for which the cluster slept. The step is tried again.
	case len(sound) >= int(recorded) && set.Replicas >= recorded:
		s.deadline = order.Latest(r.deadlineOf(s, r.Grace()), newest(s.machines).Add(r.Grace()))
		return !r.SparesWorkers || !r.isLate(s.deadline)
	case s.failed() != nil:
		s.record = s.record.Halted(annotations.ReplacementFailed, r.mention(s.failed()))
	case set.Replicas < recorded && r.grounds[s.Released[0].Name].cause == SpotReturn:
		return false // It has given up on spot capacity, which is no fault.
	case set.Replicas < recorded:
		s.record = s.record.Halted(annotations.ReplacementRemoved,
			fmt.Sprintf("%s went from %d replicas to %d", set.Name, recorded, set.Replicas))
	case !r.Spoke.AwaitsRules && r.isLate(r.deadlineOf(s, limit)):
		s.record = s.record.Halted(annotations.ReplacementLate, r.awaits(s))
	}
	return s.record.Halt == ""
}

// recorded is the replicas that a set had when it released the Machines. If that is lost, or is more than the pool
// may have at all, it is those that it has now.
func (r *Rollout) recorded(set *model.MachineSet, released []*model.Machine) (replicas int32) {
	for _, m := range released {
		replicas = max(replicas, m.Released.Replicas)
	}
	replicas = cmp.Or(replicas, model.RecordIn[annotations.RolloutRecord](set, annotations.Rollout).Step.Replicas)
	most := int32(annotations.MaxReplicas)
	if bounds := r.Pool.Spec.Autoscaling; bounds != nil && bounds.MaxReplicas >= set.Replicas {
		most = bounds.MaxReplicas
	}
	if replicas <= 0 || replicas > most {
		return set.Replicas
	}
	return replicas
}
