package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MaxListedNodes is the schema's limit on each list of Nodes in a status.
const MaxListedNodes = 5000

// RuleStatus shows how the selected Nodes stand. In a large cluster its lists are cut short, held Nodes first.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:object:generate=true
type RuleStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +kubebuilder:validation:Minimum=1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// AppliedNodes are the selected Nodes that have not failed, tainted or not.
	// +listType=set
	// +kubebuilder:validation:MaxItems=5000
	// +kubebuilder:validation:items:MaxLength=253
	AppliedNodes []string `json:"appliedNodes,omitempty"`

	// FailedNodes are the Nodes that could not be written. An unmet condition is no failure.
	// +listType=map
	// +listMapKey=nodeName
	// +kubebuilder:validation:MaxItems=5000
	FailedNodes []NodeFailure `json:"failedNodes,omitempty"`

	// NodeEvaluations give the conditions and the taint of the applied Nodes.
	// +listType=map
	// +listMapKey=nodeName
	// +kubebuilder:validation:MaxItems=5000
	NodeEvaluations []NodeEvaluation `json:"nodeEvaluations,omitempty"`

	// DryRunResults is present while spec.dryRun is true.
	DryRunResults *DryRunResults `json:"dryRunResults,omitempty"`
}

// NodeFailure is a write to a Node that was refused, and is being retried.
//
// +kubebuilder:object:generate=true
type NodeFailure struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	NodeName string `json:"nodeName"`

	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Reason string `json:"reason,omitempty"`

	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=10240
	Message string `json:"message,omitempty"`

	// LastEvaluationTime is when this entry last changed.
	LastEvaluationTime metav1.Time `json:"lastEvaluationTime"`
}

// NodeEvaluation is how one Node stands with the rule.
//
// +kubebuilder:object:generate=true
type NodeEvaluation struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	NodeName string `json:"nodeName"`

	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=5000
	ConditionResults []ConditionResult `json:"conditionResults"`

	TaintStatus TaintStatus `json:"taintStatus"`

	// LastEvaluationTime is when this entry last changed.
	LastEvaluationTime metav1.Time `json:"lastEvaluationTime"`
}

// ConditionResult sets what a Node reports beside what the rule requires.
type ConditionResult struct {
	Requirement `json:",inline"`

	// CurrentStatus is the Node's status for the condition, or Unknown if it has none.
	// +kubebuilder:validation:Enum=True;False;Unknown
	CurrentStatus corev1.ConditionStatus `json:"currentStatus"`
}

// TaintStatus says whether a Node carries the rule's taint.
//
// +kubebuilder:validation:Enum=Present;Absent
type TaintStatus string

// The states of a taint.
const (
	TaintPresent TaintStatus = "Present"
	TaintAbsent  TaintStatus = "Absent"
)

// DryRunResults counts what the rule would do if it were enforced now.
type DryRunResults struct {
	// AffectedNodes counts the selected Nodes.
	// +optional
	// +kubebuilder:validation:Minimum=0
	AffectedNodes int32 `json:"affectedNodes"`

	// TaintsToAdd counts the Nodes that miss the conditions and lack the taint.
	// +optional
	// +kubebuilder:validation:Minimum=0
	TaintsToAdd int32 `json:"taintsToAdd"`

	// TaintsToRemove counts the Nodes that meet the conditions and have the taint.
	// +optional
	// +kubebuilder:validation:Minimum=0
	TaintsToRemove int32 `json:"taintsToRemove"`

	// RiskyOperations counts the Nodes that do not report one of the conditions at all.
	// +optional
	// +kubebuilder:validation:Minimum=0
	RiskyOperations int32 `json:"riskyOperations"`

	// Summary is the counts as a sentence.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Summary string `json:"summary"`
}
