package spoke

import (
	"context"
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// write makes one change, and returns the object as the spoke stored it, or nil after a delete.
// Patches and deletes succeed only on the very version that was planned for.
func (c *client) write(ctx context.Context, change model.Change) (model.Object, error) {
	path, meta := pathOf(change.Object().Kind()), change.Object().Metadata()
	if change.Verb == model.Delete {
		body, err := json.Marshal(metav1.DeleteOptions{
			Preconditions: &metav1.Preconditions{UID: &meta.UID, ResourceVersion: &meta.ResourceVersion},
		})
		if err != nil {
			return nil, err
		}
		_, err = fetch(ctx,
			c.rest.Delete().AbsPath(path, meta.Name).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body))
		return nil, err
	}

	request, encode := c.rest.Patch(types.MergePatchType).AbsPath(path, meta.Name), mergePatch
	if change.Verb == model.Create {
		request, encode = c.rest.Post().AbsPath(path).SetHeader("Content-Type", runtime.ContentTypeJSON), manifest
	}
	body, err := encode(change)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	reply, err := fetch(ctx, request.Param("fieldManager", fieldManager).Body(body))
	if err != nil {
		return nil, err
	}
	defer c.codec.serializeLarge(reply)()
	stored, err := c.codec.decodeObject(change.Object().Kind(), reply)
	if err != nil || !isIdentified(stored) || stored.Metadata().Name != meta.Name {
		return nil, errGarbled
	}
	return stored, nil
}

func manifest(change model.Change) ([]byte, error) { return json.Marshal(expand(change.After)) }

// mergePatch holds only what differs, so all that was trimmed away stays as it is.
func mergePatch(change model.Change) ([]byte, error) {
	if edits := change.Edits(); len(edits) == 1 && edits[0].Field == "replicas" {
		return scalePatch(change.After.(*model.MachineSet))
	}
	change.Before, change.After = withoutSameProviderSpec(change.Before, change.After)
	was := change.Before.WithMetadata(model.Meta{Name: change.Before.Metadata().Name})
	if machine, ok := was.(*model.Machine); ok && machine.Set != "" && change.After.(*model.Machine).Set == "" {
		// Only a release writes the list of owners. A Machine that returns is adopted by its set.
		machine.OtherOwners = append([]metav1.OwnerReference{{Kind: string(model.KindMachineSet), Name: machine.Set}},
			machine.OtherOwners...)
	}
	before, err := json.Marshal(expand(was))
	if err != nil {
		return nil, err
	}
	// Only this side has the UID and version, which puts them into the patch as its preconditions.
	after, err := json.Marshal(expand(change.After))
	if err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(before, after)
}

// scalePatch is for the commonest change by far, which is not worth comparing two whole sets as JSON.
func scalePatch(set *model.MachineSet) ([]byte, error) {
	type preconditions struct {
		ResourceVersion string    `json:"resourceVersion,omitempty"`
		UID             types.UID `json:"uid,omitempty"`
	}
	type spec struct {
		Replicas int32 `json:"replicas"`
	}
	return json.Marshal(struct {
		Metadata preconditions `json:"metadata"`
		Spec     spec          `json:"spec"`
	}{preconditions{set.ResourceVersion, set.UID}, spec{set.Replicas}})
}

// withoutSameProviderSpec saves comparing most of the bytes of a set or a Machine.
func withoutSameProviderSpec(before, after model.Object) (_, _ model.Object) {
	before, after = before.WithMetadata(before.Metadata()), after.WithMetadata(after.Metadata())
	if was, is := providerSpecIn(before), providerSpecIn(after); was != nil && *was == *is {
		*was, *is = "", ""
	}
	return before, after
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
			objectMeta.Annotations[annotations.DeleteMachine] = fieldManager
		}
		objectMeta.OwnerReferences = o.OtherOwners
		if o.Released != nil {
			objectMeta.Annotations[annotations.Released] = annotations.Encode(o.Released)
		}
		return &machinev1.Machine{ObjectMeta: objectMeta, Spec: machineSpec(o.LabelsAndTaints, o.ProviderSpec)}
	case *model.Node:
		objectMeta.Labels = o.NodeLabels
		return &corev1.Node{ObjectMeta: objectMeta, Spec: corev1.NodeSpec{Taints: o.Taints}}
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
