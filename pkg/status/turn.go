package status

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/stages"
)

// setTurn says how far the pool has come with its revision, by this pass's findings alone.
func (b *builder) setTurn(f Findings) {
	var drift plan.Drift
	if f.Plan.Drift != nil {
		drift = *f.Plan.Drift
	}
	effect, progress := f.Plan.Effect, f.Health.Progressing.Reason
	stages.StandingOf(b.pool.Status).After(f.After.Turn, stages.Outcome{
		Unsure: effect.Unknown, WantsTurn: f.Plan.WantsTurn,
		Failing: f.Health.Ready.Status != corev1.ConditionTrue || drift.Stall == health.RolloutHalted ||
			len(f.Failures) > 0 || (effect.Refused && !effect.Unknown),
		Complete: !effect.Alters && (drift.Changing == 0 || !f.Plan.Rolls),
		AtRest:   progress != health.MachinesJoining && len(f.After.Draining()) == 0,
	}, b.now.Time).StoreIn(&b.status)
}

// UnseenTurn completes the status of a pool that an obstacle kept from its spoke. The cluster may be nil.
func UnseenTurn(
	status *hivev1.MachinePoolStatus, p *hivev1.MachinePool, cluster *hivev1.ClusterDeployment,
	obstacle *problem.Problem, permit stages.Permit, now time.Time,
) {
	var digest string
	if permit.InForce && stages.TakesPart(p, cluster) {
		digest = annotations.IntentOf(p, cluster, now).Digest()
	}
	stages.StandingOf(p.Status).Unseen(digest, !stages.IsEdited(p), stages.PassesOver(obstacle.Reason), now).
		StoreIn(status)
}
