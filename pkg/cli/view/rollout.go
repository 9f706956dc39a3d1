package view

import (
	"slices"
	"time"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/stages"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Rollout is the output of `poolkeeper rollout status`.
type Rollout struct {
	FormatVersion int `json:"formatVersion"`
	// Policy is true if the hub has a RolloutPolicy.
	Policy   bool `json:"policy"`
	Paused   bool `json:"paused"`
	Deleting bool `json:"deleting,omitempty"`
	// Fault says why the policy cannot be followed.
	Fault string `json:"fault,omitempty"`
	// ByFlags is true if the one stage is that of the controller's flags.
	ByFlags bool                   `json:"byFlags,omitempty"`
	Stages  []policyv1.StageStatus `json:"stages"`
	// Pools leaves out those without a change.
	Pools []StagedPool `json:"pools"`
	// Reason is that of the next step, as in the policy's Progressing condition.
	Reason   string    `json:"reason"`
	NextStep string    `json:"nextStep"`
	Warnings []Problem `json:"warnings,omitempty"`
}

// The states of a StagedPool.
const (
	stagedFailing    = "Failing"
	stagedUnderWay   = "UnderWay"
	stagedWaiting    = "Waiting"
	stagedPassedOver = "PassedOver"
)

// StagedPool is a pool with a change.
type StagedPool struct {
	Identity

	// Stage is absent if the pool needs no turn, and waits only for the policy.
	Stage string `json:"stage,omitempty"`
	// State is Failing, UnderWay, Waiting or PassedOver.
	State   string    `json:"state"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Since   time.Time `json:"since,omitzero"`
}

// NewRollout describes a survey of those pools. The policy may be nil, and stored has the pools by their Key.
func NewRollout(
	policy *policyv1.RolloutPolicy, survey stages.Decision, pools []*stages.Pool,
	stored map[string]*hivev1.MachinePool, now time.Time,
) Rollout {
	next := survey.Next(now)
	r := Rollout{
		FormatVersion: formatVersion, Policy: policy != nil, Deleting: policy != nil && policy.DeletionTimestamp != nil,
		Paused: survey.Policy.Paused, Fault: survey.Policy.Fault, ByFlags: survey.Policy.ByFlags,
		Stages: order.Map(survey.Stages(), stages.StageReport.Counts), Pools: []StagedPool{},
		Reason: next.Reason, NextStep: next.Message,
	}
	listed := map[string]bool{}
	add := func(stage, state string, pools ...*stages.Pool) {
		for _, p := range pools {
			why := explainTurn(state, p, stored[p.Key], survey, now)
			_, since := p.Phase()
			if p.State == stages.Unreported {
				since = time.Time{}
			}
			listed[p.Key], r.Pools = true, append(r.Pools, StagedPool{
				Identity: identify(stored[p.Key]), Stage: stage, State: state,
				Reason: why.Reason, Message: why.Message, Since: since.UTC(),
			})
		}
	}
	for _, stage := range survey.Stages() {
		add(stage.Name, stagedFailing, stage.Failing...)
		add(stage.Name, stagedUnderWay, stage.UnderWay...)
		add(stage.Name, stagedWaiting, stage.Waiting...)
		add(stage.Name, stagedPassedOver, stage.PassedOver...)
	}
	for _, p := range pools {
		if p.State == stages.Waiting && !listed[p.Key] {
			add("", stagedWaiting, p)
		}
	}
	if len(r.Stages)+len(r.Pools) == 0 && next.Reason == stages.Steady {
		r.NextStep = "No pool holds a turn or waits for one. " +
			"`poolkeeper status -A` shows the rollouts that need none. To stage changes, apply a RolloutPolicy."
	}
	return r
}

// explainTurn takes a pool's own word wherever it has given one.
func explainTurn(
	state string, p *stages.Pool, stored *hivev1.MachinePool, survey stages.Decision, now time.Time,
) model.Wait {
	find := func(conditionType string) model.Wait {
		c := hivev1.FindCondition(stored.Status.Conditions, conditionType)
		return model.Wait{Reason: c.Reason, Message: c.Message}
	}
	permit := survey.Permit(p, now)
	switch phase, _ := p.Phase(); {
	case state == stagedPassedOver && p.PassedOver:
		return find(model.ClusterReachable)
	case state == stagedPassedOver:
		return model.Wait{Reason: "Skipped", Message: "Its change holds nobody back, and still gets its turn."}
	case p.State == stages.Unreported:
		return model.Wait{Reason: "NotReported", Message: "The controller has yet to say whether it has a change."}
	case state == stagedFailing, isAiling(stored):
		_, cause := stateOf(stored)
		return model.Wait{Reason: cause.Reason, Message: cause.Message}
	case phase == stages.Soaking:
		until := " for its stage's soak."
		if !survey.Policy.ByFlags {
			until = " until " + stages.StandingOf(stored.Status).SoakEnds(permit.Soak).UTC().Format(time.RFC3339) + "."
		}
		return model.Wait{Reason: string(phase), Message: "It has to stay up to date and Ready" + until}
	case state == stagedUnderWay && phase.Waits():
		return model.Wait{Reason: "TurnGranted", Message: "Its turn has come, and it is about to begin."}
	case state == stagedUnderWay && find(model.Progressing).Reason == health.Steady:
		return find(model.RolloutTurn)
	case state == stagedUnderWay:
		return find(model.Progressing)
	default:
		return permit.Wait
	}
}

// isAiling tells a pool that could not begin its turn if it had one.
func isAiling(p *hivev1.MachinePool) bool {
	state, _ := stateOf(p)
	return slices.Contains([]State{unreachable, unknown}, state)
}
