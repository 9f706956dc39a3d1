package spoke

import (
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// requiredKinds are those without which no snapshot is given out.
func requiredKinds() []model.Kind {
	return []model.Kind{model.KindMachineSet, model.KindMachine, model.KindNode}
}

// optionalKinds can fail in any way. They are then unreadable, which costs only the pools that need them.
func optionalKinds() []model.Kind {
	return []model.Kind{model.KindAutoscaler, model.KindClusterAutoscaler, model.KindRule, model.KindClusterAPISet}
}

func isOptional(kind model.Kind) bool { return slices.Contains(optionalKinds(), kind) }

// apiKind is what the spoke calls a kind.
func apiKind(kind model.Kind) string {
	if kind == model.KindClusterAPISet {
		return string(model.KindMachineSet)
	}
	return string(kind)
}

// pathOf returns the URL path of a kind's collection. That of Cluster API's sets is found by atPathOf.
func pathOf(kind model.Kind) string {
	const inNamespace = "/v1beta1/namespaces/" + model.Namespace
	switch kind {
	case model.KindMachineSet:
		return "/apis/machine.openshift.io" + inNamespace + "/machinesets"
	case model.KindMachine:
		return "/apis/machine.openshift.io" + inNamespace + "/machines"
	case model.KindAutoscaler:
		return "/apis/autoscaling.openshift.io" + inNamespace + "/machineautoscalers"
	case model.KindClusterAutoscaler:
		return "/apis/autoscaling.openshift.io/v1/clusterautoscalers"
	case model.KindRule:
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
func newAPIObject(kind model.Kind) apiObject {
	switch kind {
	case model.KindMachineSet:
		return &machinev1.MachineSet{}
	case model.KindMachine:
		return &machinev1.Machine{}
	case model.KindAutoscaler:
		return &autoscalingv1beta1.MachineAutoscaler{}
	case model.KindClusterAutoscaler:
		return &clusterAutoscaler{}
	case model.KindRule:
		return &readinessRule{}
	case model.KindClusterAPISet:
		return &clusterAPISet{}
	default:
		return &corev1.Node{}
	}
}
