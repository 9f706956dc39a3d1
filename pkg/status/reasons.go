package status

import (
	"cmp"
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

const maxMessageBytes = 2000

// reasonsOf lists the reasons that a condition reports, the weightiest first.
func reasonsOf(conditionType string) []problem.Reason {
	switch conditionType {
	case model.UnsupportedConfiguration:
		return []problem.Reason{
			problem.InvalidPool, problem.SecurityGroupOptionConflict, problem.TooManyReplicas,
			problem.TooManyPlacements,
			problem.NameTooLong, problem.UnsupportedPlatform,
		}
	case model.NotEnoughReplicas:
		return []problem.Reason{problem.MinReplicasTooSmall}
	case model.MachineSetsGenerated:
		return []problem.Reason{problem.CloudLookupFailed, problem.InstanceTypeNotOffered, problem.ArchitectureMismatch,
			problem.GenerationFailed}
	case model.InvalidSubnets:
		return []problem.Reason{problem.SubnetsNotFound, problem.MoreThanOneSubnetForZone,
			problem.NoSubnetForAvailabilityZone, problem.SubnetInAnotherVPC}
	default:
		return []problem.Reason{
			problem.LastWorkers, problem.SubnetMismatch, problem.NameConflict, problem.DuplicateMachineSets,
			problem.ManagedElsewhere, problem.PinnedImageReplaced,
			problem.MachineSetSyncFailed, problem.AutoscalerSyncFailed, problem.ClusterAutoscalerSyncFailed,
		}
	}
}

// blockingConditions are those whose problems leave it unknown what the spoke should have.
func blockingConditions() []string {
	return []string{
		model.UnsupportedConfiguration, model.NotEnoughReplicas, model.MachineSetsGenerated, model.InvalidSubnets,
	}
}

// conditionOf gives Synced for a reason that no list has, so that no problem can go unreported.
func conditionOf(reason problem.Reason) string {
	for _, conditionType := range blockingConditions() {
		if slices.Contains(reasonsOf(conditionType), reason) {
			return conditionType
		}
	}
	return model.Synced
}

// about returns the problems that the conditions report, the weightiest first.
func about(problems []*problem.Problem, conditionTypes ...string) []*problem.Problem {
	var found []*problem.Problem
	for _, conditionType := range conditionTypes {
		own := slices.DeleteFunc(slices.Clone(problems),
			func(p *problem.Problem) bool { return conditionOf(p.Reason) != conditionType })
		// The index of an unlisted reason is -1, which sorts last when unsigned.
		rank := func(p *problem.Problem) uint { return uint(slices.Index(reasonsOf(conditionType), p.Reason)) }
		slices.SortStableFunc(own, func(a, b *problem.Problem) int { return cmp.Compare(rank(a), rank(b)) })
		found = append(found, own...)
	}
	return found
}

// describe names all the problems, as far as there is room, and then each remedy once.
func (b *builder) describe(problems []*problem.Problem) string {
	var messages, remedies []string
	if b.pool.DeletionTimestamp != nil {
		messages = append(messages, "The pool's deletion waits.")
	}
	for _, fault := range problems {
		messages, remedies = append(messages, fault.Message), append(remedies, fault.Remedy)
	}
	remedy := phrase.Clip(strings.Join(order.Distinct(remedies), " "), maxMessageBytes/3)
	return strings.TrimSpace(
		phrase.Clip(strings.Join(order.Distinct(messages), " "), maxMessageBytes-len(remedy)-1) + " " + remedy)
}
