package rollout

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// isUnusable leaves out replacements, so that an edit deletes no Machine's successor in its turn.
func (r *Rollout) isUnusable(m *model.Machine, s *Set) bool {
	if r.Surge == nil || s.record.Edit == "" || s.Held ||
		m.Set == "" || m.ClusterAPI || s.isReplacement(m) || r.Spoke.IsReady(m) {
		return false
	}
	stuck := m.Node == "" && (m.LaunchError != "" || r.isLate(m.Created.Add(r.Grace())))
	return m.Failed() || stuck ||
		(r.grounds[m.Name].cause == Drift && !slices.Contains(s.Sick, m) && r.isReverted(m, s))
}

// isReverted tells whether the set has gone back to the kind that it had before this Machine: an older one is up to
// date. Other sets tell nothing, since an edit such as a new subnet can outdate one set alone.
func (r *Rollout) isReverted(m *model.Machine, s *Set) bool {
	return slices.ContainsFunc(s.all, func(older *model.Machine) bool {
		return older.Created.Before(m.Created) && !s.isOutdated(older) &&
			r.InstanceType.Of(older.ProviderSpec) == r.InstanceType.Wanted
	})
}

// deleteUnusable has sets try again for the Machines that are of no use.
func (r *Rollout) deleteUnusable(s *Set) {
	if s.Object == nil || !s.replacesLosses() {
		return
	}
	for _, m := range s.Stuck {
		r.writes.Delete(m, s.Object.Name, "it cannot launch, and its set tries "+s.Tries)
	}
	if s.HasTemplate {
		for _, m := range s.unusable {
			r.writes.Delete(m, s.Object.Name, "it is outdated, and has failed or never became of use")
		}
	}
}

// replacesLosses tells whether a Machine that is deleted now gets a successor. A set that shrinks chooses for itself,
// and would take a ready Machine as well.
func (s *Set) replacesLosses() bool {
	return s.Replicas >= s.Object.Replicas && !s.returning && len(s.machines) <= int(s.Object.Replicas)
}

// failed returns a failed Machine that is not about to be deleted, or nil.
func (s *Set) failed() *model.Machine {
	for _, m := range s.machines {
		if m.Failed() && !slices.Contains(s.Stuck, m) && !slices.Contains(s.unusable, m) {
			return m
		}
	}
	return nil
}

// retryFailed deletes the Machines that failed without a Node before their set's template was corrected.
func (r *Rollout) retryFailed(s *Set) {
	if s.Object == nil || s.Held {
		return
	}
	failed := where(s.machines, func(m *model.Machine) bool {
		return r.failedOnEarlierTemplate(m, s) && s.HasTemplate && s.replacesLosses()
	})
	record := model.RecordIn[annotations.RetryRecord](s.Object, annotations.Retried)
	if len(failed) == 0 && record.Template == "" {
		return
	}
	if template := annotations.Digest(string(s.Object.ProviderSpec)); record.Template != template {
		record = annotations.RetryRecord{}
		if len(failed) > 0 {
			record = annotations.RetryRecord{Template: template, Since: newest(s.machines)}
		}
		r.writes.Annotate(s.Object, "the set records which of its failed Machines get another try",
			map[string]string{annotations.Retried: annotations.Encode(record)})
	}
	for _, m := range failed {
		if !m.Created.After(record.Since) {
			r.writes.Delete(m, s.Object.Name, "it failed, and is of an earlier template")
		}
	}
}

// failedOnEarlierTemplate leaves out the Machines that a rollout or a fallback goes by, and deletes itself.
func (r *Rollout) failedOnEarlierTemplate(m *model.Machine, s *Set) bool {
	ofRollout := r.Surge != nil && (s.isOutdated(m) || (len(s.Outdated) > 0 && s.isReplacement(m)))
	ofFallback := len(r.Options.FallbackTypes) > 0 && m.LaunchFault.IsOfType()
	return m.Failed() && m.Node == "" && !m.ClusterAPI && !ofRollout && !ofFallback &&
		m.ProviderSpec != "" && m.ProviderSpec.Diff(s.Object.ProviderSpec) != ""
}
