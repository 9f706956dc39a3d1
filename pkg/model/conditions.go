package model

import (
	"poolkeeper.io/poolkeeper/pkg/problem"
)

// Condition types. The first six are Hive's.
const (
	NotEnoughReplicas        = "NotEnoughReplicas"
	NoNameLeases             = "NoMachinePoolNameLeasesAvailable"
	InvalidSubnets           = "InvalidSubnets"
	UnsupportedConfiguration = "UnsupportedConfiguration"
	MachineSetsGenerated     = "MachineSetsGenerated"
	Synced                   = "Synced"
	ClusterReachable         = "ClusterReachable"
	Progressing              = "Progressing"
	UpToDate                 = "UpToDate"
	Ready                    = "Ready"
)

// Conditions that a pool has only while they are True.
const (
	ScalingFromZero = "ScalingFromZero"
	RolloutTurn     = "RolloutTurn"
	FallbackInUse   = "FallbackInUse"
)

// ObservedGeneration is a condition whose whole message is the generation of the pool that the status is about.
const ObservedGeneration = "ObservedGeneration"

// ConditionTypes lists the conditions that every pool has, those that matter most first.
func ConditionTypes() []string {
	return []string{
		Ready, Synced, ClusterReachable, Progressing, UpToDate,
		MachineSetsGenerated, InvalidSubnets, UnsupportedConfiguration, NotEnoughReplicas, NoNameLeases,
	}
}

// SyncFailure is the reason given when objects of that kind cannot be written.
func SyncFailure(kind Kind) problem.Reason {
	switch kind {
	case KindAutoscaler:
		return problem.AutoscalerSyncFailed
	case KindHealthCheck:
		return problem.HealthCheckSyncFailed
	case KindClusterAutoscaler:
		return problem.ClusterAutoscalerSyncFailed
	default:
		return problem.MachineSetSyncFailed
	}
}

// UnderClusterAPI is the problem of an object that only mirrors one of Cluster API.
func UnderClusterAPI(object Object) *problem.Problem {
	return problem.New(problem.ManagedElsewhere, "Cluster API is in charge of %s %s.",
		object.Kind(), object.Metadata().Name).
		Fix("Set its spec.authoritativeAPI to MachineAPI, or manage it through Cluster API alone.")
}
