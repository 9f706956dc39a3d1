package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

// MachinePool is a group of like machines in one cluster, spread over its failure domains.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterDeploymentRef.name`
// +kubebuilder:printcolumn:name="Pool",type=string,JSONPath=`.spec.name`
// +kubebuilder:printcolumn:name="Replicas",type=integer,JSONPath=`.status.replicas`
// +kubebuilder:printcolumn:name="Synced",type=string,JSONPath=`.status.conditions[?(@.type=="Synced")].status`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="self.metadata.name == self.spec.clusterDeploymentRef.name + '-' + self.spec.name",message="metadata.name must be <spec.clusterDeploymentRef.name>-<spec.name>"
type MachinePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec MachinePoolSpec `json:"spec"`
	// +optional
	Status MachinePoolStatus `json:"status,omitzero"`

	// Undecodable names the stored fields, outside the status, that this type cannot hold. It is never stored.
	Undecodable string `json:"-"`
}

// ClusterKey names the pool's ClusterDeployment.
func (p *MachinePool) ClusterKey() types.NamespacedName {
	return types.NamespacedName{Namespace: p.Namespace, Name: p.Spec.ClusterDeploymentRef.Name}
}

// MachinePoolList is a list of MachinePools.
type MachinePoolList = tolerant.List[MachinePool]

// MachinePoolSpec is what a pool asks for.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.replicas) && has(self.autoscaling))",message="set replicas or autoscaling, not both"
// +kubebuilder:validation:XValidation:rule="!has(self.autoscaling) || self.autoscaling.minReplicas >= 1 || !(has(self.platform.ibmcloud) || has(self.platform.nutanix))",message="autoscaling.minReplicas must be at least 1 on IBM Cloud and Nutanix"
// +kubebuilder:object:generate=true
type MachinePoolSpec struct {
	// The pool's cluster, in the same namespace.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="clusterDeploymentRef is immutable"
	ClusterDeploymentRef Reference `json:"clusterDeploymentRef"`

	// The pool's name within its cluster, such as "worker".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="name is immutable"
	// +kubebuilder:validation:XValidation:rule="self != 'master' && self != 'w'",message="the names master and w are reserved"
	Name string `json:"name"`

	// A fixed number of machines. With neither this nor autoscaling, MachineSets keep their size.
	// +kubebuilder:validation:Minimum=0
	Replicas *int64 `json:"replicas,omitempty"`

	// Bounds within which the cluster's autoscaler sizes the pool.
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`

	Platform MachinePoolPlatform `json:"platform"`

	// Labels for the pool's Nodes.
	Labels map[string]string `json:"labels,omitempty"`

	// Labels for the pool's Machines.
	MachineLabels map[string]string `json:"machineLabels,omitempty"`

	// Taints for the pool's Nodes. Of two with the same key and effect, the first counts.
	Taints []corev1.Taint `json:"taints,omitempty"`
}

// Reference names an object in the same namespace.
type Reference struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// Autoscaling bounds the size of a whole pool.
//
// +kubebuilder:validation:XValidation:rule="self.minReplicas <= self.maxReplicas",message="minReplicas must not exceed maxReplicas"
type Autoscaling struct {
	// +kubebuilder:validation:Minimum=0
	MinReplicas int32 `json:"minReplicas"`
	// +kubebuilder:validation:Minimum=0
	MaxReplicas int32 `json:"maxReplicas"`
}

// MachinePoolStatus is what was last seen of a pool.
//
// +kubebuilder:object:generate=true
type MachinePoolStatus struct {
	// The sum of the replicas that the pool's MachineSets ask for.
	Replicas int32 `json:"replicas,omitempty"`

	// The MachineSets that are paired with the pool.
	MachineSets []MachineSetStatus `json:"machineSets,omitempty"`

	Conditions []Condition `json:"conditions,omitempty"`

	// The keys of the Node labels that the pool has set, and so may remove.
	OwnedLabels []string `json:"ownedLabels,omitempty"`

	// The keys of the Machine labels that the pool has set, and so may remove.
	OwnedMachineLabels []string `json:"ownedMachineLabels,omitempty"`

	// The taints that the pool has set, and so may remove.
	OwnedTaints []TaintIdentifier `json:"ownedTaints,omitempty"`

	// The ordinal of the Hive controller in charge. Poolkeeper keeps what Hive wrote, and else writes 0.
	ControlledByReplica *int64 `json:"controlledByReplica,omitempty"`

	// Undecodable names the stored fields that this type cannot hold. It is never stored.
	Undecodable string `json:"-"`
}

// MachineSetStatus is what was last seen of one MachineSet.
type MachineSetStatus struct {
	Name          string `json:"name"`
	Replicas      int32  `json:"replicas"`
	ReadyReplicas int32  `json:"readyReplicas,omitempty"`
	MinReplicas   int32  `json:"minReplicas"`
	MaxReplicas   int32  `json:"maxReplicas"`
	ErrorReason   string `json:"errorReason,omitempty"`
	ErrorMessage  string `json:"errorMessage,omitempty"`
}

// TaintIdentifier is what makes two taints the same.
type TaintIdentifier struct {
	Key    string             `json:"key,omitempty"`
	Effect corev1.TaintEffect `json:"effect,omitempty"`
}

// Condition is Hive's form of a status condition, which has no observedGeneration.
//
// +kubebuilder:object:generate=true
type Condition struct {
	Type    string                 `json:"type"`
	Status  corev1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason,omitempty"`
	Message string                 `json:"message,omitempty"`
	// When the status, reason or message last changed.
	// +optional
	LastProbeTime metav1.Time `json:"lastProbeTime,omitzero"`
	// When the status last changed.
	// +optional
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero"`
}

// FindCondition returns the condition of that type, or the zero Condition.
func FindCondition(conditions []Condition, conditionType string) Condition {
	for i := range conditions {
		if conditions[i].Type == conditionType {
			return conditions[i]
		}
	}
	return Condition{}
}
