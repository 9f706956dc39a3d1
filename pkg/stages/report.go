package stages

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// maxNamed bounds the failing pools that a stage's status names.
const maxNamed = 20

// StageReport is where one stage has got to, for people.
type StageReport struct {
	Name                                   string
	Pools                                  int
	UnderWay, Failing, Waiting, PassedOver []*Pool
}

// Stages returns them in order.
func (d Decision) Stages() []StageReport {
	var reports []StageReport
	for _, s := range d.stages {
		if s.pools > 0 || !s.implied {
			reports = append(reports, StageReport{
				Name: s.name, Pools: s.pools,
				UnderWay: s.underWay, Failing: s.failing, Waiting: s.waiting, PassedOver: s.passedOver,
			})
		}
	}
	return reports
}

// Counts is the stage as the policy's status has it.
func (r StageReport) Counts() policyv1.StageStatus {
	counts := policyv1.StageStatus{
		Name: r.Name, Pools: int32(r.Pools), Waiting: int32(len(r.Waiting)), UnderWay: int32(len(r.UnderWay)),
		Failing: int32(len(r.Failing)), PassedOver: int32(len(r.PassedOver)), FailingPools: keysOf(r.Failing),
	}
	counts.Done = counts.Pools - counts.Waiting - counts.UnderWay - counts.Failing - counts.PassedOver
	counts.FailingPools = counts.FailingPools[:min(len(r.Failing), maxNamed)]
	return counts
}

// WaitingSince is zero if no pool has said that it waits.
func (r StageReport) WaitingSince() (since time.Time) {
	for _, p := range r.Waiting {
		if p.State == Waiting {
			since = order.Earliest(since, p.standing.WaitingSince)
		}
	}
	return since
}

func keysOf(pools []*Pool) (keys []string) {
	for _, p := range pools {
		keys = append(keys, p.Key)
	}
	return keys
}

// Phase is what the pool last said of its revision, and since when.
func (p *Pool) Phase() (Phase, time.Time) { return p.standing.Phase, p.standing.Since }

// The reasons of a policy's Progressing, besides those for which a change waits.
const (
	Steady      = "Steady"
	RollingOut  = "RollingOut"
	PoolFailing = "PoolFailing"
)

// Next says what the hub's changes wait for, or what is being done: the reason and the message of Progressing.
func (d Decision) Next(now time.Time) model.Wait {
	if stop := d.Policy.stop("Changes wait"); stop != (model.Wait{}) {
		return stop
	}
	for i := range d.stages {
		switch s := &d.stages[i]; {
		case len(s.failing) > 0:
			return model.Wait{
				Reason: PoolFailing, Message: "In stage " + s.name + ", " + phrase.List(keysOf(s.failing)) +
					" is failing. Revert the change or mend the pool; `poolkeeper rollout skip` lets the others go on.",
			}
		case len(s.underWay) > 0:
			return model.Wait{Reason: RollingOut, Message: "Stage " + s.name + " is under way."}
		case len(s.waiting) > 0:
			return d.firstWait(i, now)
		}
	}
	return model.Wait{Reason: Steady, Message: "No change waits or is under way."}
}

// firstWait is that of a stage's first pool, or of one that needs a person.
func (d Decision) firstWait(stage int, now time.Time) model.Wait {
	s := &d.stages[stage]
	wait := model.Wait{Reason: model.AwaitingTurn, Message: "Stage " + s.name + " waits for the rest of the commit."}
	for _, p := range s.waiting {
		switch own := d.Permit(p, now).Wait; {
		case p.options.RolloutOrder > s.lowestOrder:
		case p.State == Waiting && own != s.queued:
			return model.Wait{Reason: own.Reason, Message: "Pool " + p.Key + ": " + own.Message}
		case p.State == Unreported, p.unseen:
			wait.Message = "Stage " + s.name + " waits to hear from " + p.Key + ". If that lasts, see its conditions " +
				"and whether a controller has its shard, or run `poolkeeper rollout skip`."
		}
	}
	return wait
}

// HoldsChanges tells whether a policy that is being deleted has to stay in force.
func (d Decision) HoldsChanges() bool {
	return d.waits || slices.ContainsFunc(d.stages, func(s stageState) bool {
		return len(s.waiting) > 0 ||
			slices.ContainsFunc(s.underWay, func(p *Pool) bool { return p.standing.Phase != Soaking })
	})
}

// Gathering is how long a deleted policy waits for the edits of the same commit.
func (p Policy) Gathering() time.Duration {
	if len(p.stages) == 0 || p.ByFlags {
		return 0
	}
	return p.settleIn(0)
}

// Status returns the policy's status. It says nothing of the flags' stage, which differs from shard to shard.
func (d Decision) Status(of *policyv1.RolloutPolicy, now time.Time) policyv1.PolicyStatus {
	if d.Policy.ByFlags {
		d.stages = nil
	}
	status := policyv1.PolicyStatus{ObservedGeneration: of.Generation, Conditions: slices.Clone(of.Status.Conditions)}
	var failing []string
	for _, report := range d.Stages() {
		status.Stages, failing = append(status.Stages, report.Counts()), append(failing, keysOf(report.Failing)...)
	}
	set := func(conditionType string, holds bool, reason, message string) {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: conditionType, Reason: reason, Message: phrase.Clip(message, 2000), ObservedGeneration: of.Generation,
			Status: map[bool]metav1.ConditionStatus{
				true: metav1.ConditionTrue, false: metav1.ConditionFalse,
			}[holds],
			LastTransitionTime: metav1.NewTime(now).Rfc3339Copy(),
		})
	}
	if d.Policy.Fault == "" {
		set(policyv1.Valid, true, "Valid", "The policy is in force.")
	} else {
		set(policyv1.Valid, false, "InvalidPolicy", "Changes wait, because "+d.Policy.Fault+".")
	}
	next := d.Next(now)
	set(policyv1.Progressing, next.Reason == RollingOut, next.Reason, next.Message)
	switch {
	case len(failing) > 0:
		set(policyv1.Halted, true, PoolFailing, "Failing: "+phrase.List(failing)+".")
	case next.Reason == model.RolloutAbandoned:
		set(policyv1.Halted, true, next.Reason, next.Message)
	default:
		set(policyv1.Halted, false, "NoFailure", "No pool is failing.")
	}
	return status
}
