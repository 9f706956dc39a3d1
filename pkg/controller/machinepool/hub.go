package machinepool

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/pass"
)

// hub is the real pass.Hub.
type hub struct {
	client client.Client
	events events.EventRecorder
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
	// The recorder folds events that differ only in their note into one; the related object keeps them apart.
	var related runtime.Object
	if event.Related != nil {
		meta := event.Related.Metadata()
		related = &corev1.ObjectReference{Kind: string(event.Related.Kind()), Name: meta.Name, UID: meta.UID, ResourceVersion: meta.ResourceVersion}
	}
	h.events.Eventf(pool, related, event.Type, event.Reason, "Sync", "%s", event.Note)
}
