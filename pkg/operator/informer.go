package operator

import (
	"context"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Informer gives a controller the cache's own objects of a kind, without waiting for them. They must not be changed.
func Informer(
	ctx context.Context, informers cache.Informers, kind client.Object,
) (toolscache.SharedIndexInformer, error) {
	informer, err := informers.GetInformer(ctx, kind, cache.BlockUntilSynced(false))
	if err != nil {
		return nil, err
	}
	return informer.(toolscache.SharedIndexInformer), nil // Only a cache of several namespaces has another kind.
}
