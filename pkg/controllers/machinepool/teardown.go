package machinepool

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
)

// finalizePools lets deleted pools go once the CRD of their ClusterDeployments has gone. No manager can run then,
// and their finalizers would hold up their namespace or their own CRD for good.
func finalizePools(ctx context.Context, config *rest.Config) error {
	hub, err := client.New(config, client.Options{})
	if err != nil {
		return err
	}
	var pools metav1.PartialObjectMetadataList
	pools.SetGroupVersionKind(hivev1.GroupVersion().WithKind("MachinePoolList"))
	if err := hub.List(ctx, &pools); meta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return client.IgnoreNotFound(err)
	}
	var failures []error
	for i := range pools.Items {
		failures = append(failures, finalizePool(ctx, hub, &pools.Items[i]))
	}
	return errors.Join(failures...)
}

func finalizePool(ctx context.Context, hubClient client.Client, pool *metav1.PartialObjectMetadata) error {
	if pool.DeletionTimestamp == nil || !controllerutil.ContainsFinalizer(pool, hub.Finalizer) {
		return nil
	}
	// Discovery also lacks a CRD that is only not served just now.
	if terminating, err := (hub.Reader{Client: hubClient}).Terminating(ctx, pool.Namespace); !terminating {
		return err
	}
	pool.SetGroupVersionKind(hivev1.GroupVersion().WithKind("MachinePool"))
	patch := client.MergeFromWithOptions(pool.DeepCopy(), client.MergeFromWithOptimisticLock{})
	controllerutil.RemoveFinalizer(pool, hub.Finalizer)
	return client.IgnoreNotFound(hubClient.Patch(ctx, pool, patch, client.FieldOwner(name)))
}
