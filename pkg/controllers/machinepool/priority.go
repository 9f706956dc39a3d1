package machinepool

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/model"
)

const (
	// editedPriority is above the queue's default, which every other wake has.
	editedPriority = 1
	// editedFor covers the passes that one edit takes: to connect, to ask the cloud, and to write.
	editedFor = 30 * time.Second
)

// isEdited tells the pools that a person is waiting for. They go first, which counts most while a large fleet starts.
func (r *reconciler) isEdited(key types.NamespacedName) bool {
	return time.Now().Before(r.pools.get(key).editedUntil)
}

func (r *reconciler) priorityOf(key types.NamespacedName) *int {
	if r.isEdited(key) {
		return new(editedPriority)
	}
	return new(0)
}

// wake has a pool planned again.
func (r *reconciler) wake(key types.NamespacedName) {
	r.noteWoken(key)
	r.requeue(key)
}

func (r *reconciler) noteWoken(key types.NamespacedName) {
	r.pools.update(key, func(s *poolState) { s.woken = true })
}

func (r *reconciler) requeue(key types.NamespacedName) {
	r.queue.AddWithOpts(priorityqueue.AddOpts{Priority: r.priorityOf(key)}, reconcile.Request{NamespacedName: key})
}

// newQueue is the controller's own kind of queue. Making it here lets passes wake pools in it.
func (r *reconciler) newQueue(
	name string, limiter workqueue.TypedRateLimiter[reconcile.Request],
) workqueue.TypedRateLimitingInterface[reconcile.Request] {
	r.queue = priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) { o.RateLimiter = limiter })
	return r.queue
}

// onChange wakes the pools that a change to an object concerns.
func (r *reconciler) onChange(poolsOf handler.MapFunc) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		requests := poolsOf(ctx, object)
		for _, request := range requests {
			r.noteWoken(request.NamespacedName)
		}
		return requests
	})
}

// onEdit moves the pools that an edit to an object concerns to the front of the queue.
func (r *reconciler) onEdit(poolsOf handler.MapFunc) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	edited := func(ctx context.Context, object client.Object) {
		for _, request := range poolsOf(ctx, object) {
			r.pools.update(request.NamespacedName, func(s *poolState) { s.editedUntil = time.Now().Add(editedFor) })
			r.wake(request.NamespacedName)
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, _ queue) {
			if !e.IsInInitialList || isAheadOfItsStatus(e.Object) {
				edited(ctx, e.Object)
			}
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, _ queue) {
			if e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() ||
				!maps.Equal(e.ObjectOld.GetAnnotations(), e.ObjectNew.GetAnnotations()) {
				edited(ctx, e.ObjectNew)
			}
		},
	}
}

func itself(_ context.Context, object client.Object) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: client.ObjectKeyFromObject(object)}}
}

// isAheadOfItsStatus tells a pool that was edited while no controller ran.
func isAheadOfItsStatus(object client.Object) bool {
	p, isPool := object.(*hub.Pool)
	return isPool && !slices.Contains([]int64{0, p.Generation}, model.ReportedIn(p.Status).Generation)
}
