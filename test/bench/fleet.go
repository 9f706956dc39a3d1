package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/test/lab"
)

// statusReportInterval is how often a kubelet writes its Node when nothing has changed.
const statusReportInterval = 5 * time.Minute

// fleet is a hub and its clusters.
type fleet struct {
	lab      *lab.Lab
	clusters []*cluster
	// populated is the hub's version once every pool is there.
	populated string
}

func (f *fleet) populate(ctx context.Context, clusters, secrets int) error {
	f.clusters = make([]*cluster, clusters)
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for i := range clusters {
		group.Go(func() (err error) {
			if f.clusters[i], err = startCluster(f.lab, i); err != nil {
				return err
			}
			objects := f.clusters[i].hubObjects()
			for n := i; n < secrets; n += clusters {
				objects = append(objects, secret(f.clusters[i].Name, fmt.Sprint("unrelated-", n),
					map[string]string{"token": strings.Repeat("x", 2048)}))
			}
			for _, object := range objects {
				if err := f.lab.Hub.Client.Create(groupCtx, object); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var err error
	f.populated, err = f.version(ctx)
	return err
}

// version is the hub's now.
func (f *fleet) version(ctx context.Context) (string, error) {
	var pools hivev1.MachinePoolList
	err := f.lab.Hub.Client.List(ctx, &pools, client.Limit(1))
	return pools.ResourceVersion, err
}

func (f *fleet) close() (err error) {
	for _, c := range f.clusters {
		if c != nil {
			err = errors.Join(err, c.server.Close())
		}
	}
	return err
}

// beat reports every Node's status in turn, at the kubelet's rate, until the context ends.
func (f *fleet) beat(ctx context.Context) error {
	ticks := time.Tick(statusReportInterval / time.Duration(len(f.clusters)*nodesPerCluster))
	for i := 0; ; i++ {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		var node corev1.Node
		server := f.clusters[i%len(f.clusters)].server
		if err := server.Get(nodeName(i/len(f.clusters)%nodesPerCluster), &node); err != nil {
			return err
		}
		for n := range node.Status.Conditions {
			node.Status.Conditions[n].LastHeartbeatTime = metav1.Now()
		}
		server.Put(&node)
	}
}

// watchPools shows each write to a pool after a version, until that is the last one wanted.
func (f *fleet) watchPools(ctx context.Context, from string, isLast func(*hivev1.MachinePool) bool) error {
	source := &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return f.lab.Hub.Client.Watch(ctx, &hivev1.MachinePoolList{}, &client.ListOptions{Raw: &options})
		},
	}
	_, err := watchtools.Until(ctx, from, source, func(e watch.Event) (bool, error) {
		p, ok := e.Object.(*hivev1.MachinePool)
		if !ok {
			return false, fmt.Errorf("the watch of pools ended with %v", e.Object)
		}
		return isLast(p), nil
	})
	return err
}

// awaitSynced returns once the hub shows every pool as Synced.
func (f *fleet) awaitSynced(ctx context.Context) error {
	synced, wanted := map[types.UID]bool{}, len(f.clusters)*poolsPerCluster
	err := f.watchPools(ctx, f.populated, func(p *hivev1.MachinePool) bool {
		delete(synced, p.UID)
		if model.ReportedIn(p.Status).Synced == corev1.ConditionTrue {
			synced[p.UID] = true
		}
		return len(synced) == wanted
	})
	if err != nil {
		return fmt.Errorf("%d of %d pools are Synced: %w", len(synced), wanted, err)
	}
	return nil
}
