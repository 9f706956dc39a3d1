// Package v1alpha1 holds RolloutPolicy, of poolkeeper.io/v1alpha1.
//
// +kubebuilder:object:generate=true
// +groupName=poolkeeper.io
package v1alpha1

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

//go:generate sh -c "$(../../../../hack/tool.sh controller-gen) object crd paths=. output:crd:dir=../../../../config/crd/policy"

// The API's group, version and only kind.
const (
	Group    = "poolkeeper.io"
	Version  = "v1alpha1"
	Kind     = "RolloutPolicy"
	Resource = "rolloutpolicies"
)

const (
	// Name is that of the hub's one policy.
	Name = "default"
	// Finalizer keeps a deleted policy in force until no change waits.
	Finalizer = Group + "/waiting-changes"
)

// The conditions of a policy.
const (
	Valid       = "Valid"
	Progressing = "Progressing"
	Halted      = "Halted"
)

// GroupVersion is the API's.
func GroupVersion() schema.GroupVersion { return schema.GroupVersion{Group: Group, Version: Version} }

// AddToScheme registers RolloutPolicy.
func AddToScheme(scheme *runtime.Scheme) error {
	tolerant.Register[RolloutPolicy](scheme, GroupVersion().WithKind(Kind))
	return nil
}
