package machinepool

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/operator"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// index finds objects in the hub's cache. They are the cache's own, and must not be changed:
// a client's List would copy them in each pass.
type index[T client.Object] struct {
	name     string
	informer toolscache.SharedIndexInformer
}

func newIndex[T client.Object](
	ctx context.Context, informers cache.Informers, kind T, name string, keysOf func(T) []string,
) (index[T], error) {
	informer, err := operator.Informer(ctx, informers, kind)
	if err != nil {
		return index[T]{}, err
	}
	return index[T]{name: name, informer: informer}, informer.AddIndexers(toolscache.Indexers{
		name: func(object any) ([]string, error) { return keysOf(object.(T)), nil },
	})
}

func (i index[T]) find(key string) []T {
	found, _ := i.informer.GetIndexer().ByIndex(i.name, key) // It fails only for an unknown name.
	return order.Map(found, func(object any) T { return object.(T) })
}

// all is empty until the cache is whole.
func (i index[T]) all() []T {
	if !i.informer.HasSynced() {
		return nil
	}
	return order.Map(i.informer.GetStore().List(), func(object any) T { return object.(T) })
}

// indexes name objects as "namespace/name".
type indexes struct {
	poolsByCluster                      index[*hub.Pool]
	clustersBySecret, clustersByInfraID index[*hub.Cluster]
}

func (r *reconciler) addIndexes(ctx context.Context, informers cache.Informers) error {
	var errs [3]error
	r.poolsByCluster, errs[0] = newIndex(ctx, informers, &hub.Pool{}, "cluster",
		func(p *hub.Pool) []string { return []string{p.ClusterKey().String()} })
	r.clustersByInfraID, errs[1] = newIndex(ctx, informers, &hub.Cluster{}, "infraID",
		func(c *hub.Cluster) []string { return []string{infraIDOf(&c.ClusterDeployment)} })
	r.clustersBySecret, errs[2] = newIndex(ctx, informers, &hub.Cluster{}, "secret", r.secretsOf)
	return errors.Join(errs[:]...)
}

func (r *reconciler) secretsOf(cluster *hub.Cluster) (secrets []string) {
	if name, ok := reconcile.KubeconfigSecretOf(&cluster.ClusterDeployment); ok {
		secrets = append(secrets, name.String())
	}
	if name, ok := r.credentials.SecretOf(&cluster.ClusterDeployment); ok {
		secrets = append(secrets, name.String())
	}
	return secrets
}

func infraIDOf(cluster *hivev1.ClusterDeployment) string {
	if cluster == nil || cluster.Spec.ClusterMetadata == nil {
		return ""
	}
	return cluster.Spec.ClusterMetadata.InfraID
}

func (r *reconciler) poolsOfCluster(_ context.Context, cluster types.NamespacedName) []*hivev1.MachinePool {
	return order.Map(r.poolsByCluster.find(cluster.String()),
		func(p *hub.Pool) *hivev1.MachinePool { return &p.MachinePool })
}
