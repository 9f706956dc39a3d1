package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NodeReadinessRule keeps a taint on the Nodes that it selects until they report the conditions that it names.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=nrr
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Mode,type=string,JSONPath=.spec.enforcementMode
// +kubebuilder:printcolumn:name=Taint,type=string,JSONPath=.spec.taint.key
// +kubebuilder:printcolumn:name=Effect,type=string,JSONPath=.spec.taint.effect
// +kubebuilder:printcolumn:name=DryRun,type=boolean,JSONPath=.spec.dryRun
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=.metadata.creationTimestamp
// +kubebuilder:selectablefield:JSONPath=.spec.enforcementMode
// +kubebuilder:selectablefield:JSONPath=.spec.taint.key
// +kubebuilder:selectablefield:JSONPath=.spec.dryRun
type NodeReadinessRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RuleSpec `json:"spec"`
	// +optional
	Status RuleStatus `json:"status,omitzero"`
}

// RuleSpec says which Nodes are gated, by which taint, and until when.
//
// +kubebuilder:validation:XValidation:rule="(has(self.conditionPolicy) && self.conditionPolicy == 'anyOf') == (has(oldSelf.conditionPolicy) && oldSelf.conditionPolicy == 'anyOf')",message="conditionPolicy cannot be changed"
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || self.enforcementMode != 'bootstrap-only' || !has(self.conditionPolicy) || self.conditionPolicy == 'allOf'",optionalOldSelf=true,message="conditionPolicy anyOf needs enforcementMode continuous"
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || self.enforcementMode != 'bootstrap-only' || self.conditions.all(c, !has(c.defaultStatus))",optionalOldSelf=true,message="defaultStatus needs enforcementMode continuous: a default could complete a Node before its agent has reported"
// +kubebuilder:object:generate=true
type RuleSpec struct {
	// Conditions are what a Node must report to be let go.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="conditions cannot be changed"
	Conditions []Requirement `json:"conditions"`

	// ConditionPolicy says whether all conditions must be met, which is the default, or any one.
	ConditionPolicy ConditionPolicy `json:"conditionPolicy,omitempty"`

	// EnforcementMode says whether a Node is gated only until it first meets the conditions, or whenever it does not.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="enforcementMode cannot be changed"
	EnforcementMode EnforcementMode `json:"enforcementMode"`

	// NodeSelector picks the Nodes to gate. It may not be empty.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="nodeSelector cannot be changed"
	// +kubebuilder:validation:XValidation:rule="has(self.matchLabels) && size(self.matchLabels) > 0 || has(self.matchExpressions) && size(self.matchExpressions) > 0",message="an empty nodeSelector would taint every Node: name at least one label"
	// +kubebuilder:validation:XValidation:rule="!has(self.matchExpressions) || self.matchExpressions.all(e, has(e.values) && size(e.values) > 0 ? e.operator == 'In' || e.operator == 'NotIn' : e.operator == 'Exists' || e.operator == 'DoesNotExist')",message="an operator must be In or NotIn with values, or Exists or DoesNotExist without"
	NodeSelector metav1.LabelSelector `json:"nodeSelector"`

	// Taint is what a gated Node carries.
	Taint Taint `json:"taint"`

	// DryRun counts in status what the rule would do, and writes no Node.
	DryRun bool `json:"dryRun,omitempty"`
}

// ConditionPolicy says how a rule's conditions combine.
//
// +kubebuilder:validation:Enum=allOf;anyOf
type ConditionPolicy string

// The condition policies.
const (
	AllOf ConditionPolicy = "allOf"
	AnyOf ConditionPolicy = "anyOf"
)

// EnforcementMode says for how long a rule watches over a Node.
//
// +kubebuilder:validation:Enum=bootstrap-only;continuous
type EnforcementMode string

// The enforcement modes.
const (
	BootstrapOnly EnforcementMode = "bootstrap-only"
	Continuous    EnforcementMode = "continuous"
)

// Requirement is the status that one Node condition must have.
type Requirement struct {
	// Type is the Node condition's type.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=316
	Type corev1.NodeConditionType `json:"type"`

	// RequiredStatus is the status that meets the requirement.
	// +kubebuilder:validation:Enum=True;False;Unknown
	RequiredStatus corev1.ConditionStatus `json:"requiredStatus"`

	// DefaultStatus stands in when the Node lacks the condition. Absent, it is Unknown.
	// +kubebuilder:validation:Enum=True;False;Unknown
	DefaultStatus corev1.ConditionStatus `json:"defaultStatus,omitempty"`
}

// Taint is a Node taint within the limits of a rule. It is told from others by key and effect.
//
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.value) || has(self.value) && self.value == oldSelf.value",message="value cannot be changed once it is set"
//
// +kubebuilder:object:generate=true
type Taint struct {
	// Key has the form readiness.k8s.io/NAME.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="key cannot be changed"
	// +kubebuilder:validation:XValidation:rule="self.matches('^readiness[.]k8s[.]io/[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')",message="must be readiness.k8s.io/NAME with no second slash, such as readiness.k8s.io/network-unavailable; NAME is up to 63 letters, digits, '-', '_' or '.', and begins and ends with a letter or digit"
	Key string `json:"key"`

	// Value is a label value. It goes on the taints that the rule adds.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$')",message="must be letters, digits, '-', '_' or '.', and begin and end with a letter or digit"
	Value string `json:"value,omitempty"`

	// Effect is what the taint does to Pods that do not tolerate it. NoExecute evicts running ones.
	// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="effect cannot be changed"
	Effect corev1.TaintEffect `json:"effect"`

	// TimeAdded is copied to the Node as it is.
	TimeAdded *metav1.Time `json:"timeAdded,omitempty"`
}
