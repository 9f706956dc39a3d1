package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// RolloutPolicy stages the changes to all MachinePools of a hub. A pool's cluster has none of a change until its turn.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations="argocd.argoproj.io/sync-options=Prune=false,Delete=false"
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'default'",message="a hub has one RolloutPolicy, named default"
// +kubebuilder:printcolumn:name="Paused",type=boolean,JSONPath=`.spec.paused`
// +kubebuilder:printcolumn:name="Valid",type=string,JSONPath=`.status.conditions[?(@.type=="Valid")].status`
// +kubebuilder:printcolumn:name="Progressing",type=string,JSONPath=`.status.conditions[?(@.type=="Progressing")].reason`
// +kubebuilder:printcolumn:name="Halted",type=string,JSONPath=`.status.conditions[?(@.type=="Halted")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type RolloutPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec PolicySpec `json:"spec"`
	// +optional
	Status PolicyStatus `json:"status,omitzero"`

	// Undecodable names the fields of the spec that could not be read, or are not known.
	Undecodable string `json:"-"`
}

// PolicySpec says in which order, and how fast, changes reach the clusters.
type PolicySpec struct {
	// Paused lets no turn and no step begin, and no template change. Steps under way finish, and scaling goes on.
	// +optional
	Paused bool `json:"paused"`
	// MaxSurge is for the pools without the annotation poolkeeper.io/max-surge, while they have their turn:
	// a number, a percentage or "never". The default is 1.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}%?|never)$`
	// +kubebuilder:validation:XValidation:rule="type(self) == string || self >= 0",message="must not be negative"
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`
	// Settle is how long a change in a later stage waits for the rest of its commit. The default is 3m.
	// +optional
	Settle Duration `json:"settle,omitempty"`
	// Stages go in this order. A cluster is in the first that selects it, or else in a last stage, "rest".
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, b.name == a.name))",message="each stage needs a name of its own"
	Stages []Stage `json:"stages,omitempty"`
}

// Duration is written like 90s, 10m or 1h30m.
//
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:Pattern=`^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$`
type Duration string

// Stage is a group of clusters whose pools finish a change before the next group's begin.
type Stage struct {
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// ClusterSelector picks ClusterDeployments by their labels. Without it, the stage has all that are left.
	// +optional
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`
	// MaxConcurrency is how many pools may have their turn at once: a number, or a percentage of the stage's pools,
	// rounded up. The default is 1.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[1-9][0-9]{0,5}%?$`
	// +kubebuilder:validation:XValidation:rule="type(self) == string || self >= 1",message="must be at least 1"
	MaxConcurrency *intstr.IntOrString `json:"maxConcurrency,omitempty"`
	// Soak is how long a pool has to be up to date and Ready before its turn ends. The default is 10m.
	// +optional
	Soak Duration `json:"soak,omitempty"`
	// Approval is Automatic, the default, or Manual: each change then waits for `poolkeeper rollout approve`.
	// +optional
	// +kubebuilder:validation:Enum=Automatic;Manual
	Approval string `json:"approval,omitempty"`
}

// The values of Approval.
const (
	Automatic = "Automatic"
	Manual    = "Manual"
)

// PolicyStatus says where the changes have got to.
type PolicyStatus struct {
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +optional
	// +listType=atomic
	Stages []StageStatus `json:"stages,omitempty"`
	// Conditions are Valid, Progressing and Halted.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// StageStatus counts a stage's pools. Each is in one of the five counts that follow Pools.
type StageStatus struct {
	Name  string `json:"name"`
	Pools int32  `json:"pools"`
	// Done pools have no change.
	Done int32 `json:"done"`
	// Waiting pools have a change that has not begun, or have yet to say whether they have one.
	Waiting int32 `json:"waiting"`
	// UnderWay pools have their turn, and are rolling or soaking.
	UnderWay int32 `json:"underWay"`
	// Failing pools have begun, and are halted, not Ready or unreachable, or their change is refused.
	Failing int32 `json:"failing"`
	// PassedOver pools have a change that holds nobody back: it is skipped, or the cluster is hibernating or paused.
	PassedOver int32 `json:"passedOver"`
	// FailingPools names the first of the failing pools, as namespace/name.
	// +optional
	// +listType=atomic
	FailingPools []string `json:"failingPools,omitempty"`
}
