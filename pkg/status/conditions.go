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
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// outcome is what the conditions are derived from. One that the pass did not get to examine keeps its value.
type outcome struct {
	plan.Plan

	// problems are the plan's and the failed writes.
	problems []*problem.Problem
	deleting bool
	can      provider.Capabilities
}

// examined tells whether the absence of a problem means anything.
func (o outcome) examined() bool {
	return !o.Refused && !o.Pending && !o.AwaitsPreflight && !o.deleting
}

func (o outcome) lookupFailed() bool {
	return slices.ContainsFunc(o.problems,
		func(p *problem.Problem) bool { return p.Reason == problem.CloudLookupFailed })
}

func (b *builder) report(conditionType string, status corev1.ConditionStatus, problems []*problem.Problem) {
	b.set(conditionType, status, problems[0].Reason, b.describe(problems))
}

func (b *builder) setUnsupportedConfiguration(o outcome) {
	switch problems := about(o.problems, model.UnsupportedConfiguration); {
	case len(problems) > 0:
		b.report(model.UnsupportedConfiguration, corev1.ConditionTrue, problems)
	case (o.Pending || o.lookupFailed()) && b.last.NameTooLong:
		// The names follow from the zones, which are not known just now.
	default:
		b.set(model.UnsupportedConfiguration, corev1.ConditionFalse, "ConfigurationSupported",
			"The configuration is supported.")
	}
}

func (b *builder) setNotEnoughReplicas(o outcome) {
	switch problems := about(o.problems, model.NotEnoughReplicas); {
	case len(problems) > 0:
		b.report(model.NotEnoughReplicas, corev1.ConditionTrue, problems)
	case b.pool.Spec.Autoscaling != nil:
		b.set(model.NotEnoughReplicas, corev1.ConditionFalse, "EnoughReplicas",
			"The autoscaling range suits the pool's sets.")
	default:
		b.reset(model.NotEnoughReplicas)
	}
}

func (b *builder) setInvalidSubnets(o outcome) {
	switch problems := about(o.problems, model.InvalidSubnets); {
	case len(problems) > 0:
		b.report(model.InvalidSubnets, corev1.ConditionTrue, problems)
	case o.examined() && !o.lookupFailed() && o.can.MatchesBySubnet:
		b.set(model.InvalidSubnets, corev1.ConditionFalse, "ValidSubnets", "Each zone has its subnet.")
	}
}

func (b *builder) setMachineSetsGenerated(o outcome) {
	own, blocking := about(o.problems, model.MachineSetsGenerated), about(o.problems, blockingConditions()...)
	switch {
	case len(own) > 0 && own[0].Reason != problem.GenerationFailed:
		b.report(model.MachineSetsGenerated, corev1.ConditionFalse, own)
	case len(blocking) > 0 && !o.deleting:
		b.set(model.MachineSetsGenerated, corev1.ConditionFalse, problem.GenerationFailed, b.describe(blocking))
	case o.examined():
		b.set(model.MachineSetsGenerated, corev1.ConditionTrue, "MachineSetGenerationSucceeded",
			"It is known which MachineSets the pool needs.")
	}
}

func (b *builder) setSynced(o outcome) {
	switch own, blocking := about(o.problems, model.Synced), about(o.problems, blockingConditions()...); {
	case len(own) > 0:
		b.report(model.Synced, corev1.ConditionFalse, slices.Concat(own, blocking))
	case len(blocking) > 0:
		b.report(model.Synced, corev1.ConditionUnknown, blocking)
	case o.examined():
		b.set(model.Synced, corev1.ConditionTrue, "SyncSucceeded", "The cluster's MachineSets are as the pool asks.")
	}
}

func (b *builder) setUpToDate(o outcome) {
	switch drift := o.Drift; {
	case drift == nil && !o.can.Generates:
		b.set(model.UpToDate, corev1.ConditionUnknown, problem.UnsupportedPlatform,
			"On this platform, the machine that the pool describes is not compared with its sets, "+
				"and an edit to it has no effect.")
	case drift == nil, o.Pending:
	case len(drift.Differences) > 0:
		remedy := "Annotate the pool " + annotations.Override +
			"=true to apply this. To keep the sets, make the pool match them in the same edit."
		if annotations.IsTrue(b.pool.Annotations[annotations.Override]) {
			remedy = "Synced says what keeps this from being applied."
		}
		b.set(model.UpToDate, corev1.ConditionFalse, "ProviderSpecDiffers",
			phrase.Clip(strings.Join(drift.Differences, " "), maxMessageBytes/2)+" "+remedy)
	case drift.Outdated > 0:
		b.set(model.UpToDate, corev1.ConditionFalse, "MachinesOutdated",
			"The pool has "+phrase.Count(drift.Outdated, "outdated Machine")+
				". "+cmp.Or(drift.Stalled, "They are being replaced."))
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

func (b *builder) setFallbackInUse(o outcome) {
	var sets []string
	for _, set := range o.Sets {
		if set.Fallback != "" {
			sets = append(sets, set.Name+" ("+set.Fallback+")")
		}
	}
	if !o.Refused {
		b.setWhile(len(sets) > 0, model.FallbackInUse, "ZoneLacksCapacity",
			"New Machines get a fallback type in "+phrase.List(sets)+
				". A set has its own again after 30 minutes without a waiting Machine.")
	}
}
