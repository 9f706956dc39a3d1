package machinepool

import (
	"context"
	"slices"
	"time"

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

func (r *reconciler) poolsOf(clusters ...*hub.Cluster) (requests []ctrl.Request) {
	for _, cluster := range clusters {
		for _, pool := range r.poolsByCluster.find(client.ObjectKeyFromObject(cluster).String()) {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(pool)})
		}
	}
	return requests
}

// twinsOf returns the other ClusterDeployments of a cluster's spoke. The cluster may be nil.
func (r *reconciler) twinsOf(cluster *hivev1.ClusterDeployment) []*hub.Cluster {
	if infraIDOf(cluster) == "" {
		return nil
	}
	return slices.DeleteFunc(r.clustersByInfraID.find(infraIDOf(cluster)),
		func(c *hub.Cluster) bool { return c.UID == cluster.UID })
}

// poolsOfSpoke returns a cluster's pools, and those that may be waiting for their sets.
func (r *reconciler) poolsOfSpoke(_ context.Context, object client.Object) []ctrl.Request {
	cluster := object.(*hub.Cluster)
	return r.poolsOf(append(r.twinsOf(&cluster.ClusterDeployment), cluster)...)
}

// rivalsOfPool returns the pools that may be waiting for a pool's sets. If its cluster has gone, that has woken them.
func (r *reconciler) rivalsOfPool(ctx context.Context, object client.Object) []ctrl.Request {
	cluster, _, _ := r.clusterOf(ctx, &object.(*hub.Pool).MachinePool)
	return r.poolsOf(r.twinsOf(cluster)...)
}

// secretChanged drops the Secret's old data, and returns the pools that use it.
func (r *reconciler) secretChanged(ctx context.Context, secret client.Object) []ctrl.Request {
	name := client.ObjectKeyFromObject(secret)
	r.secrets.dropOutdated(ctx, name)
	return r.poolsOf(r.clustersBySecret.find(name.String())...)
}

// usesSecret tells whether any pool of this shard does.
func (r *reconciler) usesSecret(_ context.Context, name types.NamespacedName) bool {
	return slices.ContainsFunc(r.clustersBySecret.find(name.String()), func(c *hub.Cluster) bool {
		return r.manages(&c.ClusterDeployment) && len(r.poolsOf(c)) > 0
	})
}
