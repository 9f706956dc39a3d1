package rollout

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/capacity"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// launchLag is how long a set that lacks a replacement gets to make the Machine that is then marked to go.
const launchLag = 10 * time.Second

// giveUp gives released Machines back as soon as that is safe. The record is the one that their set is to carry.
func (r *Rollout) giveUp(
	set *model.MachineSet, released []*model.Machine, record *annotations.RolloutRecord, budget *capacity.Budget,
) {
	room := r.roomFor(set, released)
	if set.Replicas < room {
		record.Raised = r.Stamp()
	}
	asked := r.Believable(record.Raised)
	for _, m := range released {
		asked = order.Latest(asked, r.Believable(cmp.Or(m.Released.At, record.Step.At)))
	}
	// Given back before the set has made up its replicas, they would leave it a surplus of which no Machine is marked.
	wait := asked.Add(launchLag)
	if len(r.Spoke.MachinesOf(set.Name)) >= int(room) || !r.Now.Before(wait) || set.ClusterAPI {
		r.giveBack(set, released, budget)
		return
	}
	r.writes.AgainAt(wait)
	r.makeRoom(set, room, map[string]string{annotations.Rollout: annotations.Encode(*record)})
}

// roomFor is the replicas that a set needs to take Machines back. It is never more than it has use for.
func (r *Rollout) roomFor(set *model.MachineSet, released []*model.Machine) int32 {
	joined := where(r.Spoke.MachinesOf(set.Name), hasNode)
	return max(set.Replicas, min(r.recorded(set, released), int32(len(joined)+len(released))))
}

// makeRoom puts back replicas that the autoscaler has taken. Else a healthy Machine would go for each that returns.
func (r *Rollout) makeRoom(set *model.MachineSet, room int32, records map[string]string) {
	if set.Replicas < room && !set.ClusterAPI {
		r.writes.Sets = append(r.writes.Sets, model.SetEdit{
			Set: set, MinReplicas: room, Annotations: records, Urgent: true, Why: "its released Machines return to it",
		})
	}
}

// giveBack returns released Machines to their set, which then deletes the replacements that are marked.
// It does nothing unless the budget, if there is one, affords their loss.
func (r *Rollout) giveBack(set *model.MachineSet, released []*model.Machine, budget *capacity.Budget) {
	machines, room := r.Spoke.MachinesOf(set.Name), r.roomFor(set, released)
	excess := max(0, len(machines)+len(released)-int(room))
	slices.SortStableFunc(machines, func(a, b *model.Machine) int {
		if a.GoesFirst() && b.GoesFirst() { // The set chooses among these, and is taken to choose the worst.
			return order.TrueFirst(r.Spoke.IsReady(a), r.Spoke.IsReady(b))
		}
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
		if i < excess && (m.GoesFirst() || !m.ClusterAPI) && r.Spoke.IsReady(m) {
			lost = append(lost, m)
		}
	}
	for _, m := range released {
		want := *m
		want.SetRelease(nil)
		want.Set = set.Name
		want.MachineLabels[model.LabelMachineSet] = cmp.Or(set.MachineLabels[model.LabelMachineSet], set.Name)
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
	r.makeRoom(set, room, nil)
	r.writes.Machines = append(r.writes.Machines, changes...)
}

// isLost tells whether a health check would delete, and so drain, the Machine. It skips one that has no set.
func (r *Rollout) isLost(m *model.Machine) bool { return m.Failed() || r.Spoke.IsInterrupted(m) }

// endStrayReleases deletes the pool's released Machines that are lost, and deals with those whose set serves no wanted
// zone. They return to it, or go if it is gone and mayGo is true.
func (r *Rollout) endStrayReleases(mayGo bool, giveBack func(*model.MachineSet, []*model.Machine)) {
	bySet := map[string][]*model.Machine{}
	for _, m := range r.Released() {
		switch set := r.Spoke.Sets[m.Released.Set]; {
		case r.HasOtherOwner(set):
		case r.isLost(m) && !m.ClusterAPI:
			r.writes.Delete(m, m.Name, "it has failed or is interrupted outside its set")
		case slices.ContainsFunc(r.sets, func(s *Set) bool { return slices.Contains(s.Released, m) }):
		case m.ClusterAPI:
			r.writes.Report(model.UnderClusterAPI(m))
		case set != nil && !set.Deleting:
			bySet[set.Name] = append(bySet[set.Name], m)
		case mayGo:
			r.writes.Delete(m, m.Name, "it was released from a set that is gone")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(bySet)) {
		giveBack(r.Spoke.Sets[name], bySet[name])
	}
}

func (r *Rollout) giveUpStrays(set *model.MachineSet, released []*model.Machine, budget *capacity.Budget) {
	r.giveUp(set, released, new(model.RecordIn[annotations.RolloutRecord](set, annotations.Rollout)), budget)
}

// Abandon is for a pool that is being deleted. Each released Machine returns to its set, or goes with it.
func Abandon(scene model.Scene) *model.Writes {
	r := &Rollout{Input: Input{Scene: scene}, writes: &model.Writes{}}
	r.endStrayReleases(true, func(set *model.MachineSet, released []*model.Machine) { r.giveBack(set, released, nil) })
	return r.writes
}

// GiveUp is for a pool that is refused. It cannot tell what is outdated, so its released Machines return to their sets,
// where that costs no ready Machine.
func GiveUp(scene model.Scene, sparesWorkers bool) *model.Writes {
	r := &Rollout{Input: Input{Scene: scene, SparesWorkers: sparesWorkers}, writes: &model.Writes{}}
	r.endStrayReleases(false, func(set *model.MachineSet, released []*model.Machine) {
		r.giveUpStrays(set, released,
			capacity.New(r.Spoke, []capacity.Set{{MachineSet: set}}, set.Replicas, set.Replicas))
	})
	for _, set := range r.Owned() {
		if len(r.Spoke.ReleasedFrom(set)) == 0 {
			r.holdOffScaleDown(&Set{Object: set, Foreign: set.ClusterAPI || r.HasOtherOwner(set)})
		}
	}
	return r.writes
}
