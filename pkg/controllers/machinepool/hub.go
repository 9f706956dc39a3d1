package machinepool

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/util/outbox"
)

// hubWriter is the real reconcile.Hub.
type hubWriter struct {
	pools  metadata.Getter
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
	return h.send(ctx, patch, before, after)
}

func (h hubWriter) PatchStatus(ctx context.Context, before, after *hivev1.MachinePool) error {
	return h.send(ctx, poolPatch{Status: (*wholeStatus)(&after.Status)}, before, after, "status")
}

// send asks for only the metadata back, which spares both sides most of the encoding.
func (h hubWriter) send(
	ctx context.Context, patch poolPatch, before, after *hivev1.MachinePool, subresource ...string,
) error {
	patch.Metadata.ResourceVersion = before.ResourceVersion
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	answer, err := h.pools.Namespace(after.Namespace).Patch(ctx, after.Name, types.MergePatchType, body,
		metav1.PatchOptions{FieldManager: name}, subresource...)
	if err == nil {
		after.ResourceVersion = answer.ResourceVersion
	}
	return err
}

func (h hubWriter) Announce(pool *hivev1.MachinePool, event reconcile.Event) {
	h.events.Post(h.events.Event(corev1.ObjectReference{
		APIVersion: hivev1.GroupVersion().String(), Kind: "MachinePool", Namespace: pool.Namespace,
		Name: pool.Name, UID: pool.UID,
	}, event.Type, event.Reason, "Sync", event.Note))
}
