package health

import (
	corev1 "k8s.io/api/core/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// progress gives the first verdict that fits.
func (j *judge) progress() hivev1.Condition {
	is := func(status corev1.ConditionStatus, reason string, sentences ...string) hivev1.Condition {
		return condition(model.Progressing, status, reason, sentences...)
	}
	switch blocked, rollout := j.blockedDrains(), j.Rollout; {
	case len(blocked) > 0:
		return is(corev1.ConditionTrue, DrainBlocked, name("Still being deleted after "+j.Grace.String(), blocked),
			"Look for a PodDisruptionBudget that allows no eviction, with `oc get pdb -A` on the cluster. "+
				"Or ask the hook's owner to remove it.")
	case j.Rebalancing != "":
		return is(corev1.ConditionTrue, Rebalancing, j.Rebalancing)
	case j.short() && rollout.Stall != RolloutHalted:
		return is(corev1.ConditionTrue, MachinesJoining, j.count())
	case rollout.RollingOut:
		return is(corev1.ConditionTrue, RollingOut, "Outdated Machines are being replaced.", rollout.Progress)
	case rollout.Stall != "":
		return is(corev1.ConditionFalse, rollout.Stall, rollout.Progress, rollout.Stalled)
	default:
		return is(corev1.ConditionFalse, Steady, "No Machine is awaited.")
	}
}

func (j *judge) blockedDrains() []string {
	var blocked []string
	for _, m := range j.Draining {
		if m.Drain != nil && j.due(m.Drain.Since.Add(j.Grace)) {
			blocked = append(blocked, mention(m, describeDrain(m)))
		}
	}
	return blocked
}

// describeDrain can only point to the events where a budget is in the way: the spoke does not store that condition.
func describeDrain(m *model.Machine) string {
	switch {
	case m.Drain == nil:
		return "being deleted"
	case len(m.Drain.Hooks) > 0:
		return join("being deleted, held by the lifecycle hook "+phrase.List(m.Drain.Hooks), m.Drain.Message)
	case m.Drain.Message != "":
		return join("being drained", m.Drain.Message)
	default:
		return "being deleted; see its DrainRequeued events in " + model.Namespace
	}
}
