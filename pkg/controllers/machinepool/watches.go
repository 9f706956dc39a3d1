package machinepool

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

// cacheOptions keeps the hub's cache small. Of a Secret it holds only the name and version:
// even its annotations can contain its data.
func cacheOptions() cache.Options {
	return cache.Options{DefaultTransform: func(item any) (any, error) {
		if object, ok := item.(*metav1.PartialObjectMetadata); ok {
			object.ObjectMeta = metav1.ObjectMeta{
				Namespace: object.Namespace, Name: object.Name, ResourceVersion: object.ResourceVersion,
			}
		}
		return item, nil
	}}
}

// hubInformers makes the informers of the hub's cache. The client is set once there is a manager, before any is made.
type hubInformers struct{ client rest.Interface }

func (h *hubInformers) newInformer(
	source toolscache.ListerWatcher, of runtime.Object, resync time.Duration, indexers toolscache.Indexers,
) toolscache.SharedIndexInformer {
	switch group := "/apis/" + hivev1.GroupVersion().String(); of.(type) {
	case *hub.Pool:
		source = tolerant.ListWatch[hub.Pool](h.client, group+"/machinepools")
	case *hub.Cluster:
		source = tolerant.ListWatch[hub.Cluster](h.client, group+"/clusterdeployments")
	}
	return toolscache.NewSharedIndexInformer(source, of, resync, indexers)
}

// The indexes of the hub's cache. Objects are named as "namespace/name".
const (
	poolsByCluster    = "cluster"
	clustersBySecret  = "secret"
	clustersByInfraID = "infraID"
)

func (r *reconciler) addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(ctx, &hub.Pool{}, poolsByCluster, func(object client.Object) []string {
			return []string{object.(*hub.Pool).ClusterKey().String()}
		}),
		indexer.IndexField(ctx, &hub.Cluster{}, clustersByInfraID, func(object client.Object) []string {
			return []string{infraIDOf(&object.(*hub.Cluster).ClusterDeployment)}
		}),
		indexer.IndexField(ctx, &hub.Cluster{}, clustersBySecret, func(object client.Object) []string {
			cluster := &object.(*hub.Cluster).ClusterDeployment
			var secrets []string
			if name, ok := reconcile.KubeconfigSecretOf(cluster); ok {
				secrets = append(secrets, name.String())
			}
			if name, ok := r.credentials.SecretOf(cluster); ok {
				secrets = append(secrets, name.String())
			}
			return secrets
		}))
}

func infraIDOf(cluster *hivev1.ClusterDeployment) string {
	if cluster == nil || cluster.Spec.ClusterMetadata == nil {
		return ""
	}
	return cluster.Spec.ClusterMetadata.InfraID
}

func (r *reconciler) listIndexed(ctx context.Context, list client.ObjectList, index, value string) {
	err := r.cache.List(ctx, list, client.MatchingFields{index: value}, client.UnsafeDisableDeepCopy)
	if err != nil && ctx.Err() == nil {
		logr.FromContextOrDiscard(ctx).Error(err, "Cannot read the hub's cache", "index", index)
	}
}

func (r *reconciler) clustersBy(ctx context.Context, index, value string) []hub.Cluster {
	var clusters hub.ClusterList
	r.listIndexed(ctx, &clusters, index, value)
	return clusters.Items
}

func (r *reconciler) poolsOf(ctx context.Context, clusters ...hub.Cluster) []ctrl.Request {
	var requests []ctrl.Request
	for i := range clusters {
		var pools hub.PoolList
		r.listIndexed(ctx, &pools, poolsByCluster, client.ObjectKeyFromObject(&clusters[i]).String())
		for j := range pools.Items {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&pools.Items[j])})
		}
	}
	return requests
}

// poolsOfCluster shares the pools' contents with the cache.
func (r *reconciler) poolsOfCluster(ctx context.Context, cluster types.NamespacedName) (pools []*hivev1.MachinePool) {
	var list hub.PoolList
	r.listIndexed(ctx, &list, poolsByCluster, cluster.String())
	for i := range list.Items {
		pools = append(pools, &list.Items[i].MachinePool)
	}
	return pools
}

// twinsOf returns the other ClusterDeployments of a cluster's spoke. The cluster may be nil.
func (r *reconciler) twinsOf(ctx context.Context, cluster *hivev1.ClusterDeployment) []hub.Cluster {
	if infraIDOf(cluster) == "" {
		return nil
	}
	return slices.DeleteFunc(r.clustersBy(ctx, clustersByInfraID, infraIDOf(cluster)),
		func(c hub.Cluster) bool { return c.UID == cluster.UID })
}

// poolsOfSpoke returns a cluster's pools, and those that may be waiting for their sets.
func (r *reconciler) poolsOfSpoke(ctx context.Context, object client.Object) []ctrl.Request {
	cluster := object.(*hub.Cluster)
	return r.poolsOf(ctx, append(r.twinsOf(ctx, &cluster.ClusterDeployment), *cluster)...)
}

// rivalsOfPool returns the pools that may be waiting for a pool's sets. If its cluster has gone, that has woken them.
func (r *reconciler) rivalsOfPool(ctx context.Context, object client.Object) []ctrl.Request {
	cluster, _, _ := r.clusterOf(ctx, &object.(*hub.Pool).MachinePool)
	return r.poolsOf(ctx, r.twinsOf(ctx, cluster)...)
}

// secretChanged drops the Secret's old data, and returns the pools that use it.
func (r *reconciler) secretChanged(ctx context.Context, secret client.Object) []ctrl.Request {
	name := client.ObjectKeyFromObject(secret)
	r.secrets.dropOutdated(ctx, name)
	return r.poolsOf(ctx, r.clustersBy(ctx, clustersBySecret, name.String())...)
}

// usesSecret tells whether any pool of this shard does.
func (r *reconciler) usesSecret(ctx context.Context, name types.NamespacedName) bool {
	return slices.ContainsFunc(r.clustersBy(ctx, clustersBySecret, name.String()), func(c hub.Cluster) bool {
		return r.manages(&c.ClusterDeployment) && len(r.poolsOf(ctx, c)) > 0
	})
}
