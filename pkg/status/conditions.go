package status

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// report gives a condition that status if there are problems, and tells whether there were.
func (b *builder) report(conditionType string, status corev1.ConditionStatus, problems []*problem.Problem) bool {
	if len(problems) > 0 {
		b.set(conditionType, status, problems[0].Reason, b.describe(problems))
	}
	return len(problems) > 0
}

// setProblems sets the conditions that report problems. One that the pass did not get to examine keeps its value.
func (b *builder) setProblems(planned plan.Plan, failures []*problem.Problem) {
	problems := slices.Concat(planned.Problems, failures)
	of, deleting := byCondition(problems), b.pool.DeletionTimestamp != nil
	// These leave it unknown what the spoke should have.
	blocking := slices.Concat(of[model.UnsupportedConfiguration], of[model.NotEnoughReplicas],
		of[model.MachineSetsGenerated], of[model.InvalidSubnets])
	// Only then does the absence of a problem mean anything.
	examined := !planned.Refused && !planned.Pending && !planned.AwaitsPreflight && !deleting
	lookupFailed := slices.ContainsFunc(problems,
		func(p *problem.Problem) bool { return p.Reason == problem.CloudLookupFailed })

	switch {
	case b.report(model.UnsupportedConfiguration, corev1.ConditionTrue, of[model.UnsupportedConfiguration]):
	case (planned.Pending || lookupFailed) && b.last.NameTooLong: // The names follow from zones that are not known.
	default:
		b.set(model.UnsupportedConfiguration, corev1.ConditionFalse, "ConfigurationSupported",
			"The configuration is supported.")
	}
	switch {
	case b.report(model.NotEnoughReplicas, corev1.ConditionTrue, of[model.NotEnoughReplicas]):
	case b.pool.Spec.Autoscaling != nil:
		b.set(model.NotEnoughReplicas, corev1.ConditionFalse, "EnoughReplicas",
			"The autoscaling range suits the pool's sets.")
	default:
		b.reset(model.NotEnoughReplicas)
	}
	switch {
	case b.report(model.InvalidSubnets, corev1.ConditionTrue, of[model.InvalidSubnets]):
	case examined && !lookupFailed && providers.CapabilitiesOf(b.pool).MatchesBySubnet:
		b.set(model.InvalidSubnets, corev1.ConditionFalse, "ValidSubnets", "Each zone has its subnet.")
	}
	switch own := of[model.MachineSetsGenerated]; {
	case len(own) > 0 && own[0].Reason != problem.GenerationFailed:
		b.report(model.MachineSetsGenerated, corev1.ConditionFalse, own)
	case len(blocking) > 0 && !deleting:
		b.set(model.MachineSetsGenerated, corev1.ConditionFalse, problem.GenerationFailed, b.describe(blocking))
	case examined:
		b.set(model.MachineSetsGenerated, corev1.ConditionTrue, "MachineSetGenerationSucceeded",
			"It is known which MachineSets the pool needs.")
	}
	switch own := of[model.Synced]; {
	case len(own) > 0:
		b.report(model.Synced, corev1.ConditionFalse, slices.Concat(own, blocking))
	case b.report(model.Synced, corev1.ConditionUnknown, blocking):
	case examined:
		b.set(model.Synced, corev1.ConditionTrue, "SyncSucceeded", "The cluster's MachineSets are as the pool asks.")
	}
}

func (b *builder) setUpToDate(planned plan.Plan, turn model.Turn) {
	switch drift := planned.Drift; {
	case turn.Undecided:
	case turn.Held:
		b.set(model.UpToDate, corev1.ConditionFalse, model.ChangePending,
			"The pool has a change, of which its cluster has nothing yet. Progressing says what that waits for.")
	case drift == nil, planned.Pending:
	case len(drift.Differences) > 0:
		remedy := "Annotate the pool " + annotations.Override +
			"=true to apply this. To keep the sets, make the pool match them in the same edit."
		if annotations.IsTrue(b.pool.Annotations[annotations.Override]) && turn.Paused {
			remedy = "The RolloutPolicy is paused; run `poolkeeper rollout resume` to apply this."
		} else if annotations.IsTrue(b.pool.Annotations[annotations.Override]) {
			remedy = "Synced says what keeps this from being applied."
		}
		b.set(model.UpToDate, corev1.ConditionFalse, "ProviderSpecDiffers",
			phrase.Clip(strings.Join(drift.Differences, " "), maxMessageBytes/2)+" "+remedy)
	case drift.Outdated > 0:
		b.set(model.UpToDate, corev1.ConditionFalse, "MachinesOutdated",
			"The pool has "+phrase.Count(drift.Outdated, "outdated Machine")+
				". "+cmp.Or(drift.Stalled, "They are being replaced.")+drift.DescribeCauses())
	case len(drift.Unsynced) > 0:
		b.set(model.UpToDate, corev1.ConditionFalse, "LabelsNotSynced",
			"The pool's labels or taints have not reached "+phrase.Count(len(drift.Unsynced), "running Machine")+
				", such as "+drift.Unsynced[0]+". Annotate the pool "+annotations.SyncMachines+"=true to update them.")
	case len(drift.Unlocated) > 0:
		b.set(model.UpToDate, corev1.ConditionUnknown, "MachineSubnetUnknown",
			"It cannot be told whether "+phrase.List(drift.Unlocated)+
				" is in its set's subnet, because its providerSpec matches no subnet or several. "+
				"Correct the subnets' tags, or delete the Machine.")
	default:
		b.set(model.UpToDate, corev1.ConditionTrue, model.UpToDate,
			"The pool's sets and Machines are of the kind that it describes.")
	}
}

func (b *builder) setFallbackInUse(planned plan.Plan) {
	var sets []string
	for _, set := range planned.Sets {
		if set.Fallback != "" {
			sets = append(sets, set.Name+" ("+set.Fallback+")")
		}
	}
	if !planned.Refused {
		b.setWhile(len(sets) > 0, model.FallbackInUse, "ZoneLacksCapacity",
			"New Machines get a fallback type in "+phrase.List(sets)+
				". A set has its own again after 30 minutes without a waiting Machine.")
	}
}
