package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/capacity"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// An autoscaler would take a surge for spare capacity. So an autoscaled set is rolled without a write to its replicas:
// an outdated Machine is released from it, the set makes a replacement,
// and the released one is deleted once that is ready.

const (
	// nodelessLimit is just short of the time after which a Machine without a Node, in a set at its minimum,
	// stops the whole cluster's autoscaler.
	nodelessLimit = 14 * time.Minute
	// launchLag is how long a set that lacks a replacement gets to make the Machine that is then marked to go.
	launchLag = 10 * time.Second
)

// release begins up to room steps in a set that stands still.
func (p planner) release(z budgetedZone, room int32) []model.Change {
	machines := p.Spoke.MachinesOf(z.set.Name)
	if !p.hasItsTemplate(z) || z.record.Edit == "" ||
		z.surge > 0 || slices.ContainsFunc(machines, func(m *model.Machine) bool {
		return !p.Spoke.IsReady(m) || (z.isUnproven(m) && !z.isOutdated(m))
	}) {
		return nil
	}
	outdated := p.replaceable(z.rollingZone)
	slices.SortStableFunc(outdated, func(a, b *model.Machine) int {
		return cmp.Or(order.TrueFirst(z.isUnproven(a), z.isUnproven(b)), a.Created.Compare(b.Created))
	})
	var changes []model.Change
	for _, m := range outdated[:max(0, min(int(room), len(outdated)))] {
		want := *m
		want.Set, want.MachineLabels, want.Marked = "", labelsOutsideSet(m), false
		want.Released = &annotations.ReleaseRecord{
			Pool: p.Pool.Spec.Name, Set: z.set.Name, At: p.stamp(), Replicas: z.replicas,
		}
		changes = append(changes, model.Change{
			Verb: model.Update, Before: m, After: &want, Stage: model.StageFollow, Serves: z.set.Name,
			Why: "it is outdated, and serves outside its set until the replacement is ready",
		})
	}
	return changes
}

func labelsOutsideSet(m *model.Machine) map[string]string {
	left := maps.Clone(m.MachineLabels)
	delete(left, model.LabelMachineSet)
	return left
}

// wouldBeAdopted tells whether any set's selector would match the Machine once it is released.
func (p planner) wouldBeAdopted(m *model.Machine) bool {
	for _, set := range p.Spoke.Sets {
		if set.LooseSelector == nil {
			continue
		}
		if selector, err := metav1.LabelSelectorAsSelector(set.LooseSelector); err != nil ||
			selector.Matches(labels.Set(labelsOutsideSet(m))) {
			return true
		}
	}
	return false
}

// endRelease deletes a set's released Machines once it has their replacements,
// and gives them back if it cannot or need not.
func (p planner) endRelease(z budgetedZone, budget *capacity.Budget, isHalted bool) (budgetedZone, extras) {
	var more extras
	goal := max(z.set.Replicas, recordedReplicas(z.released))
	machines := p.Spoke.MachinesOf(z.set.Name)
	var serving []*model.Machine
	for _, m := range z.released {
		switch {
		case m.ClusterAPI:
			more.report(underClusterAPI(m))
		case p.isLost(m): // endStrayReleases deletes it.
		case z.isOutdated(m) && !isHalted && !p.sparesWorkers &&
			!p.layout.inDoubt() && p.standIns(z, m, machines) >= max(goal, z.replicas) && budget.Discard(m):
			more.machines = append(more.machines, discard(m, m.Name, "its replacement is ready"))
		default:
			serving = append(serving, m)
		}
	}
	if len(serving) == 0 {
		return z, more
	}

	wanted := p.options.RollsOut() && p.Pool.Spec.Autoscaling != nil &&
		!isHalted && !z.held() && z.target >= z.set.Size() &&
		!slices.ContainsFunc(serving, func(m *model.Machine) bool { return !z.isOutdated(m) })
	if wanted {
		deadline := p.releaseDeadline(z, serving)
		z.record = p.judgeReplacements(z, deadline)
		if z.record.Halt == "" && (!p.sparesWorkers || !p.isLate(deadline)) {
			if deadline.After(p.Now) {
				more.again = deadline
			}
			return z, more
		}
	}

	// Given back before the set has made up its replicas, they would leave it a surplus of which no Machine is marked.
	z.returning = true
	if z.set.Replicas < goal {
		z.record.Raised = p.stamp()
	}
	asked := z.record.Raised
	for _, m := range serving {
		asked = order.Latest(asked, m.Released.At)
	}
	if wait := asked.Add(launchLag); len(machines) < int(goal) &&
		p.Now.Before(wait) && p.managedElsewhere(z.set) == nil {
		more.again, more.edits = wait, p.makeRoom(z.set, serving)
		return z, more
	}
	back := p.giveBack(z.set, serving)
	if !p.affordsMarks(back.machines, budget) {
		return z, more
	}
	return z, more.and(back)
}

// affordsMarks tells whether the pool can do without the ready Machines that the changes mark to go,
// and counts them as gone.
func (p planner) affordsMarks(changes []model.Change, budget *capacity.Budget) bool {
	if p.sparesWorkers && capacity.TakesLastWorker(p.Spoke, changes) {
		return false
	}
	for _, change := range changes {
		m := change.After.(*model.Machine)
		if !m.Marked || !p.Spoke.IsReady(m) {
			continue
		}
		if afforded := budget.Discard(m); !afforded {
			return false
		}
	}
	return true
}

func recordedReplicas(released []*model.Machine) int32 {
	var most int32
	for _, m := range released {
		most = max(most, min(m.Released.Replicas, annotations.MaxReplicas))
	}
	return most
}

func (p planner) releaseDeadline(z budgetedZone, released []*model.Machine) time.Time {
	limit := p.Grace()
	if z.bounds != nil && z.set.Replicas <= z.bounds.Min &&
		slices.ContainsFunc(p.Spoke.MachinesOf(z.set.Name), func(m *model.Machine) bool { return m.Node == "" }) {
		limit = min(limit, nodelessLimit)
	}
	var deadline time.Time
	for _, m := range released {
		deadline = order.Earliest(deadline, m.Released.At.Add(limit))
	}
	return deadline
}

// judgeReplacements returns the record with any halt.
// That has to be stored, since the autoscaler soon removes the evidence.
func (p planner) judgeReplacements(z budgetedZone, deadline time.Time) annotations.RolloutRecord {
	describe := func(m *model.Machine) string {
		return fmt.Sprintf("%s (%s)",
			m.Name, cmp.Or(health.Describe(p.Spoke, m), "its Node is cordoned, or does not meet a NodeReadinessRule"))
	}
	machines := p.Spoke.MachinesOf(z.set.Name)
	awaited := slices.IndexFunc(machines, func(m *model.Machine) bool { return !p.Spoke.IsReady(m) || z.isUnproven(m) })
	switch failed, recorded := p.failedIn(z.rollingZone), recordedReplicas(z.released); {
	case failed != nil:
		return z.record.Halted(annotations.ReplacementFailed, describe(failed))
	case z.set.Replicas < recorded:
		return z.record.Halted(annotations.ReplacementRemoved,
			fmt.Sprintf("%s went from %d replicas to %d", z.set.Name, recorded, z.set.Replicas))
	case !p.isLate(deadline):
		return z.record
	case awaited >= 0:
		return z.record.Halted(annotations.ReplacementLate, describe(machines[awaited]))
	case len(machines) < int(z.set.Replicas):
		return z.record.Halted(annotations.ReplacementLate, z.set.Name+" has not made one")
	default: // The replacement is fine, and the pool lacks a ready Machine elsewhere.
		return z.record
	}
}

// makeRoom puts back replicas that the autoscaler has taken.
// Else the set would delete a healthy Machine for each that returns.
func (p planner) makeRoom(set *model.MachineSet, released []*model.Machine) []setEdit {
	if set.Replicas >= recordedReplicas(released) || set.ClusterAPI {
		return nil
	}
	return []setEdit{
		{set: set, minReplicas: recordedReplicas(released), urgent: true, why: "its released Machines return to it"},
	}
}

// giveBack returns released Machines to their set, which then deletes the replacements that are marked.
func (p planner) giveBack(set *model.MachineSet, released []*model.Machine) extras {
	more := extras{edits: p.makeRoom(set, released)}
	machines := p.Spoke.MachinesOf(set.Name)
	excess := max(0, len(machines)+len(released)-int(max(set.Replicas, recordedReplicas(released))))
	goesAnyway := func(m *model.Machine) bool { return m.MarkedByOther || m.ErrorReason != "" || m.ErrorMessage != "" }
	slices.SortStableFunc(machines, func(a, b *model.Machine) int {
		return cmp.Or(order.TrueFirst(goesAnyway(a), goesAnyway(b)), order.TrueFirst(a.Node == "", b.Node == ""),
			b.Created.Compare(a.Created))
	})
	for i, m := range machines {
		want := *m
		want.Marked = i < excess && !m.MarkedByOther
		if !m.ClusterAPI && (want.Marked || m.Marked) {
			more.machines = append(more.machines, model.Change{
				Verb: model.Update, Before: m, After: &want, Stage: model.StagePrepare, Serves: set.Name,
				Why: "a released Machine returns, and its replacement is to go",
			})
		}
	}
	for _, m := range released {
		want := *m
		want.Set, want.Released, want.MachineLabels = set.Name, nil,
			map[string]string{model.LabelMachineSet: cmp.Or(set.MachineLabels[model.LabelMachineSet], set.Name)}
		maps.Copy(want.MachineLabels, labelsOutsideSet(m))
		// This shrink is ours. Someone else's mark would let the set choose this Machine over its replacement.
		want.MarkedByOther = m.MarkedByOther && (excess == 0 || !p.Spoke.IsReady(m))
		more.machines = append(more.machines, model.Change{
			Verb: model.Update, Before: m, After: &want, Stage: model.StageFollow, Serves: set.Name,
			Why: "its step of the rollout is given up",
		})
	}
	return more
}

// endStrayReleases deals with the released Machines whose set serves no wanted zone. They return to it if mayReturn
// allows the writes that this takes, or go if it is gone and mayGo says so. A lost one goes, whatever its set.
func (p planner) endStrayReleases(
	serves func(set string) bool, mayGo func(*model.Machine) bool,
	mayReturn func(*model.MachineSet, []model.Change) bool,
) extras {
	var more extras
	bySet := map[string][]*model.Machine{}
	for _, m := range p.released() {
		set := p.Spoke.Sets[m.Released.Set]
		switch {
		case p.hasOtherOwner(set):
		case p.isLost(m) && !m.ClusterAPI:
			more.machines = append(more.machines, discard(m, m.Name, "it has failed or is interrupted outside its set"))
		case serves(m.Released.Set):
		case m.ClusterAPI:
			more.report(underClusterAPI(m))
		case set != nil && !set.Deleting:
			bySet[set.Name] = append(bySet[set.Name], m)
		case mayGo(m):
			more.machines = append(more.machines, discard(m, m.Name, "it was released from a set that is gone"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(bySet)) {
		back := p.giveBack(p.Spoke.Sets[name], bySet[name])
		if allowed := mayReturn(p.Spoke.Sets[name], back.machines); allowed {
			more = more.and(back)
		}
	}
	return more
}

// isLost tells whether a health check would delete, and so drain, the Machine. It skips one that has no set.
func (p planner) isLost(m *model.Machine) bool { return m.Failed() || p.Spoke.IsInterrupted(m) }

// endOverdueReleases is for a pool that is refused. It cannot tell what is outdated, so its steps are given up once
// their grace is over, where that costs no ready Machine.
func (p planner) endOverdueReleases() extras {
	var again time.Time
	overdue := map[string]bool{}
	for _, m := range p.released() {
		if deadline := m.Released.At.Add(p.Grace()); p.isLate(deadline) {
			overdue[m.Released.Set] = true
		} else if p.Grace() > 0 {
			again = order.Earliest(again, deadline)
		}
	}
	p.sparesWorkers = p.ProtectLastWorkers && !p.options.AllowNoWorkers
	return extras{again: again}.and(p.endStrayReleases(
		func(set string) bool { return !overdue[set] },
		func(*model.Machine) bool { return false },
		func(set *model.MachineSet, changes []model.Change) bool {
			budget := capacity.New(p.Spoke, []capacity.Set{{MachineSet: set}}, set.Replicas, set.Replicas)
			return p.affordsMarks(changes, budget)
		}))
}

func (p planner) released() []*model.Machine {
	return model.Select(p.Spoke.Machines,
		func(m *model.Machine) bool { return m.ReleasedBy(p.Pool.Spec.Name) && !m.Deleting })
}
