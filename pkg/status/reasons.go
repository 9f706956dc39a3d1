package status

import (
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

const maxMessageBytes = 2000

// byCondition sorts problems under the condition that reports them, the weightiest first.
// Synced gets those that no list has, so that no problem can go unreported.
func byCondition(problems []*problem.Problem) map[string][]*problem.Problem {
	if len(problems) == 0 {
		return nil
	}
	sorted, rest := map[string][]*problem.Problem{}, slices.Clone(problems)
	for conditionType, reasons := range map[string][]problem.Reason{
		model.UnsupportedConfiguration: {
			problem.InvalidPool, problem.SecurityGroupOptionConflict, problem.TooManyReplicas,
			problem.TooManyPlacements, problem.NameTooLong, problem.UnsupportedPlatform,
		},
		model.NotEnoughReplicas: {problem.MinReplicasTooSmall},
		model.MachineSetsGenerated: {
			problem.CloudLookupFailed, problem.InstanceTypeNotOffered, problem.ArchitectureMismatch,
			problem.GenerationFailed,
		},
		model.InvalidSubnets: {
			problem.SubnetsNotFound, problem.MoreThanOneSubnetForZone, problem.NoSubnetForAvailabilityZone,
			problem.SubnetInAnotherVPC,
		},
		model.Synced: {
			problem.LastWorkers, problem.SubnetMismatch, problem.NameConflict, problem.DuplicateMachineSets,
			problem.ManagedElsewhere, problem.PinnedImageReplaced,
			problem.MachineSetSyncFailed, problem.AutoscalerSyncFailed, problem.ClusterAutoscalerSyncFailed,
			problem.HealthCheckSyncFailed, problem.Rebalancing,
		},
	} {
		for _, reason := range reasons {
			rest = slices.DeleteFunc(rest, func(p *problem.Problem) bool {
				if p.Reason == reason {
					sorted[conditionType] = append(sorted[conditionType], p)
				}
				return p.Reason == reason
			})
		}
	}
	sorted[model.Synced] = append(sorted[model.Synced], rest...)
	return sorted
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
