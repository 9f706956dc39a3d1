package machinepool

import (
	"context"

	corev1 "k8s.io/api/core/v1"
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

func changesSince(before *hivev1.MachinePool) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

func (h hub) PatchMetadata(ctx context.Context, before, after *hivev1.MachinePool) error {
	return h.client.Patch(ctx, after, changesSince(before))
}

func (h hub) PatchStatus(ctx context.Context, before, after *hivev1.MachinePool) error {
	return h.client.Status().Patch(ctx, after, changesSince(before))
}

func (h hub) Announce(pool *hivev1.MachinePool, event pass.Event) {
	h.events.Post(h.events.Event(corev1.ObjectReference{
		APIVersion: hivev1.GroupVersion().String(), Kind: "MachinePool", Namespace: pool.Namespace, Name: pool.Name, UID: pool.UID,
	}, event.Type, event.Reason, "Sync", event.Note))
}
