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
	changes, err := difference(&hivev1.MachinePool{ObjectMeta: before.ObjectMeta},
		&hivev1.MachinePool{ObjectMeta: after.ObjectMeta})
	if err != nil {
		return err
	}
	return send(after, func(answer client.Object) error { return h.client.Patch(ctx, answer, changes) })
}

func (h hubWriter) PatchStatus(ctx context.Context, before, after *hivev1.MachinePool) error {
	changes, err := statusPatch(before, after.Status)
	if err != nil {
		return err
	}
	return send(after, func(answer client.Object) error { return h.client.Status().Patch(ctx, answer, changes) })
}

// statusPatch replaces a status that was half read, since the difference from it would leave the bad values in place.
func statusPatch(before *hivev1.MachinePool, status hivev1.MachinePoolStatus) (client.Patch, error) {
	if version := (metav1.ObjectMeta{ResourceVersion: before.ResourceVersion}); before.Status.Undecodable == "" {
		return difference(&hivev1.MachinePool{ObjectMeta: version, Status: before.Status},
			&hivev1.MachinePool{ObjectMeta: version, Status: status})
	}
	whole, err := json.Marshal(status)
	return client.RawPatch(types.JSONPatchType, fmt.Appendf(nil,
		`[{"op":"replace","path":"/metadata/resourceVersion","value":%q},{"op":"add","path":"/status","value":%s}]`,
		before.ResourceVersion, whole)), err
}

func difference(before, after *hivev1.MachinePool) (client.Patch, error) {
	changes, err := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}).Data(after)
	return client.RawPatch(types.MergePatchType, changes), err
}

// send asks for only the metadata back, which spares both sides most of the encoding.
func send(after *hivev1.MachinePool, patch func(answer client.Object) error) error {
	answer := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: after.Namespace, Name: after.Name}}
	answer.SetGroupVersionKind(hivev1.GroupVersion().WithKind("MachinePool"))
	err := patch(answer)
	after.ResourceVersion = answer.ResourceVersion
	return err
}

func (h hubWriter) Announce(pool *hivev1.MachinePool, event reconcile.Event) {
	h.events.Post(h.events.Event(corev1.ObjectReference{
		APIVersion: hivev1.GroupVersion().String(), Kind: "MachinePool", Namespace: pool.Namespace,
		Name: pool.Name, UID: pool.UID,
	}, event.Type, event.Reason, "Sync", event.Note))
}
