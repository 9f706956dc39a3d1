// Package v1alpha1 holds NodeReadinessRule, of readiness.node.x-k8s.io/v1alpha1.
// Its wire form is that of kubernetes-sigs/node-readiness-controller, so either project's CRD can serve it.
//
// +groupName=readiness.node.x-k8s.io
package v1alpha1

//go:generate sh -c "$(../../../../hack/tool.sh controller-gen) object crd paths=. output:crd:dir=../../../../config/crd/readiness"

// The spec stays closed: if the API server took a misspelt dryRun, the rule would taint Nodes.
//go:generate go run -C ../../../.. ./hack/crdkeep config/crd/readiness/readiness.node.x-k8s.io_nodereadinessrules.yaml status

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

// The API's group, version and only kind.
const (
	Group   = "readiness.node.x-k8s.io"
	Version = "v1alpha1"
	Kind    = "NodeReadinessRule"
)

const (
	// TaintPrefix begins the key of every taint that a rule may keep.
	TaintPrefix = "readiness.k8s.io/"
	// Finalizer keeps a deleted rule until no Node carries a trace of it.
	Finalizer = Group + "/cleanup-taints"
)

// AddToScheme registers NodeReadinessRule.
func AddToScheme(scheme *runtime.Scheme) error {
	tolerant.Register[NodeReadinessRule](scheme, schema.GroupVersionKind{Group: Group, Version: Version, Kind: Kind})
	return nil
}
