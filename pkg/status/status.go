// Package status turns all that a pass has learned into the pool's status.
// It is pure, and the only place where that is done.
package status

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Findings is what a pass that reached its spoke has learned.
type Findings struct {
	// After is the scene as the pass's writes left it.
	After model.Scene
	Plan  plan.Plan
	// Failures are the writes that were not made.
	Failures  []*problem.Problem
	Ownership plan.Ownership
	Health    health.Verdict
}

// builder edits a copy of a pool's status.
type builder struct {
	pool   *hivev1.MachinePool
	status hivev1.MachinePoolStatus
	// last is what the status said before.
	last model.Reported
	now  metav1.Time
}

func newBuilder(p *hivev1.MachinePool, now time.Time) *builder {
	b := &builder{pool: p, status: *p.Status.DeepCopy(), now: metav1.NewTime(now).Rfc3339Copy()}
	b.last = model.ReportedIn(p.Status)
	b.status.ControlledByReplica = cmp.Or(b.status.ControlledByReplica, new(int64(0)))
	return b
}

// finish adds the conditions of which nothing is known yet.
func (b *builder) finish() hivev1.MachinePoolStatus {
	for _, conditionType := range model.ConditionTypes() {
		if b.get(conditionType).Type == "" {
			b.reset(conditionType)
		}
	}
	return b.status
}

func (b *builder) get(conditionType string) hivev1.Condition {
	return hivev1.FindCondition(b.status.Conditions, conditionType)
}

func (b *builder) reset(conditionType string) {
	b.set(conditionType, corev1.ConditionUnknown, "Initialized",
		"Nothing is known of this condition, or it does not apply to the pool.")
}

// set moves a condition's times only when it changes, so that a steady pool is never written.
func (b *builder) set(conditionType string, status corev1.ConditionStatus, reason problem.Reason, message string) {
	next := hivev1.Condition{
		Type: conditionType, Status: status, Reason: string(reason), Message: phrase.Clip(message, maxMessageBytes),
		LastProbeTime: b.now, LastTransitionTime: b.now,
	}
	i := slices.IndexFunc(b.status.Conditions, func(c hivev1.Condition) bool { return c.Type == conditionType })
	if i < 0 {
		b.status.Conditions = append(b.status.Conditions, next)
		return
	}
	old := b.status.Conditions[i]
	if old.Status == next.Status {
		next.LastTransitionTime = old.LastTransitionTime
	}
	if old.Status != next.Status || old.Reason != next.Reason || old.Message != next.Message {
		b.status.Conditions[i] = next
	}
}

// setWhile is for a condition that a pool has only while it is True.
func (b *builder) setWhile(holds bool, conditionType string, reason problem.Reason, message string) {
	if holds {
		b.set(conditionType, corev1.ConditionTrue, reason, message)
	} else {
		b.remove(conditionType)
	}
}

func (b *builder) remove(conditionType string) {
	b.status.Conditions = slices.DeleteFunc(b.status.Conditions,
		func(c hivev1.Condition) bool { return c.Type == conditionType })
}

func (b *builder) setObservedGeneration() {
	b.set(model.ObservedGeneration, corev1.ConditionTrue, "Reconciled", strconv.FormatInt(b.pool.Generation, 10))
}

// Reached returns the status after a pass that saw its spoke.
func Reached(f Findings, now time.Time) hivev1.MachinePoolStatus {
	b := newBuilder(f.After.Pool, now)
	b.set(model.ClusterReachable, corev1.ConditionTrue, "Connected",
		"The cluster's API server answers, and is being watched.")
	b.setProblems(f.Plan, f.Failures)
	b.setUpToDate(f.Plan, f.After.Turn)
	for _, c := range []hivev1.Condition{f.Health.Ready, f.Health.Progressing} {
		b.set(c.Type, c.Status, problem.Reason(c.Reason), c.Message)
	}
	b.setWhile(f.Health.ScalingFromZero, model.ScalingFromZero, health.MachinesJoining,
		"The pool was scaled to zero, and awaits its first ready Machine.")
	b.setFallbackInUse(f.Plan)
	b.setTurn(f)
	b.setSets(f.Plan, f.After.Spoke)
	f.Ownership.StoreIn(&b.status)
	if !f.Plan.Pending && !f.Plan.AwaitsPreflight { // Until then, Synced can be that of an older spec.
		b.setObservedGeneration()
	}
	return b.finish()
}

// Unreached returns the status after a pass that an obstacle kept from its spoke, and when that status expires.
// The last verdict on the pool's health stands for the grace period, since an API server that is down stops no Node.
func Unreached(
	p *hivev1.MachinePool, obstacle *problem.Problem, grace time.Duration, now time.Time,
) (hivev1.MachinePoolStatus, time.Time) {
	b := newBuilder(p, now)
	message := b.describe([]*problem.Problem{obstacle})
	synced := corev1.ConditionUnknown
	if obstacle.Reason == problem.HubWriteFailed {
		synced = corev1.ConditionFalse
	}
	b.set(model.Synced, synced, obstacle.Reason, message)

	var expires time.Time
	switch obstacle.Reason {
	case problem.ClusterUnreachable, problem.InvalidKubeconfig, problem.SecretUnreadable, problem.WrongCluster,
		problem.ClusterTooLarge:
		b.set(model.ClusterReachable, corev1.ConditionFalse, obstacle.Reason, message)
		// The stored time is cut to the second, and grace must not end early.
		expires = b.get(model.ClusterReachable).LastTransitionTime.Add(grace + min(grace, time.Second))
		// Ready=True for an older spec must not pass for that of the new one.
		edited := b.last.Generation != 0 && b.last.Generation != p.Generation
		stands := b.last.Ready == corev1.ConditionFalse || (b.last.Ready == corev1.ConditionTrue && !edited)
		if !stands || !now.Before(expires) {
			b.set(model.Ready, corev1.ConditionUnknown, problem.ClusterUnreachable,
				"The pool's Nodes cannot be seen. "+obstacle.Error())
			expires = time.Time{}
		}
	case problem.HubWriteFailed:
		b.set(model.Ready, corev1.ConditionUnknown, obstacle.Reason, message)
	case problem.InvalidPool:
		b.set(model.UnsupportedConfiguration, corev1.ConditionTrue, obstacle.Reason, message)
		b.set(model.Ready, corev1.ConditionUnknown, obstacle.Reason, message)
	default:
		b.set(model.ClusterReachable, corev1.ConditionUnknown, obstacle.Reason, message)
		b.set(model.Ready, corev1.ConditionUnknown, obstacle.Reason, message)
	}
	b.setObservedGeneration()
	return b.finish(), expires
}

// maxErrorBytes bounds the sets' error messages together, so that the status can always be stored.
const maxErrorBytes = 32 << 10

func (b *builder) setSets(planned plan.Plan, spoke model.Snapshot) {
	const maxReasonBytes, shortestMessage = 64, 16
	messageBytes := max(shortestMessage, min(maxMessageBytes/2, maxErrorBytes/max(1, len(planned.Sets))))
	b.status.MachineSets, b.status.Replicas = nil, 0
	for _, p := range planned.Sets {
		set := spoke.Sets[p.Name]
		if p.Lost {
			b.status.MachineSets = append(b.status.MachineSets, hivev1.MachineSetStatus{Name: p.Name})
			continue
		}
		if !p.InStatus || set == nil || set.Pool() != b.pool.Spec.Name {
			continue
		}
		entry := hivev1.MachineSetStatus{
			Name: set.Name, Replicas: set.Replicas, ReadyReplicas: set.ReadyReplicas, MinReplicas: set.Replicas,
			MaxReplicas: set.Replicas,
		}
		if p.Bounds != nil {
			entry.MinReplicas, entry.MaxReplicas = p.Bounds.Min, p.Bounds.Max
		}
		reason, message := machineErrors(spoke.MachinesOf(set.Name))
		entry.ErrorReason, entry.ErrorMessage = phrase.Clip(reason, maxReasonBytes), phrase.Clip(message, messageBytes)
		b.status.MachineSets = append(b.status.MachineSets, entry)
		b.status.Replicas += min(set.Replicas, math.MaxInt32-b.status.Replicas)
	}
	slices.SortFunc(b.status.MachineSets,
		func(a, b hivev1.MachineSetStatus) int { return strings.Compare(a.Name, b.Name) })
}

// machineErrors reads the Machines, because the spoke never fills in a set's own error fields.
func machineErrors(machines []*model.Machine) (reason, message string) {
	failed := slices.DeleteFunc(machines,
		func(m *model.Machine) bool { return m.ErrorReason == "" && m.ErrorMessage == "" })
	switch len(failed) {
	case 0:
		return "", ""
	case 1:
		return failed[0].ErrorReason, failed[0].ErrorMessage
	}
	return "MultipleMachinesFailed", phrase.List(order.Map(failed,
		func(m *model.Machine) string { return m.Name + " (" + cmp.Or(m.ErrorMessage, m.ErrorReason) + ")" }))
}
