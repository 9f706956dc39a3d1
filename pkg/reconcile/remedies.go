package reconcile

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

// withOverrideHint completes the remedies that ask for an edit of spec.platform,
// which the hub refuses without the annotation.
func withOverrideHint(p *hivev1.MachinePool, problems []*problem.Problem) []*problem.Problem {
	if p.UID == "" || annotations.IsTrue(p.Annotations[annotations.Override]) {
		return problems
	}
	ofPlatform := []problem.Reason{
		problem.SubnetsNotFound, problem.MoreThanOneSubnetForZone, problem.NoSubnetForAvailabilityZone,
		problem.SubnetInAnotherVPC,
		problem.InstanceTypeNotOffered, problem.ArchitectureMismatch, problem.SecurityGroupOptionConflict,
		problem.TooManyPlacements, problem.GenerationFailed,
	}
	hinted := slices.Clone(problems)
	for i, fault := range problems {
		if fault.Remedy != "" && slices.Contains(ofPlatform, fault.Reason) {
			hinted[i] = new(*fault).Fix(fault.Remedy + " An edit of the pool's spec.platform needs its annotation " +
				annotations.Override + "=true.")
		}
	}
	return hinted
}
