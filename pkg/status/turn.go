package status

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// The reasons of RolloutTurn.
const (
	turnRolling problem.Reason = "Rolling"
	turnHalted  problem.Reason = "Halted"
	turnSoaking problem.Reason = "Soaking"
)

// SoakEnds is when a pool with that status gives up its turn, or zero if it is not soaking.
func SoakEnds(status hivev1.MachinePoolStatus, soak time.Duration) time.Time {
	turn := hivev1.FindCondition(status.Conditions, model.RolloutTurn)
	if turn.Reason != string(turnSoaking) {
		return time.Time{}
	}
	// The stored times are cut to the second, and the soak must not end early.
	began := order.Latest(turn.LastProbeTime.Time, hivev1.FindCondition(status.Conditions, model.Ready).
		LastTransitionTime.Time)
	return began.Add(soak + min(soak, time.Second))
}

// setTurn comes after UpToDate and Ready, which it reads.
func (b *builder) setTurn(f Findings, now time.Time) {
	if !b.last.HasTurn && (!f.TurnOffered || b.get(model.Progressing).Reason != health.AwaitingTurn) {
		return
	}
	var drift plan.Drift
	if f.Plan.Drift != nil {
		drift = *f.Plan.Drift
	}
	options := annotations.ReadOptions(b.pool.Annotations)
	open, _ := options.Window.At(now)
	upToDate, ready := b.get(model.UpToDate).Status == corev1.ConditionTrue, b.get(model.Ready).
		Status == corev1.ConditionTrue
	keep := func(reason problem.Reason, message string) {
		b.set(model.RolloutTurn, corev1.ConditionTrue, reason, message)
	}

	switch _, asks := b.pool.Annotations[annotations.MaxSurge]; {
	case !f.After.LimitsRollouts, !asks, b.pool.DeletionTimestamp != nil:
		b.remove(model.RolloutTurn)
	case f.Plan.Pending:
	case f.Plan.Drift == nil, !ready, drift.Stall == health.RolloutHalted:
		keep(turnHalted, "The pool keeps its turn while it is in trouble, so that the change spreads no further.")
	case upToDate:
		keep(turnSoaking, "The pool keeps its turn until it has been up to date and Ready for "+f.Soak.String()+".")
		if !now.Before(SoakEnds(b.status, f.Soak)) {
			b.remove(model.RolloutTurn)
		}
	case options.MaxSurge.Pauses(), !open:
		b.remove(model.RolloutTurn)
	default:
		keep(turnRolling, "The pool may replace its outdated Machines.")
	}
}

// leaveQueue is for a pool whose spoke is not looked at.
// A turn is kept through an outage, which the rollout may have caused.
func (b *builder) leaveQueue(obstacle *problem.Problem) {
	if b.get(model.Progressing).Reason == health.AwaitingTurn {
		b.reset(model.Progressing)
	}
	_, asks := b.pool.Annotations[annotations.MaxSurge]
	switch obstacle.Reason {
	case problem.ClusterPaused, problem.ClusterHibernating, problem.ClusterNotFound, problem.ClusterNotInstalled:
		b.remove(model.RolloutTurn)
	default:
		if !asks {
			b.remove(model.RolloutTurn)
		}
	}
}
