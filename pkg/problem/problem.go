// Package problem holds what a person has to know of: a reason, a message and the remedy.
package problem

import (
	"fmt"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Reason names a kind of Problem, in conditions and events.
type Reason string

// Why the spoke is not looked at.
const (
	ClusterUnreachable  Reason = "ClusterUnreachable"
	InvalidKubeconfig   Reason = "InvalidKubeconfig"
	SecretUnreadable    Reason = "SecretUnreadable"
	WrongCluster        Reason = "WrongCluster"
	ClusterTooLarge     Reason = "ClusterTooLarge"
	ClusterPaused       Reason = "ClusterPaused"
	ClusterHibernating  Reason = "ClusterHibernating"
	ClusterNotInstalled Reason = "ClusterNotInstalled"
	ClusterNotFound     Reason = "ClusterNotFound"
	HubWriteFailed      Reason = "HubWriteFailed"
)

// Why a pool, or a part of it, is refused.
const (
	InvalidPool                 Reason = "InvalidPool"
	NameTooLong                 Reason = "NameTooLong"
	TooManyReplicas             Reason = "TooManyReplicas"
	TooManyPlacements           Reason = "TooManyPlacements"
	SecurityGroupOptionConflict Reason = "SecurityGroupOptionConflict"
	UnsupportedPlatform         Reason = "UnsupportedPlatform"
	MinReplicasTooSmall         Reason = "MinReplicasTooSmall"
)

// Why it is not known where a set is or should be.
const (
	CloudLookupFailed           Reason = "CloudLookupFailed"
	GenerationFailed            Reason = "MachineSetGenerationFailed"
	SubnetsNotFound             Reason = "SubnetsNotFound"
	MoreThanOneSubnetForZone    Reason = "MoreThanOneSubnetForZone"
	NoSubnetForAvailabilityZone Reason = "NoSubnetForAvailabilityZone"
)

// Why a set is not created, or its providerSpec not changed.
const (
	SubnetInAnotherVPC     Reason = "SubnetInAnotherVPC"
	InstanceTypeNotOffered Reason = "InstanceTypeNotOffered"
	ArchitectureMismatch   Reason = "ArchitectureMismatch"
	PinnedImageReplaced    Reason = "PinnedImageReplaced"
)

// Why the spoke is not as the pool asks.
const (
	SubnetMismatch              Reason = "SubnetMismatch"
	NameConflict                Reason = "MachineSetNameConflict"
	DuplicateMachineSets        Reason = "DuplicateMachineSets"
	ManagedElsewhere            Reason = "ManagedElsewhere"
	MachineSetSyncFailed        Reason = "MachineSetSyncFailed"
	AutoscalerSyncFailed        Reason = "MachineAutoscalerSyncFailed"
	ClusterAutoscalerSyncFailed Reason = "ClusterAutoscalerSyncFailed"
	HealthCheckSyncFailed       Reason = "MachineHealthCheckSyncFailed"
	// Rebalancing is a problem only for a deletion, which waits for other pools' Machines.
	Rebalancing Reason = "Rebalancing"
	// LastWorkers is only a warning where the guard is off or lifted.
	LastWorkers Reason = "LastWorkers"
)

// Warnings, which hold nothing up and are only events.
const (
	NotChecked                Reason = "NotChecked"
	ZoneSkipped               Reason = "ZoneSkipped"
	UnusedMachineSet          Reason = "UnusedMachineSet"
	CredentialsSettingIgnored Reason = "CredentialsSettingIgnored"
	SubnetARNIgnored          Reason = "SubnetARNIgnored"
	GateTaintInPool           Reason = "GateTaintInPool"
	UnknownField              Reason = "UnknownField"
	UnlistedZone              Reason = "UnlistedZone"
	AvoidZonesIgnored         Reason = "AvoidZonesIgnored"
	FallbackExhausted         Reason = "FallbackExhausted"
	FallbackSizeDiffers       Reason = "FallbackSizeDiffers"
)

// Problem is something that a person has to know of. The same fault always gives the same Problem.
type Problem struct {
	Reason Reason
	// Message says what is wrong, and Remedy what to do, each in whole sentences.
	Message, Remedy string
}

// New returns a Problem whose message is safe to show and of bounded length.
func New(reason Reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: phrase.Clip(fmt.Sprintf(format, args...), maxProblemBytes)}
}

const maxProblemBytes = 700

// Fix sets the remedy.
func (p *Problem) Fix(remedy string) *Problem {
	p.Remedy = remedy
	return p
}

func (p *Problem) Error() string {
	if p.Remedy == "" {
		return p.Message
	}
	return p.Message + " " + p.Remedy
}

// Findings collects problems, which become conditions, and warnings, which are only events.
type Findings struct{ Problems, Warnings []*Problem }

// Report skips nil.
func (f *Findings) Report(fault *Problem) {
	if fault != nil {
		f.Problems = append(f.Problems, fault)
	}
}

func (f *Findings) Warn(warning *Problem) { f.Warnings = append(f.Warnings, warning) }

// Any tells whether one of the problems has one of the reasons.
func Any(problems []*Problem, reasons ...Reason) bool {
	return slices.ContainsFunc(problems, func(p *Problem) bool { return slices.Contains(reasons, p.Reason) })
}
