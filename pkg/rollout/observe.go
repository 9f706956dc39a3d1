package rollout

import (
	"cmp"
	"slices"
	"time"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Observe reads how far each set has come. What the rollout wants written is added to writes.
func Observe(in Input, sets []*Set, writes *model.Writes) *Rollout {
	r := &Rollout{
		Input: in, writes: writes, last: model.ReportedIn(in.Pool.Status), sets: sets, grounds: map[string]grounds{},
	}
	for _, s := range sets {
		if s.Object == nil {
			continue
		}
		s.machines, s.Released = r.Spoke.MachinesOf(s.Object.Name), r.Spoke.ReleasedFrom(s.Object)
		s.all = slices.Concat(s.machines, s.Released)
		for _, m := range s.all {
			r.noteCause(m, s)
		}
		s.stored = model.RecordIn[annotations.RolloutRecord](s.Object, annotations.Rollout)
		s.record = r.recordOf(s)
		if s.record.Edit != "" || s.Object.Surge() > 0 {
			s.Unproven = Unproven(r.Spoke, s.all)
		}
		s.unusable = where(s.Outdated, func(m *model.Machine) bool { return r.isUnusable(m, s) })
	}
	r.haltOnOutdatedReplacements()
	return r
}

// Unproven picks the ready Machines whose Nodes are cordoned, or have yet to meet a NodeReadinessRule.
func Unproven(spoke model.Snapshot, machines []*model.Machine) []*model.Machine {
	return where(machines, func(m *model.Machine) bool {
		node := spoke.Nodes[m.Node]
		return spoke.IsReady(m) && (node.Cordoned || !spoke.MeetsRules(node))
	})
}

func (r *Rollout) recordOf(s *Set) annotations.RolloutRecord {
	if record := s.stored; record.Edit != "" && annotations.IsEdit(record.Edit, r.Pool) &&
		r.Believable(record.Since).Equal(record.Since) && (!s.Reshaped || record.Halt != "") {
		record.Step.At, record.Raised = r.Believable(record.Step.At), r.Believable(record.Raised)
		return record
	}
	// Machines that have yet to show may be from the template before.
	begins := r.Surge != nil && len(s.Outdated) > 0 && len(s.machines) >= int(s.Object.Size())
	if !begins && len(s.Released) == 0 {
		return annotations.RolloutRecord{}
	}
	return annotations.RolloutRecord{Edit: annotations.EditDigest(r.Pool), Since: newest(s.all)}
}

// newest is when the last of the Machines was created.
func newest(machines []*model.Machine) (created time.Time) {
	for _, m := range machines {
		created = order.Latest(created, m.Created.UTC())
	}
	return created
}

func (r *Rollout) keepRecord(s *Set) {
	if s.Object == nil || s.Foreign || (s.Held && len(s.Released) == 0) {
		return
	}
	switch step := &s.record.Step; {
	case s.Surge == 0 && !s.releasing && !s.serving:
		*step = annotations.StepRecord{}
	case step.At.IsZero(), step.Surge != s.Surge, !s.serving && step.Replicas != s.Replicas:
		*step = annotations.StepRecord{At: r.Stamp(), Replicas: s.Replicas, Surge: s.Surge}
		r.isLate(r.deadlineOf(s, r.Grace())) // It asks for a pass then.
	}
	if text := annotations.Encode(s.record); text != s.Object.Annotations[annotations.Rollout] {
		r.writes.Annotate(s.Object, "the set records the state of its rollout",
			map[string]string{annotations.Rollout: text})
	}
}

// haltOnOutdatedReplacements bears with one, which the spoke may have made from a template in its cache.
func (r *Rollout) haltOnOutdatedReplacements() {
	var first string
	for _, s := range r.sets {
		first = cmp.Or(first, s.record.Outdated)
	}
	for _, s := range r.sets {
		for _, m := range s.Outdated {
			switch {
			case s.Held || !s.isReplacement(m) || m.Name == first:
			case first == "":
				first, s.record.Outdated = m.Name, m.Name
			default:
				cured, _ := m.ProviderSpec.With(s.Drifted[m]) // It has been read before.
				s.record = s.record.Halted(annotations.ReplacementOutdated,
					m.Name+" would need: "+cmp.Or(m.ProviderSpec.Diff(cured), "another subnet, taint or market"))
			}
		}
	}
}

// halt returns the record that halts the rollout until the pool is edited, or nil.
func (r *Rollout) halt() *annotations.RolloutRecord {
	for _, s := range r.sets {
		if s.record.Halt != "" {
			return &s.record
		}
	}
	return nil
}
