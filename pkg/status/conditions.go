package status

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/internal/order"
	"poolkeeper.io/poolkeeper/pkg/internal/phrase"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

const maxMessageBytes = 2000

// reasonsOf lists the reasons that a condition reports, the weightiest first.
func reasonsOf(conditionType string) []pool.Reason {
	switch conditionType {
	case pool.UnsupportedConfiguration:
		return []pool.Reason{
			pool.InvalidPool, pool.SecurityGroupOptionConflict, pool.TooManyReplicas, pool.TooManyPlacements,
			pool.NameTooLong, pool.UnsupportedPlatform,
		}
	case pool.NotEnoughReplicas:
		return []pool.Reason{pool.MinReplicasTooSmall}
	case pool.MachineSetsGenerated:
		return []pool.Reason{pool.CloudLookupFailed, pool.GenerationFailed}
	case pool.InvalidSubnets:
		return []pool.Reason{pool.SubnetsNotFound, pool.MoreThanOneSubnetForZone, pool.NoSubnetForAvailabilityZone}
	default:
		return []pool.Reason{
			pool.SubnetMismatch, pool.NameConflict, pool.DuplicateMachineSets, pool.ManagedElsewhere,
			pool.MachineSetSyncFailed, pool.AutoscalerSyncFailed, pool.ClusterAutoscalerSyncFailed,
		}
	}
}

// about returns the problems that the conditions report, the weightiest first.
func about(problems []*pool.Problem, conditionTypes ...string) []*pool.Problem {
	var found []*pool.Problem
	for _, conditionType := range conditionTypes {
		for _, reason := range reasonsOf(conditionType) {
			for _, problem := range problems {
				if problem.Reason == reason {
					found = append(found, problem)
				}
			}
		}
	}
	return found
}

// describe names all the problems, as far as there is room, and then each remedy once.
func (b *builder) describe(problems []*pool.Problem) string {
	var messages, remedies []string
	if b.pool.DeletionTimestamp != nil {
		messages = append(messages, "The pool's deletion waits.")
	}
	for _, problem := range problems {
		messages, remedies = append(messages, problem.Message), append(remedies, problem.Remedy)
	}
	remedy := phrase.Clip(strings.Join(order.Distinct(remedies), " "), maxMessageBytes/3)
	return strings.TrimSpace(phrase.Clip(strings.Join(order.Distinct(messages), " "), maxMessageBytes-len(remedy)-1) + " " + remedy)
}

// report sets a condition if there are problems, and tells whether there were.
func (b *builder) report(conditionType string, status corev1.ConditionStatus, problems []*pool.Problem) bool {
	if len(problems) > 0 {
		b.set(conditionType, status, problems[0].Reason, b.describe(problems))
	}
	return len(problems) > 0
}

// setProblems sets Hive's conditions. One that the pass did not get to examine keeps its value.
func (b *builder) setProblems(problems []*pool.Problem, planned plan.Plan) {
	deleting := b.pool.DeletionTimestamp != nil
	examined := !planned.Refused && !planned.Pending && !deleting
	blocking := about(problems, pool.UnsupportedConfiguration, pool.NotEnoughReplicas, pool.MachineSetsGenerated, pool.InvalidSubnets)
	lookupFailed := slices.ContainsFunc(problems, func(p *pool.Problem) bool { return p.Reason == pool.CloudLookupFailed })

	switch {
	case b.report(pool.UnsupportedConfiguration, corev1.ConditionTrue, about(problems, pool.UnsupportedConfiguration)):
	case (planned.Pending || lookupFailed) && b.get(pool.UnsupportedConfiguration).Reason == string(pool.NameTooLong):
		// The names follow from the zones, which are not known just now.
	default:
		b.set(pool.UnsupportedConfiguration, corev1.ConditionFalse, "ConfigurationSupported", "The configuration is supported.")
	}

	switch {
	case b.report(pool.NotEnoughReplicas, corev1.ConditionTrue, about(problems, pool.NotEnoughReplicas)):
	case b.pool.Spec.Autoscaling != nil:
		b.set(pool.NotEnoughReplicas, corev1.ConditionFalse, "EnoughReplicas", "The autoscaling range suits the pool's sets.")
	default:
		b.reset(pool.NotEnoughReplicas)
	}

	if !b.report(pool.InvalidSubnets, corev1.ConditionTrue, about(problems, pool.InvalidSubnets)) &&
		examined && !lookupFailed && b.pool.Spec.Platform.AWS != nil {
		b.set(pool.InvalidSubnets, corev1.ConditionFalse, "ValidSubnets", "Each zone has its subnet.")
	}

	switch {
	case lookupFailed:
		b.report(pool.MachineSetsGenerated, corev1.ConditionFalse, about(problems, pool.MachineSetsGenerated))
	case len(blocking) > 0 && !deleting:
		b.set(pool.MachineSetsGenerated, corev1.ConditionFalse, pool.GenerationFailed, b.describe(blocking))
	case examined:
		b.set(pool.MachineSetsGenerated, corev1.ConditionTrue, "MachineSetGenerationSucceeded", "It is known which MachineSets the pool needs.")
	}

	switch conflicts := about(problems, pool.Synced); {
	case len(conflicts) > 0:
		b.report(pool.Synced, corev1.ConditionFalse, slices.Concat(conflicts, blocking))
	case b.report(pool.Synced, corev1.ConditionUnknown, blocking):
	case examined:
		b.set(pool.Synced, corev1.ConditionTrue, "SyncSucceeded", "The cluster's MachineSets are as the pool asks.")
	}
}

func (b *builder) setCurrency(planned plan.Plan) {
	switch currency, platform := planned.Currency, b.pool.Spec.Platform; {
	case currency == nil && platform.AWS == nil && platform.VSphere == nil:
		b.set(pool.UpToDate, corev1.ConditionUnknown, pool.UnsupportedPlatform,
			"On this platform, the machine that the pool describes is not compared with its sets, and an edit to it has no effect.")
	case currency == nil, planned.Pending:
	case len(currency.Differences) > 0:
		b.set(pool.UpToDate, corev1.ConditionFalse, "ProviderSpecDiffers",
			phrase.Clip(strings.Join(currency.Differences, " "), maxMessageBytes/2)+
				" Annotate the pool "+pool.AnnotationOverride+"=true to apply this, or make the pool match its sets.")
	case currency.Outdated > 0:
		b.set(pool.UpToDate, corev1.ConditionFalse, "MachinesOutdated",
			"The pool has "+phrase.Count(currency.Outdated, "outdated Machine")+". "+cmp.Or(currency.Stalled, "They are being replaced."))
	default:
		b.set(pool.UpToDate, corev1.ConditionTrue, pool.UpToDate, "The pool's sets and Machines are of the kind that it describes.")
	}
}
