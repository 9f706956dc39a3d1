package machinepool

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/internal/outbox"
	"poolkeeper.io/poolkeeper/pkg/pass"
)

// hub is the real pass.Hub.
type hub struct {
	client client.Client
	events *outbox.Outbox
}

func (h hub) PatchMetadata(ctx context.Context, before, after *hivev1.MachinePool) error {
	return patch(before, after, func(p *hivev1.MachinePool) *hivev1.MachinePool {
		return &hivev1.MachinePool{ObjectMeta: p.ObjectMeta}
	}, func(answer client.Object, patch client.Patch) error { return h.client.Patch(ctx, answer, patch) })
}

func (h hub) PatchStatus(ctx context.Context, before, after *hivev1.MachinePool) error {
	return patch(before, after, func(p *hivev1.MachinePool) *hivev1.MachinePool {
		return &hivev1.MachinePool{ObjectMeta: metav1.ObjectMeta{ResourceVersion: p.ResourceVersion}, Status: p.Status}
	}, func(answer client.Object, patch client.Patch) error {
		return h.client.Status().Patch(ctx, answer, patch)
	})
}

// patch compares one part of a pool, and asks for only the metadata back, which spares both sides most of the encoding.
func patch(before, after *hivev1.MachinePool, part func(*hivev1.MachinePool) *hivev1.MachinePool, send func(client.Object, client.Patch) error) error {
	changes, err := client.MergeFromWithOptions(part(before), client.MergeFromWithOptimisticLock{}).Data(part(after))
	if err != nil {
		return err
	}
	answer := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: after.Namespace, Name: after.Name}}
	answer.SetGroupVersionKind(hivev1.GroupVersion().WithKind("MachinePool"))
	err = send(answer, client.RawPatch(types.MergePatchType, changes))
	after.ResourceVersion = answer.ResourceVersion
	return err
}

func (h hub) Announce(pool *hivev1.MachinePool, event pass.Event) {
	h.events.Post(h.events.Event(corev1.ObjectReference{
		APIVersion: hivev1.GroupVersion().String(), Kind: "MachinePool", Namespace: pool.Namespace, Name: pool.Name, UID: pool.UID,
	}, event.Type, event.Reason, "Sync", event.Note))
}
