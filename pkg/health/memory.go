package health

import (
	"time"

	corev1 "k8s.io/api/core/v1"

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
	hadReady, fromZero                   bool
}

// trouble is why a Machine is not ready, and since when.
type trouble struct {
	reason string
	since  time.Time
}

// restore rebuilds what it can from a pool's conditions, erring towards the verdict that they hold.
func restore(last model.Reported) Memory {
	m := Memory{lastReason: last.ReadyReason, fromZero: last.ScalingFromZero}
	m.hadReady = last.Ready == corev1.ConditionTrue && last.ReadyReason != ScaledToZero && !m.fromZero
	if last.Ready == corev1.ConditionFalse {
		m.standing = last.ReadyReason
	}
	if last.ProgressReason == MachinesJoining {
		m.shortSince = last.ProgressBegan
		if m.standing != NoProgress {
			// The message counts the ready Machines, so none has joined since it last changed.
			m.lastJoin = last.ProgressChanged
		}
	} else if m.standing == NoProgress { // Progressing had something weightier to say, and holds no time.
		m.shortSince = time.Unix(0, 0)
	}
	return m
}
