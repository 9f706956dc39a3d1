package plan

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// retryFailed deletes the Machines that failed without a Node before their set's template was corrected.
func (p planner) retryFailed(z budgetedZone) extras {
	if z.set == nil || z.held() {
		return extras{}
	}
	machines := p.Spoke.MachinesOf(z.set.Name)
	failed := slices.DeleteFunc(slices.Clone(machines), func(m *model.Machine) bool {
		return !p.failedOnEarlierTemplate(m, z) || !p.mayDiscardFrom(z)
	})
	stored := recordIn[annotations.RetryRecord](z.set, annotations.Retried)
	if len(failed) == 0 && stored.Template == "" {
		return extras{}
	}

	record := stored
	switch template := annotations.Digest(string(z.set.ProviderSpec)); {
	case stored.Template == template:
	case len(failed) == 0:
		record = annotations.RetryRecord{}
	default:
		record = annotations.RetryRecord{Template: template}
		for _, m := range machines {
			record.Since = order.Latest(record.Since, m.Created.UTC())
		}
	}

	var more extras
	if record != stored {
		more.edits = []setEdit{{
			set: z.set, annotations: map[string]string{annotations.Retried: annotations.Encode(record)},
			why: "the set records which of its failed Machines get another try",
		}}
	}
	for _, m := range failed {
		if !m.Created.After(record.Since) {
			more.machines = append(more.machines, discard(m, z.set.Name, "it failed, and is of an earlier template"))
		}
	}
	return more
}

// failedOnEarlierTemplate leaves out the Machines that a rollout or a fallback goes by, and deletes itself.
func (p planner) failedOnEarlierTemplate(m *model.Machine, z budgetedZone) bool {
	switch {
	case !m.Failed() || m.Node != "" || m.ClusterAPI || m.ProviderSpec == "":
		return false
	case p.options.RollsOut() && (z.isOutdated(m) || (len(z.outdated) > 0 && z.isReplacement(m))):
		return false
	case len(p.options.FallbackTypes) > 0 && m.LaunchFault.IsOfType():
		return false
	default:
		return m.ProviderSpec.Diff(z.set.ProviderSpec) != ""
	}
}

// mayDiscardFrom tells whether a Machine that is deleted now gets a successor, and one of the template that is wanted.
func (p planner) mayDiscardFrom(z budgetedZone) bool {
	return p.hasItsTemplate(z) && z.replicas >= z.set.Replicas && !z.returning &&
		len(p.Spoke.MachinesOf(z.set.Name)) <= int(z.set.Replicas)
}

// hasItsTemplate tells whether the template has been in place for a pass already. Else the spoke's controller may see
// that a Machine is missing before it sees the template.
func (p planner) hasItsTemplate(z budgetedZone) bool {
	return z.spec == z.set.ProviderSpec && sameLabelsAndTaints(p.templateLabelsAndTaints(z.set), z.set.LabelsAndTaints)
}
