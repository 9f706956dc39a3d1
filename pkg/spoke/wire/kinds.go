package wire

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// apiKind is what the spoke calls a kind.
func apiKind(kind model.Kind) string {
	if kind == model.KindClusterAPISet {
		return string(model.KindMachineSet)
	}
	return string(kind)
}

// PathOf returns the URL path of a kind's collection. That of Cluster API's sets has to be discovered.
func PathOf(kind model.Kind) string {
	const inNamespace = "/v1beta1/namespaces/" + model.Namespace
	switch kind {
	case model.KindMachineSet:
		return "/apis/machine.openshift.io" + inNamespace + "/machinesets"
	case model.KindMachine:
		return "/apis/machine.openshift.io" + inNamespace + "/machines"
	case model.KindHealthCheck:
		return "/apis/machine.openshift.io" + inNamespace + "/machinehealthchecks"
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

// APIObject is an object as the spoke has it.
type APIObject interface {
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
func newAPIObject(kind model.Kind) APIObject {
	switch kind {
	case model.KindMachineSet:
		return &machinev1.MachineSet{}
	case model.KindMachine:
		return &machinev1.Machine{}
	case model.KindHealthCheck:
		return &machinev1.MachineHealthCheck{}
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
