package stages

import (
	"cmp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// State is a pool's part in the stages.
type State int

// The states.
const (
	// Done pools have no change.
	Done State = iota
	// Unreported pools have yet to say whether their last edit is a change. They hold others back as if it were.
	Unreported
	Waiting
	UnderWay
	Failing
)

func (s State) hasBegun() bool { return s >= UnderWay }

// Pool is all that the stages know of one.
type Pool struct {
	// Key is namespace/name, and Change the annotations.ChangeID of its present revision.
	Key, Change string
	State       State
	// PassedOver is true while its cluster is hibernating or paused.
	PassedOver bool
	// OfOtherShard is for the caller to set.
	OfOtherShard bool
	// Expires is when the pool has to be read again although it has not changed, or zero.
	Expires time.Time

	cluster labels.Set
	// revision is only the digest of its intent until the pool has reported.
	revision string
	standing Standing
	options  annotations.Options
	// unseen is true if the pool could not make its change just now.
	unseen bool
}

// TakesPart is false for a pool that has no cluster to change, or is on its way out. The cluster may be nil.
func TakesPart(p *hivev1.MachinePool, cluster *hivev1.ClusterDeployment) bool {
	return cluster != nil && cluster.Spec.Installed && cluster.DeletionTimestamp == nil && p.DeletionTimestamp == nil &&
		!annotations.IsTrue(cluster.Annotations[annotations.FakeCluster])
}

// ReadPool is false for a pool that takes no part.
func ReadPool(p *hivev1.MachinePool, cluster *hivev1.ClusterDeployment, now time.Time) (Pool, bool) {
	if !TakesPart(p, cluster) {
		return Pool{}, false
	}
	reachable := hivev1.FindCondition(p.Status.Conditions, model.ClusterReachable)
	pool := Pool{
		Key: p.Namespace + "/" + p.Name, PassedOver: PassesOver(problem.Reason(reachable.Reason)),
		cluster: cluster.Labels, revision: annotations.IntentOf(p, cluster, now).Digest(),
		standing: StandingOf(p.Status), options: annotations.ReadOptions(p.Annotations),
		unseen: reachable.Status != corev1.ConditionTrue ||
			hivev1.FindCondition(p.Status.Conditions, model.Ready).Status == corev1.ConditionUnknown,
	}
	pool.Expires = order.IfAfter(pool.options.ReplaceBefore, now)
	switch s := pool.standing; {
	case !strings.HasPrefix(s.Revision, pool.revision) && !s.isOf(pool.revision):
		pool.State = Unreported
	case s.Phase == Halted:
		pool.State = Failing
	case s.Phase.hasBegun():
		pool.State = UnderWay
	case s.Phase.Waits():
		pool.State = Waiting
	case len(p.Spec.Platform.Subnets()) > 0 && IsEdited(p): // Only a plan tells whether its sets would move.
		pool.State = Unreported
	}
	if pool.State != Unreported {
		pool.revision = cmp.Or(pool.standing.Revision, pool.revision)
	}
	pool.Change = annotations.ChangeID(pool.Key, pool.revision)
	return pool, true
}

// PassesOver tells whether a pool whose spoke is not looked at for that reason catches up later.
func PassesOver(reason problem.Reason) bool {
	return reason == problem.ClusterHibernating || reason == problem.ClusterPaused
}

// IsEdited tells whether a pool's status is not about its present spec.
func IsEdited(p *hivev1.MachinePool) bool {
	return model.ReportedIn(p.Status).Generation != p.Generation
}

// isPaused also counts an annotation that is not understood, which may be a misspelt pause.
func (p *Pool) isPaused() bool { return p.options.MaxSurge.Pauses() || len(p.options.Invalid) > 0 }

// waitingSince is when the pool's present change was first seen.
func (p *Pool) waitingSince(now time.Time) time.Time {
	if p.State == Waiting {
		return p.standing.Since
	}
	return now
}
