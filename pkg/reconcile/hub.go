package reconcile

import (
	"context"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Hub is where a pass writes about its pool.
type Hub interface {
	// PatchMetadata, which is for finalizers and annotations, and PatchStatus make the change, provided that
	// the pool is still at the version before, and give after its new version.
	PatchMetadata(ctx context.Context, before, after *hivev1.MachinePool) error
	PatchStatus(ctx context.Context, before, after *hivev1.MachinePool) error
	// Announce must not block.
	Announce(*hivev1.MachinePool, Event)
}

// updateFinalizer returns the pool as it then is. The ending is nil unless the write failed.
// It reports a refusal in the status, which Hive's webhook does not cover.
func (r *Runner) updateFinalizer(
	ctx context.Context, m *Memory, pool *hivev1.MachinePool, action finalizerAction,
) (*hivev1.MachinePool, *ending) {
	guarded := hub.HasFinalizer(pool)
	adds := action == addFinalizer && !guarded && pool.DeletionTimestamp == nil
	if !adds && (action != removeFinalizer || !guarded) {
		return pool, nil
	}
	after := *pool
	after.Finalizers = order.Keep(pool.Finalizers, func(name string) bool { return name != hub.Finalizer })
	if adds {
		after.Finalizers = append(after.Finalizers, hub.Finalizer)
	}
	switch err := m.patch(ctx, r.Hub.PatchMetadata, pool, &after); {
	case err == nil:
		return &after, nil
	case isConflict(err), ctx.Err() != nil:
		return pool, &ending{err: err}
	default:
		return pool, &ending{obstacle: writeProblem("finalizer", err), err: err}
	}
}

func writeProblem(part string, err error) *problem.Problem {
	return problem.New(problem.HubWriteFailed, "The pool's %s cannot be changed: %s.",
		part, strings.TrimSuffix(phrase.Steady(err.Error()), ".")).
		Fix("The write is retried with back-off; check the hub's admission webhooks.")
}

// isConflict tells whether a write failed because the pool has changed or gone.
// The hub's watch is about to tell of that.
func isConflict(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }

// annotate keeps the pool's record of its zones, and as Hive does its copy of the cluster's log fields.
func (r *Runner) annotate(
	ctx context.Context, m *Memory, pool *hivev1.MachinePool, cluster *hivev1.ClusterDeployment, zones string,
) error {
	if cluster == nil || pool.DeletionTimestamp != nil {
		return nil
	}
	wanted := metav1.ObjectMeta{Annotations: maps.Clone(pool.Annotations)}
	delete(wanted.Annotations, annotations.LogFields)
	if fields, present := cluster.Annotations[annotations.LogFields]; present {
		metav1.SetMetaDataAnnotation(&wanted, annotations.LogFields, fields)
	}
	if zones != "" {
		metav1.SetMetaDataAnnotation(&wanted, annotations.Zones, zones)
	}
	if maps.Equal(wanted.Annotations, pool.Annotations) {
		return nil
	}
	after := *pool
	after.Annotations = wanted.Annotations
	return m.patch(ctx, r.Hub.PatchMetadata, pool, &after)
}

// writeStatus returns the pool as it then is. It tells of each refusal once, in an event, since no condition can.
func (r *Runner) writeStatus(
	ctx context.Context, m *Memory, pool *hivev1.MachinePool, status hivev1.MachinePoolStatus,
) (*hivev1.MachinePool, error) {
	after := *pool
	after.Status = status
	m.noteStatusWrite(pool, time.Now())
	err := m.patch(ctx, r.Hub.PatchStatus, pool, &after)
	if err == nil {
		r.announceReady(ctx, &after, pool.Status)
		return &after, nil
	}
	if note := writeProblem("status", err).Error(); !isConflict(err) && ctx.Err() == nil && note != m.statusRefusal {
		m.statusRefusal = note
		r.Hub.Announce(pool, Event{Type: corev1.EventTypeWarning, Reason: string(problem.HubWriteFailed), Note: note})
	}
	return pool, err
}

func (m *Memory) patch(
	ctx context.Context, send func(context.Context, *hivev1.MachinePool, *hivev1.MachinePool) error,
	before, after *hivev1.MachinePool,
) error {
	ctx, cancel := context.WithTimeout(ctx, hub.Timeout)
	defer cancel()
	err := send(ctx, before, after)
	if err == nil {
		m.written = after
	}
	return err
}
