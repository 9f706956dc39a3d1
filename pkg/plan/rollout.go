package plan

import (
	"cmp"
	"slices"
	"time"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// rollingZone is a wanted zone with the state of its rollout.
// All of that is read from the spoke, so a restart loses nothing.
type rollingZone struct {
	typedZone

	record annotations.RolloutRecord
	// released Machines are out of the set, and still serve.
	released []*model.Machine
	// unproven Machines are ready, but their Node is cordoned or has yet to meet a rule.
	unproven []*model.Machine
	// unusable Machines are outdated, and of no use.
	unusable []*model.Machine
}

func (z rollingZone) isOutdated(m *model.Machine) bool { return slices.Contains(z.outdated, m) }

func (z rollingZone) isUnproven(m *model.Machine) bool { return slices.Contains(z.unproven, m) }

// isReplacement tells whether the Machine was made since the edit that is being rolled out.
func (z rollingZone) isReplacement(m *model.Machine) bool {
	return z.record.Edit != "" && m.Created.After(z.record.Since)
}

// observeRollout reads how far each zone has come.
func (p planner) observeRollout(typed []typedZone) []rollingZone {
	zones := make([]rollingZone, len(typed))
	for i, each := range typed {
		z := rollingZone{typedZone: each}
		if z.set != nil && !p.hasOtherOwner(z.set) {
			z.released = p.Spoke.ReleasedFrom(z.set)
			z.outdated = order.Distinct(slices.Concat(z.outdated, p.lackingNoExecute(z)))
			z.record = p.recordOfRollout(z)
			z.unproven = p.unproven(z)
			z.unusable = p.unusable(z)
		}
		zones[i] = z
	}
	return p.haltOnOutdatedReplacements(zones)
}

func (p planner) recordOfRollout(z rollingZone) annotations.RolloutRecord {
	record := recordIn[annotations.RolloutRecord](z.set, annotations.Rollout)
	rolling := len(z.released) > 0 || (p.options.RollsOut() && len(z.outdated) > 0)
	if record.Edit == "" && !rolling {
		return annotations.RolloutRecord{}
	}
	if !annotations.IsEdit(record.Edit, p.Pool) {
		record = annotations.RolloutRecord{}
	}
	if record.Edit != "" && (!z.reshaped || record.Halt != "") {
		return record
	}
	// Machines that have yet to show may be from the template before.
	machines := p.Spoke.MachinesOf(z.set.Name)
	if !rolling || (len(z.released) == 0 && len(machines) < int(z.set.Size())) {
		return annotations.RolloutRecord{}
	}
	record = annotations.RolloutRecord{Edit: annotations.EditDigest(p.Pool)}
	for _, m := range slices.Concat(machines, z.released) {
		record.Since = order.Latest(record.Since, m.Created.UTC())
	}
	return record
}

func (p planner) unproven(z rollingZone) []*model.Machine {
	if z.record.Edit == "" && z.set.Surge() == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Concat(p.Spoke.MachinesOf(z.set.Name), z.released), func(m *model.Machine) bool {
		node := p.Spoke.Nodes[m.Node]
		return !p.Spoke.IsReady(m) || (!node.Cordoned && p.Spoke.MeetsRules(node))
	})
}

// unusable leaves out replacements, so that an edit deletes no Machine's successor in its turn.
func (p planner) unusable(z rollingZone) []*model.Machine {
	if !p.options.RollsOut() || z.record.Edit == "" || z.held() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(z.outdated), func(m *model.Machine) bool {
		if m.Set == "" || m.ClusterAPI || z.isReplacement(m) || p.Spoke.IsReady(m) {
			return true
		}
		stuck := m.Node == "" && (m.LaunchError != "" || p.isLate(m.Created.Add(p.Grace())))
		return !m.Failed() && !stuck && !p.isReverted(m, z)
	})
}

// isLate is never true for a caller that has no grace to go by.
func (p planner) isLate(deadline time.Time) bool { return p.Grace() > 0 && !p.Now.Before(deadline) }

// isReverted tells whether the set has gone back to the kind that it had before this Machine: an older one is up to
// date. Other sets tell nothing, since an edit such as a new subnet can outdate one set alone.
func (p planner) isReverted(m *model.Machine, z rollingZone) bool {
	return slices.ContainsFunc(
		slices.Concat(p.Spoke.MachinesOf(z.set.Name), z.released), func(older *model.Machine) bool {
			return older.Created.Before(m.Created) && !z.isOutdated(older) &&
				p.typeOf(older.ProviderSpec) == p.layout.instanceType.Wanted
		})
}

// haltOnOutdatedReplacements bears with one, which the spoke may have made from a template in its cache.
func (p planner) haltOnOutdatedReplacements(zones []rollingZone) []rollingZone {
	var first string
	for _, z := range zones {
		first = cmp.Or(first, z.record.Outdated)
	}
	for i, z := range zones {
		for _, m := range z.outdated {
			switch {
			case z.held() || !z.isReplacement(m) || m.Name == first:
			case first == "":
				first, zones[i].record.Outdated = m.Name, m.Name
			default:
				// It has been read before.
				cured, _ := m.ProviderSpec.With(p.departureOf(m.ProviderSpec, z.Zone, z.set.Stated().Dropped).replace)
				zones[i].record = zones[i].record.Halted(annotations.ReplacementOutdated,
					m.Name+" would need: "+cmp.Or(m.ProviderSpec.Diff(cured), "another subnet or taint"))
			}
		}
	}
	return zones
}

// haltOf returns the record that halts the pool's rollout, or the zero record.
func haltOf(zones []rollingZone) annotations.RolloutRecord {
	for _, z := range zones {
		if z.record.Halt != "" {
			return z.record
		}
	}
	return annotations.RolloutRecord{}
}

// keepRecords stores each zone's record, and deletes the unusable Machines of sets that stand still.
func (p planner) keepRecords(zones []budgetedZone) extras {
	var more extras
	for _, z := range zones {
		if z.set == nil || p.managedElsewhere(z.set) != nil || (z.held() && len(z.released) == 0) {
			continue
		}
		if text := annotations.Encode(z.record); text != z.set.Annotations[annotations.Rollout] {
			more.edits = append(more.edits, setEdit{
				set: z.set, annotations: map[string]string{annotations.Rollout: text},
				why: "the set records the state of its rollout",
			})
		}
		for _, m := range z.outdated {
			if late := m.Created.Add(p.Grace()); m.Node == "" && z.record.Edit != "" && late.After(p.Now) {
				more.again = order.Earliest(more.again, late)
			}
		}
		if !p.mayDiscardFrom(z) {
			continue
		}
		for _, m := range z.unusable {
			more.machines = append(more.machines,
				discard(m, z.set.Name, "it is outdated, and has failed or never became of use"))
		}
	}
	return more
}
