package wire

import (
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// Encode returns the body of the request that makes a change: a manifest, a merge patch, or the options of a delete.
// Patches and deletes succeed only on the very version that was planned for.
func Encode(change model.Change) ([]byte, error) {
	switch meta := change.Object().Metadata(); change.Verb {
	case model.Create:
		return json.Marshal(expand(change.After))
	case model.Delete:
		return json.Marshal(metav1.DeleteOptions{
			Preconditions: &metav1.Preconditions{UID: &meta.UID, ResourceVersion: &meta.ResourceVersion},
		})
	default:
		return mergePatch(change)
	}
}

// mergePatch holds only what differs, so all that was trimmed away stays as it is.
func mergePatch(change model.Change) ([]byte, error) {
	meta := change.After.Metadata()
	if patch, fits := setPatchOf(change); fits {
		return json.Marshal(patch)
	}
	// Only one side has the UID and version, which puts them into the patch as its preconditions.
	was, is := change.Before.WithMetadata(model.Meta{Name: meta.Name}), change.After.WithMetadata(meta)
	if from, to := providerSpecIn(was), providerSpecIn(is); from != nil && *from == *to {
		*from, *to = "", "" // That saves comparing most of the bytes.
	}
	if machine, ok := was.(*model.Machine); ok && machine.Set != "" && is.(*model.Machine).Set == "" {
		// Only a release writes the list of owners. A Machine that returns is adopted by its set.
		machine.OtherOwners = append([]metav1.OwnerReference{{Kind: string(model.KindMachineSet), Name: machine.Set}},
			machine.OtherOwners...)
	}
	before, err := json.Marshal(expand(was))
	if err != nil {
		return nil, err
	}
	after, err := json.Marshal(expand(is))
	if err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(before, after)
}

// setPatch is for the commonest change by far, which is not worth comparing two whole sets as JSON.
type setPatch struct {
	Metadata struct {
		UID             types.UID          `json:"uid"`
		ResourceVersion string             `json:"resourceVersion"`
		Labels          map[string]*string `json:"labels,omitempty"`
		Annotations     map[string]*string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec map[string]int32 `json:"spec,omitempty"`
}

// setPatchOf fits a change to a set that leaves its template alone.
func setPatchOf(change model.Change) (patch setPatch, fits bool) {
	was, isSet := change.Before.(*model.MachineSet)
	is, _ := change.After.(*model.MachineSet)
	if !isSet || !was.HasTemplateOf(is) {
		return patch, false
	}
	meta := &patch.Metadata
	meta.UID, meta.ResourceVersion = is.UID, is.ResourceVersion
	meta.Labels = model.MapPatch(was.Labels, is.Labels)
	meta.Annotations = model.MapPatch(was.Annotations, is.Annotations)
	if was.Replicas != is.Replicas {
		patch.Spec = map[string]int32{"replicas": is.Replicas}
	}
	return patch, true
}

func providerSpecIn(object model.Object) *model.ProviderSpec {
	switch o := object.(type) {
	case *model.MachineSet:
		return &o.ProviderSpec
	case *model.Machine:
		return &o.ProviderSpec
	default:
		return nil
	}
}

// expand is the reverse of trim, for the fields that a change can alter.
func expand(object model.Object) runtime.Object {
	meta := object.Metadata()
	objectMeta := metav1.ObjectMeta{Name: meta.Name, UID: meta.UID, ResourceVersion: meta.ResourceVersion}
	typeMeta := metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: string(object.Kind())}

	switch o := object.(type) {
	case *model.MachineSet:
		objectMeta.Labels, objectMeta.Annotations = o.Labels, o.Annotations
		template := machinev1.MachineTemplateSpec{ObjectMeta: machinev1.ObjectMeta{
			Labels: o.MachineLabels,
		}, Spec: machineSpec(o.LabelsAndTaints, o.ProviderSpec)}
		selector := map[string]string{
			model.LabelCluster:    o.MachineLabels[model.LabelCluster],
			model.LabelMachineSet: o.MachineLabels[model.LabelMachineSet],
		}
		return &machinev1.MachineSet{TypeMeta: typeMeta, ObjectMeta: objectMeta, Spec: machinev1.MachineSetSpec{
			Replicas: &o.Replicas, Selector: metav1.LabelSelector{MatchLabels: selector}, Template: template,
		}}
	case *model.Machine:
		// The empty key stands for the annotations that were trimmed away: without it, a patch could remove them all.
		objectMeta.Labels, objectMeta.Annotations = o.MachineLabels, map[string]string{"": ""}
		switch {
		case o.MarkedByOther: // With it on both sides the stored marks stay, and with it only before, both are cleared.
			objectMeta.Annotations[annotations.DeleteMachine] = "other"
			objectMeta.Annotations[annotations.OldDeleteMachine] = "other"
		case o.Marked:
			objectMeta.Annotations[annotations.DeleteMachine] = FieldManager
		}
		objectMeta.OwnerReferences = o.OtherOwners
		if o.Released != nil {
			objectMeta.Annotations[annotations.Released] = annotations.Encode(o.Released)
		}
		return &machinev1.Machine{ObjectMeta: objectMeta, Spec: machineSpec(o.LabelsAndTaints, o.ProviderSpec)}
	case *model.Node:
		objectMeta.Labels = o.NodeLabels
		return &corev1.Node{ObjectMeta: objectMeta, Spec: corev1.NodeSpec{Taints: o.Taints}}
	case *model.HealthCheck:
		objectMeta.Labels, objectMeta.Annotations = o.Labels, o.Annotations
		return &machinev1.MachineHealthCheck{TypeMeta: typeMeta, ObjectMeta: objectMeta, Spec: o.Spec}
	case *model.Autoscaler:
		objectMeta.Labels, typeMeta.APIVersion = o.Labels, autoscalingv1beta1.SchemeGroupVersion.String()
		return &autoscalingv1beta1.MachineAutoscaler{
			TypeMeta: typeMeta, ObjectMeta: objectMeta, Spec: autoscalingv1beta1.MachineAutoscalerSpec{
				MinReplicas: o.Min, MaxReplicas: o.Max,
				ScaleTargetRef: autoscalingv1beta1.CrossVersionObjectReference{
					APIVersion: machinev1.GroupVersion.String(), Kind: string(model.KindMachineSet), Name: o.Target,
				},
			},
		}
	default:
		typeMeta.APIVersion = autoscalingv1.SchemeGroupVersion.String()
		return &autoscalingv1.ClusterAutoscaler{
			TypeMeta: typeMeta, ObjectMeta: objectMeta, Spec: autoscalingv1.ClusterAutoscalerSpec{
				ScaleDown: &autoscalingv1.ScaleDownConfig{Enabled: true}, BalanceSimilarNodeGroups: new(true),
			},
		}
	}
}

func machineSpec(marks model.LabelsAndTaints, providerSpec model.ProviderSpec) machinev1.MachineSpec {
	spec := machinev1.MachineSpec{ObjectMeta: machinev1.ObjectMeta{Labels: marks.NodeLabels}, Taints: marks.Taints}
	if providerSpec != "" {
		spec.ProviderSpec.Value = &runtime.RawExtension{Raw: []byte(providerSpec)}
	}
	return spec
}
