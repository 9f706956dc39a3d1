// Package v1 holds the fields of hive.openshift.io/v1 that poolkeeper reads.
// The types are partial: patch these objects, because an update would drop the other fields.
//
// +groupName=hive.openshift.io
package v1

//go:generate sh -c "$(../../../../hack/tool.sh controller-gen) object paths=."
//go:generate sh -c "$(../../../../hack/tool.sh controller-gen) crd paths=. output:crd:dir=../../../../config/crd/hive"
//go:generate go run -C ../../../.. ./hack/crdkeep config/crd/hive/hive.openshift.io_clusterdeployments.yaml spec status
//go:generate sh -c "cd ../../../.. && $(hack/tool.sh controller-gen) crd paths=./hack/crdkeep/platforms output:stdout | go run ./hack/crdkeep -platforms /dev/stdin -policy config/admission/machinepool-fields.yaml config/crd/hive/hive.openshift.io_machinepools.yaml spec status"

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

// The API's group and version.
const (
	Group   = "hive.openshift.io"
	Version = "v1"
)

// GroupVersion is a function, so that no caller can change it.
func GroupVersion() schema.GroupVersion { return schema.GroupVersion{Group: Group, Version: Version} }

// AddToScheme registers MachinePool and ClusterDeployment.
func AddToScheme(scheme *runtime.Scheme) error {
	tolerant.Register[MachinePool](scheme, GroupVersion().WithKind("MachinePool"))
	tolerant.Register[ClusterDeployment](scheme, GroupVersion().WithKind("ClusterDeployment"))
	return nil
}
