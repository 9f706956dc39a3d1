package rollout

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/capacity"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// launchLag is how long a set that lacks a replacement gets to make the Machine that is then marked to go.
const launchLag = 10 * time.Second

// giveUp ends a set's steps, and gives its released Machines back as soon as that is safe.
func (r *Rollout) giveUp(s *Set, released []*model.Machine) {
	s.returning = true
	room := roomFor(s.Object, s.Released)
	if s.Object.Replicas < room {
		s.record.Raised = r.Stamp()
	}
	asked := s.record.Raised
	for _, m := range released {
		asked = order.Latest(asked, m.Released.At)
	}
	// Given back before the set has made up its replicas, they would leave it a surplus of which no Machine is marked.
	if wait := asked.Add(launchLag); len(s.machines) < int(room) && r.Now.Before(wait) && !s.Foreign {
		r.writes.AgainAt(wait)
		r.makeRoom(s.Object, released)
		return
	}
	r.giveBack(s.Object, released, r.budget)
}

// roomFor is the replicas that a set has, or had when it released the Machines.
func roomFor(set *model.MachineSet, released []*model.Machine) int32 {
	room := set.Replicas
	for _, m := range released {
		room = max(room, min(m.Released.Replicas, annotations.MaxReplicas))
	}
	return room
}

// makeRoom puts back replicas that the autoscaler has taken. Else a healthy Machine would go for each that returns.
func (r *Rollout) makeRoom(set *model.MachineSet, released []*model.Machine) {
	if room := roomFor(set, released); set.Replicas < room && !set.ClusterAPI {
		r.writes.Sets = append(r.writes.Sets,
			model.SetEdit{Set: set, MinReplicas: room, Urgent: true, Why: "its released Machines return to it"})
	}
}

// giveBack returns released Machines to their set, which then deletes the replacements that are marked.
// It does nothing unless the budget, if there is one, affords their loss.
func (r *Rollout) giveBack(set *model.MachineSet, released []*model.Machine, budget *capacity.Budget) {
	machines := r.Spoke.MachinesOf(set.Name)
	excess := max(0, len(machines)+len(released)-int(roomFor(set, released)))
	slices.SortStableFunc(machines, func(a, b *model.Machine) int {
		return cmp.Or(order.TrueFirst(a.GoesFirst(), b.GoesFirst()), order.TrueFirst(a.Node == "", b.Node == ""),
			b.Created.Compare(a.Created))
	})
	var changes []model.Change
	var lost []*model.Machine
	for i, m := range machines {
		want := *m
		if want.Marked = i < excess && !m.MarkedByOther; !m.ClusterAPI && (want.Marked || m.Marked) {
			changes = append(changes, model.Updating(m, &want, model.StagePrepare, set.Name,
				"a released Machine returns, and its replacement is to go"))
		}
		if want.Marked && !m.ClusterAPI && r.Spoke.IsReady(m) {
			lost = append(lost, m)
		}
	}
	for _, m := range released {
		want := *m
		want.Set, want.Released = set.Name, nil
		want.MachineLabels = labels.Merge(m.MachineLabels,
			labels.Set{model.LabelMachineSet: cmp.Or(set.MachineLabels[model.LabelMachineSet], set.Name)})
		// This shrink is ours. Someone else's mark would let the set choose this Machine over its replacement.
		want.MarkedByOther = m.MarkedByOther && (excess == 0 || !r.Spoke.IsReady(m))
		changes = append(changes,
			model.Updating(m, &want, model.StageFollow, set.Name, "its step of the rollout is given up"))
	}
	if budget != nil && budget.Counts(set.Name) {
		if (r.SparesWorkers && capacity.TakesLastWorker(r.Spoke, changes)) ||
			len(where(lost, budget.Discard)) < len(lost) {
			return
		}
	}
	r.makeRoom(set, released)
	r.writes.Machines = append(r.writes.Machines, changes...)
}

// isLost tells whether a health check would delete, and so drain, the Machine. It skips one that has no set.
func (r *Rollout) isLost(m *model.Machine) bool { return m.Failed() || r.Spoke.IsInterrupted(m) }

// strays deletes the pool's released Machines that are lost. It returns the others by their set's name, in order,
// but for those whose set is to be skipped.
func (r *Rollout) strays(skip func(set string) bool) (groups [][]*model.Machine) {
	bySet := map[string][]*model.Machine{}
	for _, m := range r.Released() {
		switch set := m.Released.Set; {
		case r.HasOtherOwner(r.Spoke.Sets[set]):
		case r.isLost(m) && !m.ClusterAPI:
			r.writes.Delete(m, m.Name, "it has failed or is interrupted outside its set")
		case skip(set):
		case m.ClusterAPI:
			r.writes.Report(model.UnderClusterAPI(m))
		default:
			bySet[set] = append(bySet[set], m)
		}
	}
	for _, set := range slices.Sorted(maps.Keys(bySet)) {
		groups = append(groups, bySet[set])
	}
	return groups
}

// setOf is nil if the set that released the Machines is gone.
func (r *Rollout) setOf(released []*model.Machine) *model.MachineSet {
	if set := r.Spoke.Sets[released[0].Released.Set]; set != nil && !set.Deleting {
		return set
	}
	return nil
}

// endStrayReleases is for the Machines whose set serves no wanted zone. They return to it, or go if it is gone.
func (r *Rollout) endStrayReleases() {
	// No set's count includes them, so they can go once the sets have what the pool needs.
	mayGo := r.budget == nil || (!r.SparesWorkers && !r.InDoubt && r.budget.Spare() >= 0)
	for _, released := range r.strays(func(name string) bool {
		return slices.ContainsFunc(r.sets, func(s *Set) bool { return len(s.Released) > 0 && s.Object.Name == name })
	}) {
		if set := r.setOf(released); set != nil {
			r.giveBack(set, released, r.budget)
		} else if mayGo {
			for _, m := range released {
				r.writes.Delete(m, m.Name, "it was released from a set that is gone")
			}
		}
	}
}

// Abandon is for a pool that is being deleted. Each released Machine returns to its set, or goes with it.
func Abandon(scene model.Scene) *model.Writes {
	r := &Rollout{Input: Input{Scene: scene}, writes: &model.Writes{}}
	r.endStrayReleases()
	return r.writes
}

// GiveUpOverdue is for a pool that is refused. It cannot tell what is outdated, so its steps are given up once
// their grace is over, where that costs no ready Machine.
func GiveUpOverdue(scene model.Scene, sparesWorkers bool) *model.Writes {
	r := &Rollout{Input: Input{Scene: scene, SparesWorkers: sparesWorkers}, writes: &model.Writes{}}
	overdue := map[string]bool{}
	for _, m := range r.Released() {
		if deadline := m.Released.At.Add(r.Grace()); r.isLate(deadline) {
			overdue[m.Released.Set] = true
		} else if r.Grace() > 0 {
			r.writes.AgainAt(deadline)
		}
	}
	for _, released := range r.strays(func(set string) bool { return !overdue[set] }) {
		if set := r.setOf(released); set != nil {
			r.giveBack(set, released,
				capacity.New(r.Spoke, []capacity.Set{{MachineSet: set}}, set.Replicas, set.Replicas))
		}
	}
	return r.writes
}
