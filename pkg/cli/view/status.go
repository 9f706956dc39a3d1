package view

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// State is a pool's conditions in one word.
type State string

const (
	notReady    State = "NotReady"
	unreachable State = "Unreachable"
	notSynced   State = "NotSynced"
	unknown     State = "Unknown"
	halted      State = "Halted"
	deleting    State = "Deleting"
	progressing State = "Progressing"
	outdated    State = "Outdated"
	healthy     State = "Healthy"
)

// States lists them, worst first.
func States() []State {
	return []State{notReady, unreachable, notSynced, unknown, halted, deleting, progressing, outdated, healthy}
}

// Status is the output of `poolkeeper status`.
type Status struct {
	FormatVersion int `json:"formatVersion"`
	// Pools has the worst first.
	Pools   []PoolStatus  `json:"pools"`
	Summary StatusSummary `json:"summary"`
	// Warnings are reasons to doubt all of it.
	Warnings []Problem `json:"warnings,omitempty"`
}

// StatusSummary counts over all pools.
type StatusSummary struct {
	Pools         int `json:"pools"`
	Clusters      int `json:"clusters"`
	Replicas      int `json:"replicas"`
	ReadyReplicas int `json:"readyReplicas"`
	// States counts the pools in each state.
	States map[State]int `json:"states"`
}

// PoolStatus is what the hub says of one pool.
type PoolStatus struct {
	Identity
	State State `json:"state"`
	// Reason and message are those of the condition that decides the state.
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
	// Since is when the state's cause began or, if that is later, when a worse state ended.
	Since time.Time `json:"since,omitzero"`
	// Replicas adds up the sets' own counts, as last reported.
	Replicas      int32       `json:"replicas"`
	ReadyReplicas int32       `json:"readyReplicas"`
	Conditions    []Condition `json:"conditions"`
	Sets          []SetStatus `json:"sets"`
	// RolloutTurn is that condition, if the pool holds a turn.
	RolloutTurn *Condition `json:"rolloutTurn,omitempty"`
	// Machines counts as the Ready condition does, if the spoke was read.
	Machines *Count `json:"machines,omitempty"`
	// Stale is true if the stored Ready disagrees with the spoke. The state still follows the stored one.
	Stale bool `json:"stale,omitempty"`
	// Spoke is there only if the pool was asked for by name.
	Spoke *Spoke `json:"spoke,omitempty"`
}

// Condition is one of a pool's conditions.
type Condition struct {
	Type    string                 `json:"type"`
	Status  corev1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason"`
	Message string                 `json:"message"`
	Since   time.Time              `json:"since,omitzero"`
}

func conditionOf(c hivev1.Condition) Condition {
	return Condition{
		Type: c.Type, Status: c.Status, Reason: c.Reason, Message: c.Message, Since: began(c).UTC(),
	}
}

// began is when a condition came to say what it does. Progressing is False for a halt, a wait and a pool at rest alike.
func began(c hivev1.Condition) time.Time {
	if c.Type == model.Progressing && c.Status == corev1.ConditionFalse {
		return order.Latest(c.LastTransitionTime.Time, c.LastProbeTime.Time)
	}
	return c.LastTransitionTime.Time
}

// SetStatus is one MachineSet. Only the spoke knows its site and role.
type SetStatus struct {
	Name string `json:"name"`
	Site
	Role          plan.Role `json:"role,omitempty"`
	Replicas      int32     `json:"replicas"`
	ReadyReplicas int32     `json:"readyReplicas"`
	Autoscaling   *Bounds   `json:"autoscaling,omitempty"`
	ErrorReason   string    `json:"errorReason,omitempty"`
	ErrorMessage  string    `json:"errorMessage,omitempty"`
	Machines      *Count    `json:"machines,omitempty"`
}

// NewPoolStatus describes a pool from its stored status alone.
func NewPoolStatus(p *hivev1.MachinePool) PoolStatus {
	s := PoolStatus{Identity: identify(p), Replicas: p.Status.Replicas}
	s.Conditions = order.Map(p.Status.Conditions, conditionOf)
	if turn := hivev1.FindCondition(p.Status.Conditions, model.RolloutTurn); turn.Status == corev1.ConditionTrue {
		s.RolloutTurn = new(conditionOf(turn))
	}
	// The index of an unknown type is -1, which sorts last when unsigned.
	rank := func(c Condition) uint { return uint(slices.Index(model.ConditionTypes(), c.Type)) }
	slices.SortStableFunc(s.Conditions, func(a, b Condition) int { return cmp.Compare(rank(a), rank(b)) })

	s.Sets = order.Map(p.Status.MachineSets, func(set hivev1.MachineSetStatus) SetStatus {
		s.ReadyReplicas += set.ReadyReplicas
		status := SetStatus{
			Name: set.Name, Replicas: set.Replicas, ReadyReplicas: set.ReadyReplicas, ErrorReason: set.ErrorReason,
			ErrorMessage: set.ErrorMessage,
		}
		if p.Spec.Autoscaling != nil {
			status.Autoscaling = &Bounds{Min: set.MinReplicas, Max: set.MaxReplicas}
		}
		return status
	})

	state, cause := stateOf(p)
	s.State, s.Reason, s.Message, s.Since = state, cause.Reason, cause.Message, stateSince(p, state, cause).UTC()
	return s
}

// sign is a condition that puts a pool in a state.
type sign struct {
	state         State
	conditionType string
	status        corev1.ConditionStatus
}

// signs lists them, worst first.
func signs() []sign {
	return []sign{
		{notReady, model.Ready, corev1.ConditionFalse},
		{unreachable, model.ClusterReachable, corev1.ConditionFalse},
		{notSynced, model.Synced, corev1.ConditionFalse},
		{notSynced, model.UnsupportedConfiguration, corev1.ConditionTrue},
		{notSynced, model.NotEnoughReplicas, corev1.ConditionTrue},
		{notSynced, model.InvalidSubnets, corev1.ConditionTrue},
		{notSynced, model.NoNameLeases, corev1.ConditionTrue},
		{notSynced, model.MachineSetsGenerated, corev1.ConditionFalse},
		{unknown, model.Ready, corev1.ConditionUnknown},
		{unknown, model.Ready, ""},
		{progressing, model.Progressing, corev1.ConditionTrue},
		{outdated, model.UpToDate, corev1.ConditionFalse},
	}
}

// stateSince is when the cause began or, if that is later, when the last of the worse states ended.
func stateSince(p *hivev1.MachinePool, state State, cause hivev1.Condition) time.Time {
	since := began(cause)
	for _, sign := range signs() {
		if sign.state.rank() < state.rank() && !since.IsZero() {
			since = order.Latest(since, began(hivev1.FindCondition(p.Status.Conditions, sign.conditionType)))
		}
	}
	return since
}

func notObserved() hivev1.Condition {
	return hivev1.Condition{
		Reason: "EditNotObserved", Message: "The controller has yet to report on the pool as it is now. " +
			"If this lasts, check that it runs, and has this cluster.",
	}
}

// stateOf returns the worst state that fits, and the condition that says so.
func stateOf(p *hivev1.MachinePool) (State, hivev1.Condition) {
	state, cause := healthy, hivev1.FindCondition(p.Status.Conditions, model.Ready)
	for _, sign := range signs() {
		if c := hivev1.FindCondition(p.Status.Conditions, sign.conditionType); c.Status == sign.status {
			state, cause = sign.state, c
			break
		}
	}
	switch progress := hivev1.FindCondition(p.Status.Conditions, model.Progressing); progress.Reason {
	case health.RolloutHalted:
		if state.rank() > halted.rank() {
			state, cause = halted, progress
		}
	case model.RolloutPaused, model.OutsideWindow, model.AwaitingTurn, model.AwaitingApproval, model.RolloutAbandoned:
		if state == outdated {
			cause = progress
		}
	}
	if p.DeletionTimestamp != nil && deleting.rank() < state.rank() {
		return deleting, hivev1.Condition{Reason: "DeletionRequested", LastTransitionTime: *p.DeletionTimestamp}
	}
	if seen := model.ReportedIn(p.Status).Generation; state == healthy && seen != 0 && seen != p.Generation {
		return unknown, notObserved()
	}
	cause.Reason = cmp.Or(cause.Reason, "NotReported")
	return state, cause
}

func (s State) rank() int { return slices.Index(States(), s) }

// Only keeps the pools that are in one of the states, or all if there are none.
func (s Status) Only(states []State) Status {
	only := NewStatus(slices.DeleteFunc(slices.Clone(s.Pools),
		func(p PoolStatus) bool { return len(states) > 0 && !slices.Contains(states, p.State) }))
	only.Warnings = s.Warnings
	return only
}

// NewStatus sorts the pools, worst first, and sums them up.
func NewStatus(pools []PoolStatus) Status {
	pools = append([]PoolStatus{}, pools...)
	slices.SortFunc(pools,
		func(a, b PoolStatus) int { return cmp.Or(a.State.rank()-b.State.rank(), a.compare(b.Identity)) })
	sum := StatusSummary{Pools: len(pools), States: map[State]int{}}
	for _, state := range States() {
		sum.States[state] = 0
	}
	clusters := map[[2]string]bool{}
	for _, p := range pools {
		clusters[[2]string{p.Namespace, p.Cluster}] = true
		sum.States[p.State]++
		sum.Replicas += int(p.Replicas)
		sum.ReadyReplicas += int(p.ReadyReplicas)
	}
	sum.Clusters = len(clusters)
	return Status{FormatVersion: formatVersion, Pools: pools, Summary: sum}
}
