package simulation

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
)

const workerPool = "worker"

// machinePool is one pool on the hub.
type machinePool struct {
	*cluster

	// poolName is its spec.name.
	poolName string
	key      types.NamespacedName
	// live is the pool on the hub and cached the controller's copy. Either is nil while there is none.
	live, cached *hivev1.MachinePool
	undelivered  []*hivev1.MachinePool
	// readLive is the last version that the controller read past its cache.
	readLive *hivev1.MachinePool
	// shapes holds what each generation's platform says, from the first on.
	shapes []shape

	// need is how many ready Machines the pool needs, or a number below that.
	need   int32
	ledger ledger
	// undone is true if another writer has taken replicas away since the pool last had nothing on the move.
	undone bool
	// released names the Machines that the pool has taken out of their sets at some time.
	released []string
	attempts attempts
	// disowned holds the sets that it reported as not its own, when it was last at rest.
	disowned []types.UID
	// ownLabels holds, by set, the Node labels that the pool is known to have put there.
	ownLabels map[types.UID][]string
}

func (c *cluster) addPool(name string, replicas int64, zones ...string) {
	p := &machinePool{
		cluster: c, poolName: name, key: types.NamespacedName{Namespace: c.name, Name: c.name + "-" + name},
		attempts: attempts{failed: map[string]time.Time{}, made: map[string][]time.Time{}},
	}
	c.pools = append(c.pools, p)
	p.create(replicas, zones)
}

func (p *machinePool) create(replicas int64, zones []string) {
	p.ownLabels, p.disowned = map[types.UID][]string{}, nil
	p.shapes = append(p.shapes, p.platform.possible(shape{size: firstSize, zones: zones}))
	p.store(&hivev1.MachinePool{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: p.key.Namespace, Name: p.key.Name, UID: types.UID(strconv.Itoa(len(p.shapes))),
			Generation: int64(len(p.shapes)), CreationTimestamp: metav1.Now(), Annotations: map[string]string{},
		},
		Spec: hivev1.MachinePoolSpec{
			ClusterDeploymentRef: hivev1.Reference{Name: p.name}, Name: p.poolName, Replicas: &replicas,
			Platform: p.platform.pool(p.shapes[len(p.shapes)-1]),
		},
	})
}

func (p *machinePool) shapeOf(version *hivev1.MachinePool) shape {
	return p.shapes[version.Generation-1]
}

// edit is a user's. As on a real hub, only a change of the spec makes a new generation.
func (p *machinePool) edit(change func(*hivev1.MachinePool, *shape)) {
	next, s := p.live.DeepCopy(), p.shapeOf(p.live)
	change(next, &s)
	s = p.platform.possible(s)
	next.Spec.Platform = p.platform.pool(s)
	if !reflect.DeepEqual(next.Spec, p.live.Spec) || !next.DeletionTimestamp.Equal(p.live.DeletionTimestamp) {
		p.shapes = append(p.shapes, s)
		next.Generation = int64(len(p.shapes))
	}
	if !reflect.DeepEqual(next.Spec.Replicas, p.live.Spec.Replicas) ||
		!reflect.DeepEqual(next.Spec.Autoscaling, p.live.Spec.Autoscaling) {
		p.ledger.resized = true
	}
	if p.cluster == p.h.main {
		p.h.notef("pool %s: %s", p.poolName, described{next, s})
	}
	p.store(next)
}

func (p *machinePool) store(next *hivev1.MachinePool) {
	p.hubVersion++
	next.ResourceVersion = strconv.Itoa(p.hubVersion)
	if next.DeletionTimestamp != nil && len(next.Finalizers) == 0 {
		next = nil
	}
	p.live, p.undelivered = next, append(p.undelivered, next)
	p.track()
}

func (c *cluster) editDeployment(change func(*hivev1.ClusterDeployment)) {
	c.deployment = c.deployment.DeepCopy()
	change(c.deployment)
	c.hubVersion++
	c.deployment.ResourceVersion = strconv.Itoa(c.hubVersion)
	c.h.notef("cluster: %v", c.deployment.Annotations)
	for _, p := range c.pools {
		p.track()
	}
}

// deliverPool lets the controller's cache take in that many versions of the pool.
func (p *machinePool) deliverPool(versions int) {
	if versions > 0 {
		p.cached, p.undelivered = p.undelivered[versions-1], p.undelivered[versions:]
		p.h.controller.requeue(p.key)
	}
}

func (c *cluster) deliverDeployment() {
	if c.cachedDeployment != c.deployment {
		c.cachedDeployment = c.deployment
		for _, p := range c.pools {
			c.h.controller.wake(p.key)
		}
	}
}

func (p *machinePool) condition(conditionType string) hivev1.Condition {
	i := slices.IndexFunc(p.live.Status.Conditions, func(c hivev1.Condition) bool { return c.Type == conditionType })
	if i < 0 {
		return hivev1.Condition{}
	}
	return p.live.Status.Conditions[i]
}

func (h *history) cluster(name string) *cluster {
	clusters := h.clusters()
	return clusters[slices.IndexFunc(clusters, func(c *cluster) bool { return c.name == name })]
}

func (h *history) pool(key types.NamespacedName) *machinePool {
	pools := h.cluster(key.Namespace).pools
	return pools[slices.IndexFunc(pools, func(p *machinePool) bool { return p.key == key })]
}

// known is the newest version of the pool that the controller has been shown.
func (p *machinePool) known() *hivev1.MachinePool {
	if p.readLive != nil && p.readLive.UID == p.cached.UID && slices.Contains(p.undelivered, p.readLive) {
		return p.readLive
	}
	return p.cached
}

// hubReader implements hub.Source, with the controller's cache or with the hub itself.
type hubReader struct {
	h    *history
	live bool
}

func (r hubReader) Pool(_ context.Context, key types.NamespacedName) (*hivev1.MachinePool, error) {
	p := r.h.pool(key)
	if !r.live {
		return p.cached.DeepCopy(), nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.readLive = p.live
	return p.live.DeepCopy(), nil
}

func (r hubReader) Cluster(_ context.Context, key types.NamespacedName) (*hivev1.ClusterDeployment, error) {
	if r.live {
		return r.h.cluster(key.Namespace).deployment, nil
	}
	return r.h.cluster(key.Namespace).cachedDeployment, nil
}

func (hubReader) Terminating(context.Context, string) (bool, error) { return false, nil }

// PatchMetadata implements reconcile.Hub.
func (h *history) PatchMetadata(_ context.Context, before, after *hivev1.MachinePool) error {
	p := h.pool(types.NamespacedName{Namespace: before.Namespace, Name: before.Name})
	switch {
	case p.live == nil:
		return apierrors.NewNotFound(schema.GroupResource{}, before.Name)
	case before.ResourceVersion != p.live.ResourceVersion:
		return apierrors.NewConflict(schema.GroupResource{}, before.Name, errors.New("the pool has changed"))
	case h.rough && h.chance(15):
		return apierrors.NewServiceUnavailable("the hub is busy")
	}
	p.writes++
	stored := after.DeepCopy()
	if stored.DeletionTimestamp != nil && len(stored.Finalizers) == 0 {
		p.checkRemoval()
	}
	p.store(stored)
	after.ResourceVersion = stored.ResourceVersion
	return nil
}

// PatchStatus implements reconcile.Hub.
func (h *history) PatchStatus(ctx context.Context, before, after *hivev1.MachinePool) error {
	return h.PatchMetadata(ctx, before, after)
}

// Announce implements reconcile.Hub.
func (h *history) Announce(_ *hivev1.MachinePool, event reconcile.Event) { h.count(event.Reason) }
