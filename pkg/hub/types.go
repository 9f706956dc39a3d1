// Package hub reads MachinePools and ClusterDeployments, so that one that cannot be decoded costs only itself.
package hub

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

type (
	// Pool is a MachinePool that notes what it cannot decode in its Undecodable fields, and does not fail.
	Pool struct{ hivev1.MachinePool }
	// Cluster is the same for a ClusterDeployment.
	Cluster struct{ hivev1.ClusterDeployment }

	PoolList    = tolerant.List[Pool]
	ClusterList = tolerant.List[Cluster]
)

// AddToScheme takes the place of the API's own.
func AddToScheme(scheme *runtime.Scheme) error {
	tolerant.Register[Pool](scheme, hivev1.GroupVersion().WithKind("MachinePool"))
	tolerant.Register[Cluster](scheme, hivev1.GroupVersion().WithKind("ClusterDeployment"))
	return nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Pool) UnmarshalJSON(data []byte) error {
	dropped, err := tolerant.Decode(data, &p.MachinePool)
	status, rest := dropped.SplitStatus()
	p.Undecodable, p.Status.Undecodable = rest.String(), status.String()
	p.ManagedFields, p.Status.Conditions = nil, slices.Clone(p.Status.Conditions) // The decoder leaves much room.
	return err
}

// DeepCopyObject implements runtime.Object.
func (p *Pool) DeepCopyObject() runtime.Object { return &Pool{*p.DeepCopy()} }

// UnmarshalJSON implements json.Unmarshaler.
func (c *Cluster) UnmarshalJSON(data []byte) error {
	dropped, err := tolerant.Decode(data, &c.ClusterDeployment)
	c.Undecodable = dropped.String()
	// Neither is read, and they are most of the object.
	c.ManagedFields = nil
	delete(c.Annotations, corev1.LastAppliedConfigAnnotation)
	return err
}

// DeepCopyObject implements runtime.Object.
func (c *Cluster) DeepCopyObject() runtime.Object { return &Cluster{*c.DeepCopy()} }

// PoolProblem is nil unless a part of the pool's spec could not be decoded.
func PoolProblem(p *hivev1.MachinePool) *problem.Problem {
	if p.Undecodable == "" {
		return nil
	}
	return problem.New(problem.InvalidPool, "The pool cannot be decoded at %s.", p.Undecodable).
		Fix("Correct the MachinePool. " + decodingHint)
}

// ClusterProblem is nil unless a part of the ClusterDeployment could not be decoded.
func ClusterProblem(c *hivev1.ClusterDeployment) *problem.Problem {
	if c.Undecodable == "" {
		return nil
	}
	return problem.New(problem.InvalidPool, "ClusterDeployment %s cannot be decoded at %s.", c.Name, c.Undecodable).
		Fix("Correct the ClusterDeployment. " + decodingHint)
}

const decodingHint = "Look for a number that is too large, or a time that is not written like 2006-01-02T15:04:05Z."
