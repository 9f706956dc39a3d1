package reconcile

import (
	"cmp"
	"context"
	"fmt"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/outbox"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// MachineCounts are a pool's Machines, as its Ready and UpToDate conditions count them.
type MachineCounts struct {
	Wanted, Ready int
	// Outdated is nil if the Machines could not be compared with the pool.
	Outdated *int
}

// Machines returns the latest counts, or nil if the spoke is not seen. They are never changed afterwards.
func (m *Memory) Machines() *MachineCounts { return m.machines }

// announceReady follows a status write, so that each change of Ready's status is told once, also over a restart.
func (p *pass) announceReady(ctx context.Context, before, after hivev1.MachinePoolStatus) {
	was := cmp.Or(hivev1.FindCondition(before.Conditions, model.Ready).Status, corev1.ConditionUnknown)
	ready := hivev1.FindCondition(after.Conditions, model.Ready)
	if ready.Status == was {
		return
	}
	logr.FromContextOrDiscard(ctx).Info("Ready changed", "from", was, "to", ready.Status, "reason", ready.Reason,
		"message", ready.Message)
	event := Event{
		Type: corev1.EventTypeWarning, Reason: ready.Reason,
		Note: phrase.Clip(fmt.Sprintf("Ready changed from %s to %s. %s", was, ready.Status, ready.Message),
			outbox.MaxNoteBytes),
	}
	if ready.Status == corev1.ConditionTrue {
		event.Type = corev1.EventTypeNormal
	}
	p.Hub.Announce(p.pool, event)
}
