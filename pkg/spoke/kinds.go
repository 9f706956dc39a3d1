package spoke

import (
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

// requiredKinds are those without which no snapshot is given out.
func requiredKinds() []pool.Kind {
	return []pool.Kind{pool.KindMachineSet, pool.KindMachine, pool.KindNode}
}

// optionalKinds can fail in any way. They are then unreadable, which costs only the pools that need them.
func optionalKinds() []pool.Kind {
	return []pool.Kind{pool.KindAutoscaler, pool.KindClusterAutoscaler, pool.KindRule, pool.KindClusterAPISet}
}

func isOptional(kind pool.Kind) bool { return slices.Contains(optionalKinds(), kind) }

// apiKind is what the spoke calls a kind.
func apiKind(kind pool.Kind) string {
	if kind == pool.KindClusterAPISet {
		return string(pool.KindMachineSet)
	}
	return string(kind)
}

// pathOf returns the URL path of a kind's collection. That of Cluster API's sets is found by atPathOf.
func pathOf(kind pool.Kind) string {
	const inNamespace = "/v1beta1/namespaces/" + pool.Namespace
	switch kind {
	case pool.KindMachineSet:
		return "/apis/machine.openshift.io" + inNamespace + "/machinesets"
	case pool.KindMachine:
		return "/apis/machine.openshift.io" + inNamespace + "/machines"
	case pool.KindAutoscaler:
		return "/apis/autoscaling.openshift.io" + inNamespace + "/machineautoscalers"
	case pool.KindClusterAutoscaler:
		return "/apis/autoscaling.openshift.io/v1/clusterautoscalers"
	case pool.KindRule:
		return "/apis/" + readiness.Group + "/" + readiness.Version + "/nodereadinessrules"
	default:
		return "/api/v1/nodes"
	}
}

type apiObject interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

// clusterAutoscaler has no spec, since only its existence matters.
type clusterAutoscaler struct{ metav1.PartialObjectMetadata }

// clusterAPISet has only what is alike in all versions.
type clusterAPISet struct{ metav1.PartialObjectMetadata }

// readinessRule has no status, which lists every Node.
type readinessRule struct {
	metav1.PartialObjectMetadata

	Spec readiness.RuleSpec `json:"spec"`
}

// newAPIObject returns what an object of a kind is decoded into.
func newAPIObject(kind pool.Kind) apiObject {
	switch kind {
	case pool.KindMachineSet:
		return &machinev1.MachineSet{}
	case pool.KindMachine:
		return &machinev1.Machine{}
	case pool.KindAutoscaler:
		return &autoscalingv1beta1.MachineAutoscaler{}
	case pool.KindClusterAutoscaler:
		return &clusterAutoscaler{}
	case pool.KindRule:
		return &readinessRule{}
	case pool.KindClusterAPISet:
		return &clusterAPISet{}
	default:
		return &corev1.Node{}
	}
}
