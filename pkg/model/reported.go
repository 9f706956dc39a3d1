package model

import (
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

// Reported is what a pool's stored conditions tell a later pass. No other code reads them as memory.
type Reported struct {
	// Generation is that of the pool which the status is about, or 0 if the status does not say.
	Generation int64
	// GenerationSeen is when the status was first about that one.
	GenerationSeen time.Time
	// Each of these is empty until its condition has been written.
	Ready, Synced, Reachable    corev1.ConditionStatus
	ReadyReason, ProgressReason string
	// ProgressBegan is when Progressing last changed its status, and ProgressChanged when anything of it did.
	ProgressBegan, ProgressChanged time.Time
	// ReachableSince is when Reachable last changed.
	ReachableSince time.Time
	// WriteFailed is true when the spoke has refused a write to a set or a Machine, or has not kept it.
	WriteFailed bool

	ScalingFromZero, SubnetsInvalid, NameTooLong bool
}

// ReportedIn decodes a pool's status.
func ReportedIn(status hivev1.MachinePoolStatus) Reported {
	find := func(conditionType string) hivev1.Condition {
		return hivev1.FindCondition(status.Conditions, conditionType)
	}
	holds := func(conditionType string) bool { return find(conditionType).Status == corev1.ConditionTrue }
	// Hive's status has no field for the number.
	generation, _ := strconv.ParseInt(find(ObservedGeneration).Message, 10, 64)
	ready, progress := find(Ready), find(Progressing)
	return Reported{
		GenerationSeen: find(ObservedGeneration).LastProbeTime.Time,
		Generation:     generation, Ready: ready.Status, ReadyReason: ready.Reason,
		Synced: find(Synced).Status, Reachable: find(ClusterReachable).Status, ProgressReason: progress.Reason,
		ProgressBegan: progress.LastTransitionTime.Time, ProgressChanged: progress.LastProbeTime.Time,
		ReachableSince: find(ClusterReachable).LastTransitionTime.Time,
		WriteFailed:    find(Synced).Reason == string(problem.MachineSetSyncFailed),
		// A migration: format 1 said so only at the start of Progressing's message.
		ScalingFromZero: holds(ScalingFromZero) || strings.HasPrefix(progress.Message, "Rising from zero: "),
		SubnetsInvalid:  holds(InvalidSubnets),
		NameTooLong:     find(UnsupportedConfiguration).Reason == string(problem.NameTooLong),
	}
}
