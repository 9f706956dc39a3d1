package model

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
)

// Kind is the Kubernetes kind of an Object.
type Kind string

// The kinds that are read and written on a spoke.
const (
	KindMachineSet        Kind = "MachineSet"
	KindMachine           Kind = "Machine"
	KindNode              Kind = "Node"
	KindAutoscaler        Kind = "MachineAutoscaler"
	KindClusterAutoscaler Kind = "ClusterAutoscaler"
)

// Object is a spoke's object, trimmed to what poolkeeper reads.
type Object interface {
	Kind() Kind
	Metadata() Meta
	// WithMetadata returns a shallow copy.
	WithMetadata(Meta) Object
	// fields spells out all that a Change can alter, apart from the providerSpec.
	fields() fields
}

// Meta identifies one version of an Object.
type Meta struct {
	Name            string
	UID             types.UID
	ResourceVersion string
	Created         time.Time
	Deleting        bool
}

func (m Meta) Metadata() Meta { return m }

// LabelsAndTaints are the labels and taints that flow from a pool to its Machines and Nodes.
type LabelsAndTaints struct {
	MachineLabels map[string]string
	NodeLabels    map[string]string
	Taints        []corev1.Taint
}

// MachineSet is a group of like Machines. Its LabelsAndTaints and ProviderSpec are those of its template.
type MachineSet struct {
	Meta
	LabelsAndTaints

	Labels        map[string]string
	Annotations   map[string]string
	Replicas      int32
	ReadyReplicas int32
	ProviderSpec  ProviderSpec
	// ClusterAPI is true when the set only mirrors one of Cluster API, so that writes to it do not count.
	// A template that names Cluster API leaves the set ours, and shows in each Machine's own ClusterAPI.
	ClusterAPI bool
	// OldestFirst is true under the delete policy Oldest, the only one that takes a ready Machine before one just made.
	OldestFirst bool
	// LooseSelector is nil unless the set's selector can match a Machine that lacks LabelMachineSet.
	LooseSelector *metav1.LabelSelector
}

func (*MachineSet) Kind() Kind { return KindMachineSet }

func (s *MachineSet) WithMetadata(m Meta) Object { c := *s; c.Meta = m; return &c }

// Pool is the spec.name of the pool that owns the set, if any.
func (s *MachineSet) Pool() string { return s.Labels[LabelPool] }

// Surge is how many of the set's replicas a rollout has added. That is never more than it had.
func (s *MachineSet) Surge() int32 {
	// Every pass asks this often, and few records have a step.
	if strings.Contains(s.Annotations[annotations.Rollout], `"step"`) {
		step := RecordIn[annotations.RolloutRecord](s, annotations.Rollout).Step
		if step.Replicas == s.Replicas && step.Surge > 0 && step.Surge <= s.Replicas/2 {
			return step.Surge
		}
	}
	surge, _ := strconv.Atoi(cmp.Or(s.Annotations[annotations.Surge], "0")) // A bad one is 0.
	if surge < 0 || surge > int(s.Replicas/2) {
		return 0
	}
	return int32(surge)
}

// Size is the set's replicas without its surge.
func (s *MachineSet) Size() int32 { return s.Replicas - s.Surge() }

// HasTemplateOf tells whether two sets make the very same Machines.
func (s *MachineSet) HasTemplateOf(other *MachineSet) bool {
	return s.ProviderSpec == other.ProviderSpec && maps.Equal(s.MachineLabels, other.MachineLabels) &&
		maps.Equal(s.NodeLabels, other.NodeLabels) && slices.Equal(s.Taints, other.Taints)
}

// Editable returns a copy of the set whose labels and annotations may be changed.
func (s *MachineSet) Editable() *MachineSet {
	copied := *s
	copied.Labels, copied.Annotations = map[string]string{}, map[string]string{}
	maps.Copy(copied.Labels, s.Labels)
	maps.Copy(copied.Annotations, s.Annotations)
	return &copied
}

// Annotate is for a copy from Editable. An empty value removes its annotation.
func (s *MachineSet) Annotate(values map[string]string) {
	for key, value := range values {
		if s.Annotations[key] = value; value == "" {
			delete(s.Annotations, key)
		}
	}
}

// RecordIn decodes one of a set's annotations. It is zero for nil.
func RecordIn[T any](set *MachineSet, key string) (record T) {
	if set != nil {
		record = annotations.Decode[T](set.Annotations[key])
	}
	return record
}

// Stated is empty for nil.
func (s *MachineSet) Stated() annotations.StatedRecord {
	return RecordIn[annotations.StatedRecord](s, annotations.Stated)
}

// IsLinuxWorker tells whether the set makes ordinary workers, of whatever architecture.
func (s *MachineSet) IsLinuxWorker() bool {
	return s.MachineLabels[LabelRole] == RoleWorker &&
		!strings.EqualFold(s.MachineLabels[LabelOS], "windows")
}

// Machine is one instance, or the attempt to get one.
type Machine struct {
	Meta
	LabelsAndTaints
	Wishes

	// Set and Node are names, and empty when there is none.
	Set, Node string
	Phase     string
	// InstanceFault is the instance's state if that is one of failure, for which OpenStack and Azure set no phase.
	InstanceFault string
	// FailedAt is when a Failed Machine was last updated, if it says.
	FailedAt     time.Time
	ErrorReason  string
	ErrorMessage string
	// LaunchError is the cloud's answer to a launch that is being retried.
	LaunchError  string
	ProviderSpec ProviderSpec
	// Subscription is the cloud account that its providerID names, if that names one.
	Subscription string
	// LaunchFault is the kind of that answer, or of the error of a Machine that failed without an instance.
	LaunchFault LaunchFault
	// Marked is true when poolkeeper has made the Machine the first to go as its set shrinks,
	// and MarkedByOther when someone else has, by either annotation. A snapshot never has both.
	Marked, MarkedByOther bool
	// ClusterAPI is true when the Machine only mirrors one of Cluster API, so that it must not be written to.
	ClusterAPI bool
	// Drain is set while the Machine is being deleted.
	Drain *Drain
	// Released is set while a rollout has the Machine out of its set.
	Released *annotations.ReleaseRecord
	// OtherOwners are its owner references but that to its set, which a release has to leave in place.
	OtherOwners []metav1.OwnerReference
}

// Drain is how far a Machine's deletion has come.
type Drain struct {
	Since time.Time
	// Hooks names the lifecycle hooks that hold it, and Message is that of a Drained condition that is False.
	Hooks   []string
	Message string
}

func (*Machine) Kind() Kind { return KindMachine }

func (m *Machine) WithMetadata(meta Meta) Object { c := *m; c.Meta = meta; return &c }

// Failed tells whether the Machine is in the terminal phase, or its instance failed before it had a Node.
// With a Node the instance's state is no proof: a server still runs in ERROR after a migration that failed.
func (m *Machine) Failed() bool {
	return m.Phase == "Failed" || (m.InstanceFault != "" && m.Node == "")
}

// ReleaseOf reads a Machine's labels and its annotation Released. It is nil unless either names a set.
func ReleaseOf(labels map[string]string, annotation string) *annotations.ReleaseRecord {
	record := annotations.Decode[annotations.ReleaseRecord](annotation[:min(len(annotation), 1<<10)])
	record.Pool = cmp.Or(labels[annotations.LabelReleasedPool], record.Pool)
	if record.Set = cmp.Or(labels[annotations.LabelReleasedSet], record.Set); record.Set == "" {
		return nil
	}
	return &record
}

// SetRelease gives a copy of a Machine the record and its labels, or with nil takes them away.
func (m *Machine) SetRelease(record *annotations.ReleaseRecord) {
	m.Released, m.MachineLabels = record, maps.Collect(maps.All(m.MachineLabels))
	delete(m.MachineLabels, annotations.LabelReleasedPool)
	delete(m.MachineLabels, annotations.LabelReleasedSet)
	if record != nil {
		m.MachineLabels[annotations.LabelReleasedPool] = record.Pool
		m.MachineLabels[annotations.LabelReleasedSet] = record.Set
	}
}

// ReleasedBy tells whether a rollout of that pool has taken the Machine out of its set.
func (m *Machine) ReleasedBy(pool string) bool {
	return m.Released != nil && m.Released.Pool == pool && m.Set == ""
}

// GoesFirst tells whether its set deletes the Machine before those that poolkeeper marks, or in their place.
func (m *Machine) GoesFirst() bool {
	return m.MarkedByOther || m.ErrorReason != "" || m.ErrorMessage != ""
}

// IsControlPlane tells whether the Machine is a master.
func (m *Machine) IsControlPlane() bool { return m.MachineLabels[LabelType] == RoleMaster }

// Node is a Machine as Kubernetes sees it. Its LabelsAndTaints hold no MachineLabels.
type Node struct {
	Meta
	LabelsAndTaints
	Wishes

	// Hostname is the label that NodeLabels lack, so that the Nodes of a set can share one map. It may be empty.
	Hostname string

	Ready bool
	// ReadyChanged is when the Ready condition last changed, if the Node says.
	ReadyChanged time.Time
	Cordoned     bool
	// Terminating is true once the cloud has announced that it takes back the Node's spot instance.
	Terminating bool
	// HadMachine is true once the spoke has linked the Node to a Machine, which may be gone by now.
	HadMachine bool
	// Conditions and Completions, the keys of the annotations that rules leave, are for MeetsRules.
	Conditions  []NodeCondition
	Completions []string
}

func (*Node) Kind() Kind { return KindNode }

func (n *Node) WithMetadata(m Meta) Object { c := *n; c.Meta = m; return &c }

// HasLabel counts the hostname too.
func (n *Node) HasLabel(key, value string) bool {
	return HasLabel(n.NodeLabels, key, value) || (key == corev1.LabelHostname && value != "" && value == n.Hostname)
}

// HasLabel tells an empty value from a missing one.
func HasLabel(labels map[string]string, key, value string) bool {
	had, present := labels[key]
	return present && had == value
}

// WithHostname returns a copy whose NodeLabels are whole.
func (n *Node) WithHostname() *Node {
	whole := *n
	if n.Hostname != "" {
		whole.NodeLabels = labels.Merge(n.NodeLabels, labels.Set{corev1.LabelHostname: n.Hostname})
	}
	return &whole
}

// Gates returns the readiness taints that keep pods off the Node.
func (n *Node) Gates() []corev1.Taint {
	var gates []corev1.Taint
	for _, taint := range n.Taints {
		if strings.HasPrefix(taint.Key, readiness.TaintPrefix) && taint.Effect != corev1.TaintEffectPreferNoSchedule {
			gates = append(gates, taint)
		}
	}
	return gates
}

// Autoscaler is a MachineAutoscaler.
type Autoscaler struct {
	Meta

	Labels map[string]string
	// Target is the name of a MachineSet.
	Target   string
	Min, Max int32
}

func (*Autoscaler) Kind() Kind { return KindAutoscaler }

func (a *Autoscaler) WithMetadata(m Meta) Object { c := *a; c.Meta = m; return &c }

// Pool is the spec.name of the pool that owns the autoscaler, if any.
func (a *Autoscaler) Pool() string { return a.Labels[LabelPool] }

// ClusterAutoscalerName is the only name that OpenShift accepts for a ClusterAutoscaler.
const ClusterAutoscalerName = "default"

// ClusterAutoscaler switches autoscaling on for a cluster. Only its existence matters.
type ClusterAutoscaler struct{ Meta }

func (*ClusterAutoscaler) Kind() Kind { return KindClusterAutoscaler }

func (*ClusterAutoscaler) WithMetadata(m Meta) Object { return &ClusterAutoscaler{Meta: m} }
