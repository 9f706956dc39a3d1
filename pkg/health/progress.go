package health

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// progress gives the first verdict that fits.
func (j *judge) progress() hivev1.Condition {
	verdict := func(status corev1.ConditionStatus, reason, message string) hivev1.Condition {
		return hivev1.Condition{Type: model.Progressing, Status: status, Reason: reason, Message: message}
	}
	switch blocked := j.blockedDrains(); {
	case len(blocked) > 0:
		return verdict(corev1.ConditionTrue, DrainBlocked,
			name(fmt.Sprintf("Still being deleted after %s", j.Grace), blocked)+
				" Look for a PodDisruptionBudget that allows no eviction, or ask the hook's owner to remove it.")
	case j.Rebalancing != "":
		return verdict(corev1.ConditionTrue, Rebalancing, j.Rebalancing)
	case j.Rollout.Stall == RolloutHalted:
		return verdict(corev1.ConditionFalse, RolloutHalted, j.Rollout.Progress+" "+j.Rollout.Stalled)
	case j.short():
		return verdict(corev1.ConditionTrue, MachinesJoining, j.count())
	case j.Rollout.RollingOut:
		return verdict(corev1.ConditionTrue, RollingOut,
			strings.TrimSpace("Outdated Machines are being replaced. "+j.Rollout.Progress))
	case j.Rollout.Stall != "":
		return verdict(corev1.ConditionFalse, j.Rollout.Stall, j.Rollout.Progress+" "+j.Rollout.Stalled)
	default:
		return verdict(corev1.ConditionFalse, Steady, "No Machine is awaited.")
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
