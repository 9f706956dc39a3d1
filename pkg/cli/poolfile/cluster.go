package poolfile

import (
	"cmp"
	"encoding/json"
	"maps"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/hub"
)

const clusterKind = "ClusterDeployment"

// AppliedCluster is a ClusterDeployment as `kubectl apply` would leave it.
type AppliedCluster struct {
	*hivev1.ClusterDeployment

	// Unchanged is true if the hub has it so already, in all that poolkeeper reads.
	Unchanged bool
}

// CheckName reports a manifest that no object on the hub could stand for.
func (m Manifest) CheckName() error {
	if faults := validation.IsDNS1123Subdomain(m.Key.Name); len(faults) > 0 {
		return m.Origin.errorf("metadata.name", "%s", faults[0])
	}
	if faults := validation.IsDNS1123Label(m.Key.Namespace); len(faults) > 0 {
		return m.Origin.errorf("metadata.namespace", "%s", faults[0])
	}
	return nil
}

// ApplyCluster merges a manifest into the ClusterDeployment that the hub stores, which is nil if there is none.
func ApplyCluster(m Manifest, stored json.RawMessage) (AppliedCluster, error) {
	var before, after hub.Cluster
	content, err := decodeWithoutServerFields(m.json)
	if err == nil && stored != nil {
		content, err = merge(content, stored)
		err = cmp.Or(err, before.UnmarshalJSON(stored))
	}
	if err = cmp.Or(err, after.UnmarshalJSON(encode(content))); err != nil {
		return AppliedCluster{}, m.Origin.errorf("", "%v", err)
	}
	// A file from before the install must not hide a running cluster, and no file may redirect its credentials.
	after.Namespace, after.Spec.ControlPlaneConfig = m.Key.Namespace, before.Spec.ControlPlaneConfig
	if before.Spec.Installed {
		after.Spec.Installed, after.Spec.ClusterMetadata = true, before.Spec.ClusterMetadata
	}
	return AppliedCluster{
		ClusterDeployment: &after.ClusterDeployment,
		Unchanged: stored != nil && maps.Equal(before.Labels, after.Labels) &&
			before.Undecodable == after.Undecodable &&
			maps.Equal(before.Annotations, after.Annotations) && equality.Semantic.DeepEqual(before.Spec, after.Spec),
	}, nil
}

// Policy is nil if the files have none. A fault in its spec is left for the stages to name.
func (in Input) Policy() (*policyv1.RolloutPolicy, error) {
	if len(in.Policies) == 0 {
		return nil, nil
	}
	switch m := in.Policies[len(in.Policies)-1]; {
	case len(in.Policies) > 1:
		return nil, m.Origin.errorf("", "a hub has one %s, and another is in %s", policyv1.Kind, in.Policies[0].Origin)
	case m.Key.Name != policyv1.Name:
		return nil, m.Origin.errorf("metadata.name", "must be %s, not %.100q", policyv1.Name, m.Key.Name)
	default:
		return hub.DecodePolicy(m.json), nil
	}
}
