package health

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// Memory holds the times that the spoke does not record. The zero value is that after a restart.
type Memory struct {
	started    bool
	lastReason string
	// troubles holds each Machine that is not ready, by name.
	troubles map[string]trouble
	// standing is the reason of a stored False. Its causes are taken to be overdue already.
	standing string

	shortSince, lastJoin, noneReadySince time.Time
	hadReady, rising                     bool
}

// trouble is why a Machine is not ready, and since when.
type trouble struct {
	reason string
	since  time.Time
}

// restore rebuilds what it can from a pool's conditions, erring towards the verdict that they hold.
func restore(stored []hivev1.Condition) Memory {
	ready, progressing := hivev1.FindCondition(stored, model.Ready), hivev1.FindCondition(stored, model.Progressing)
	m := Memory{lastReason: ready.Reason, rising: wasScalingFromZero(stored)}
	m.hadReady = ready.Status == corev1.ConditionTrue && ready.Reason != ScaledToZero && !m.rising
	if ready.Status == corev1.ConditionFalse {
		m.standing = ready.Reason
	}
	if progressing.Reason == MachinesJoining {
		m.shortSince = progressing.LastTransitionTime.Time
		if m.standing != NoProgress {
			// The message counts the ready Machines, so none has joined since it last changed.
			m.lastJoin = progressing.LastProbeTime.Time
		}
	} else if m.standing == NoProgress { // Progressing had something weightier to say, and holds no time.
		m.shortSince = time.Unix(0, 0)
	}
	return m
}

// wasScalingFromZero also reads format version 1, which said so only at the start of Progressing's message.
func wasScalingFromZero(stored []hivev1.Condition) bool {
	return hivev1.FindCondition(stored, model.ScalingFromZero).Status == corev1.ConditionTrue ||
		strings.HasPrefix(hivev1.FindCondition(stored, model.Progressing).Message, "Rising from zero: ")
}

// next carries over all but what is gathered anew in each verdict.
func (m Memory) next() Memory {
	m.started, m.standing, m.troubles = true, "", map[string]trouble{}
	return m
}
