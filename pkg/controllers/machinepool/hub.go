package machinepool

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/util/outbox"
)

// hubWriter is the real reconcile.Hub.
type hubWriter struct {
	client client.Client
	events *outbox.Outbox
}

func (h hubWriter) PatchMetadata(ctx context.Context, before, after *hivev1.MachinePool) error {
	return patch(before, after, func(p *hivev1.MachinePool) *hivev1.MachinePool {
		return &hivev1.MachinePool{ObjectMeta: p.ObjectMeta}
	}, func(answer client.Object, patch client.Patch) error { return h.client.Patch(ctx, answer, patch) })
}

func (h hubWriter) PatchStatus(ctx context.Context, before, after *hivev1.MachinePool) error {
	send := func(answer client.Object, patch client.Patch) error {
		return h.client.Status().Patch(ctx, answer, patch)
	}
	if before.Status.Undecodable != "" {
		return replaceStatus(before, after, send)
	}
	return patch(before, after, func(p *hivev1.MachinePool) *hivev1.MachinePool {
		return &hivev1.MachinePool{ObjectMeta: metav1.ObjectMeta{ResourceVersion: p.ResourceVersion}, Status: p.Status}
	}, send)
}

// replaceStatus repairs a status. The difference from one that was half read would leave the bad values in place.
func replaceStatus(before, after *hivev1.MachinePool, send func(client.Object, client.Patch) error) error {
	status, err := json.Marshal(after.Status)
	if err != nil {
		return err
	}
	operations := fmt.Appendf(nil,
		`[{"op":"replace","path":"/metadata/resourceVersion","value":%q},{"op":"add","path":"/status","value":%s}]`,
		before.ResourceVersion, status)
	return sendPatch(after, client.RawPatch(types.JSONPatchType, operations), send)
}

// patch compares one part of a pool.
func patch(
	before, after *hivev1.MachinePool, part func(*hivev1.MachinePool) *hivev1.MachinePool,
	send func(client.Object, client.Patch) error,
) error {
	changes, err := client.MergeFromWithOptions(part(before), client.MergeFromWithOptimisticLock{}).Data(part(after))
	if err != nil {
		return err
	}
	return sendPatch(after, client.RawPatch(types.MergePatchType, changes), send)
}

// sendPatch asks for only the metadata back, which spares both sides most of the encoding.
func sendPatch(after *hivev1.MachinePool, patch client.Patch, send func(client.Object, client.Patch) error) error {
	answer := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: after.Namespace, Name: after.Name}}
	answer.SetGroupVersionKind(hivev1.GroupVersion().WithKind("MachinePool"))
	err := send(answer, patch)
	after.ResourceVersion = answer.ResourceVersion
	return err
}

func (h hubWriter) Announce(pool *hivev1.MachinePool, event reconcile.Event) {
	h.events.Post(h.events.Event(corev1.ObjectReference{
		APIVersion: hivev1.GroupVersion().String(), Kind: "MachinePool", Namespace: pool.Namespace,
		Name: pool.Name, UID: pool.UID,
	}, event.Type, event.Reason, "Sync", event.Note))
}
