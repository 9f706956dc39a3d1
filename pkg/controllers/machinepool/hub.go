package machinepool

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/util/outbox"
)

// hubWriter is the real reconcile.Hub.
type hubWriter struct {
	client client.Client
	events *outbox.Outbox
}

// poolPatch is a merge patch that only fits one version of a pool.
type poolPatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Annotations     map[string]*string `json:"annotations,omitempty"`
		Finalizers      *[]string          `json:"finalizers,omitempty"`
	} `json:"metadata"`
	Status *wholeStatus `json:"status,omitempty"`
}

// wholeStatus leaves no field out, so it also replaces the values that could not be decoded.
type wholeStatus struct {
	Replicas            int32                     `json:"replicas"`
	MachineSets         []hivev1.MachineSetStatus `json:"machineSets"`
	Conditions          []hivev1.Condition        `json:"conditions"`
	OwnedLabels         []string                  `json:"ownedLabels"`
	OwnedMachineLabels  []string                  `json:"ownedMachineLabels"`
	OwnedTaints         []hivev1.TaintIdentifier  `json:"ownedTaints"`
	ControlledByReplica *int64                    `json:"controlledByReplica"`
	Undecodable         string                    `json:"-"`
}

func (h hubWriter) PatchMetadata(ctx context.Context, before, after *hivev1.MachinePool) error {
	var patch poolPatch
	patch.Metadata.Annotations = model.MapPatch(before.Annotations, after.Annotations)
	if !slices.Equal(before.Finalizers, after.Finalizers) {
		patch.Metadata.Finalizers = &after.Finalizers
	}
	return patch.send(before, after,
		func(answer client.Object, changes client.Patch) error { return h.client.Patch(ctx, answer, changes) })
}

func (h hubWriter) PatchStatus(ctx context.Context, before, after *hivev1.MachinePool) error {
	return poolPatch{Status: (*wholeStatus)(&after.Status)}.send(before, after,
		func(answer client.Object, changes client.Patch) error {
			return h.client.Status().Patch(ctx, answer, changes)
		})
}

// send asks for only the metadata back, which spares both sides most of the encoding.
func (p poolPatch) send(before, after *hivev1.MachinePool, request func(client.Object, client.Patch) error) error {
	p.Metadata.ResourceVersion = before.ResourceVersion
	body, err := json.Marshal(p)
	if err != nil {
		return err
	}
	answer := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: after.Namespace, Name: after.Name}}
	answer.SetGroupVersionKind(hivev1.GroupVersion().WithKind("MachinePool"))
	err = request(answer, client.RawPatch(types.MergePatchType, body))
	after.ResourceVersion = answer.ResourceVersion
	return err
}

func (h hubWriter) Announce(pool *hivev1.MachinePool, event reconcile.Event) {
	h.events.Post(h.events.Event(corev1.ObjectReference{
		APIVersion: hivev1.GroupVersion().String(), Kind: "MachinePool", Namespace: pool.Namespace,
		Name: pool.Name, UID: pool.UID,
	}, event.Type, event.Reason, "Sync", event.Note))
}
