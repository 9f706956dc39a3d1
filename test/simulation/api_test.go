package simulation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/pkg/spoke/wire"
)

const (
	deleteMachineNote = "machine.openshift.io/delete-machine"
	releasedNote      = "poolkeeper.io/released"
	// untouched is on every Machine and Node. The controller trims it away, and no patch may remove it.
	untouched = "example.com/untouched"
)

// serve is the spoke's API server: it takes the body of the controller's real request, and keeps its preconditions.
// It returns what is to be stored, or nil for a delete.
func (h *history) serve(change model.Change, stored model.Object) (model.Object, error) {
	body, err := wire.Encode(change)
	switch {
	case err != nil:
		return nil, err
	case (change.Verb == model.Create) != (stored == nil):
		return nil, spoke.ErrStale
	case change.Verb == model.Create:
		body = bytes.Replace(body, []byte(`"metadata":{`), []byte(`"metadata":{"resourceVersion":"0",`), 1)
		return h.codec.DecodeStored(change, bytes.NewReader(body))
	}

	var request struct {
		Metadata, Preconditions struct{ ResourceVersion string }
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return nil, err
	}
	switch version := request.Metadata.ResourceVersion + request.Preconditions.ResourceVersion; {
	case version == "":
		return nil, fmt.Errorf("%s has no precondition", body)
	case version != stored.Metadata().ResourceVersion:
		return nil, spoke.ErrStale
	case change.Verb == model.Delete:
		return nil, nil
	}
	before, err := json.Marshal(asAPIObject(stored))
	if err != nil {
		return nil, err
	}
	after, err := jsonpatch.MergePatch(before, body)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(before, []byte(untouched)) && !bytes.Contains(after, []byte(untouched)) {
		return nil, fmt.Errorf("%s removes another writer's annotation", body)
	}
	return h.codec.DecodeStored(change, bytes.NewReader(after))
}

// asWatched returns an object as the controller's watch delivers it: through the real trimming.
func asWatched(object model.Object) model.Object {
	switch object.(type) {
	case *model.Rule, *model.ClusterAutoscaler: // Their types on the wire are private, and lose nothing.
		return object
	default:
		return wire.Trim(asAPIObject(object))
	}
}

// asAPIObject spells an object out as the spoke's own controllers would have left it.
func asAPIObject(object model.Object) wire.APIObject {
	meta := object.Metadata()
	objectMeta := metav1.ObjectMeta{
		Name: meta.Name, UID: meta.UID, ResourceVersion: meta.ResourceVersion,
		CreationTimestamp: inSeconds(meta.Created),
	}
	switch o := object.(type) {
	case *model.MachineSet:
		objectMeta.Labels, objectMeta.Annotations = o.Labels, o.Annotations
		set := &machinev1.MachineSet{ObjectMeta: objectMeta, Spec: machinev1.MachineSetSpec{
			Replicas: &o.Replicas, AuthoritativeAPI: authority(o.ClusterAPI),
			Selector: metav1.LabelSelector{MatchLabels: map[string]string{setLabel: o.Name}},
			Template: machinev1.MachineTemplateSpec{
				ObjectMeta: machinev1.ObjectMeta{Labels: o.MachineLabels},
				Spec:       machineSpec(o.LabelsAndTaints, o.ProviderSpec),
			},
		}}
		if o.OldestFirst {
			set.Spec.DeletePolicy = "Oldest"
		}
		return set
	case *model.Machine:
		return asAPIMachine(objectMeta, o)
	case *model.Node:
		objectMeta.Labels, objectMeta.Annotations = o.NodeLabels, map[string]string{untouched: ""}
		addWishes(objectMeta.Annotations, o.Wishes)
		if o.HadMachine {
			objectMeta.Annotations["machine.openshift.io/machine"] = "openshift-machine-api/" + o.Name
		}
		node := &corev1.Node{ObjectMeta: objectMeta, Spec: corev1.NodeSpec{Taints: o.Taints, Unschedulable: o.Cordoned}}
		node.Status.Conditions = []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: conditionStatus(o.Ready), LastTransitionTime: inSeconds(o.ReadyChanged)},
			{Type: "Terminating", Status: conditionStatus(o.Terminating)},
			{Type: networkReady, Status: conditionStatus(hasNetwork(o))},
		}
		return node
	default:
		bounds := object.(*model.Autoscaler)
		objectMeta.Labels = bounds.Labels
		autoscaler := &autoscalingv1beta1.MachineAutoscaler{ObjectMeta: objectMeta}
		autoscaler.Spec.MinReplicas, autoscaler.Spec.MaxReplicas = bounds.Min, bounds.Max
		autoscaler.Spec.ScaleTargetRef.Name = bounds.Target
		return autoscaler
	}
}

func asAPIMachine(meta metav1.ObjectMeta, m *model.Machine) *machinev1.Machine {
	meta.Labels, meta.Annotations = m.MachineLabels, map[string]string{untouched: ""}
	if m.Set != "" {
		meta.OwnerReferences = []metav1.OwnerReference{{Kind: "MachineSet", Name: m.Set, Controller: new(true)}}
	}
	addWishes(meta.Annotations, m.Wishes)
	if m.Marked {
		meta.Annotations[deleteMachineNote] = "poolkeeper"
	} else if m.MarkedByOther {
		meta.Annotations[deleteMachineNote] = "by the autoscaler"
	}
	if m.Released != nil && !m.Released.At.IsZero() {
		record, _ := json.Marshal(m.Released) // Plain data cannot fail.
		meta.Annotations[releasedNote] = string(record)
	}
	if m.Deleting {
		meta.DeletionTimestamp = new(inSeconds(m.Drain.Since))
	}
	machine := &machinev1.Machine{ObjectMeta: meta, Spec: machineSpec(m.LabelsAndTaints, m.ProviderSpec)}
	machine.Spec.AuthoritativeAPI, machine.Status.Phase = authority(m.ClusterAPI), &m.Phase
	if m.Node != "" {
		machine.Status.NodeRef = &corev1.ObjectReference{Name: m.Node}
	}
	if m.ErrorReason != "" {
		machine.Status.ErrorReason = new(machinev1.MachineStatusError(m.ErrorReason))
		machine.Status.ErrorMessage, machine.Status.LastUpdated = &m.ErrorMessage, new(inSeconds(m.FailedAt))
	}
	if m.LaunchError != "" {
		machine.Status.ProviderStatus = &runtime.RawExtension{Raw: fmt.Appendf(nil,
			`{"conditions":[{"type":"MachineCreation","status":"False","message":%q}]}`, m.LaunchError)}
	}
	return machine
}

func machineSpec(carried model.LabelsAndTaints, spec model.ProviderSpec) machinev1.MachineSpec {
	return machinev1.MachineSpec{
		ObjectMeta: machinev1.ObjectMeta{Labels: carried.NodeLabels}, Taints: carried.Taints,
		ProviderSpec: machinev1.ProviderSpec{Value: &runtime.RawExtension{Raw: []byte(spec)}},
	}
}

func authority(clusterAPI bool) machinev1.MachineAuthority {
	if clusterAPI {
		return machinev1.MachineAuthorityClusterAPI
	}
	return ""
}

func conditionStatus(holds bool) corev1.ConditionStatus {
	if holds {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

// inSeconds is as exact as the API's times are.
func inSeconds(t time.Time) metav1.Time {
	if t.IsZero() {
		return metav1.Time{}
	}
	return metav1.Unix(t.Unix(), 0)
}
