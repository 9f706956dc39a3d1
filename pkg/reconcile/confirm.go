package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke"
)

// confirmationLife lets deletes that leave together share one read of the hub.
const confirmationLife = 100 * time.Millisecond

// errOvertaken means that the hub has moved on from what a pass was given.
var errOvertaken = errors.New("the hub has changed since the plan was made")

// HubReader reads single objects of the hub. One that does not exist is nil, and no error.
type HubReader interface {
	Pool(context.Context, types.NamespacedName) (*hivev1.MachinePool, error)
	Cluster(context.Context, types.NamespacedName) (*hivev1.ClusterDeployment, error)
	// Terminating tells whether a namespace, or the CRD of pools or of ClusterDeployments, is being deleted.
	Terminating(ctx context.Context, namespace string) (bool, error)
}

// needsConfirmation tells whether a change would do harm if the hub's cache were stale: it deletes Machines,
// follows from the pool's deletion, or takes a set from an owner that the cache lacks.
func needsConfirmation(change model.Change, of *hivev1.MachinePool) bool {
	if of.DeletionTimestamp != nil {
		return true
	}
	switch before := change.Before.(type) {
	case *model.MachineSet:
		return change.Verb == model.Delete || hub.NamesOtherOwner(before, of)
	case *model.Machine:
		return change.Verb == model.Delete
	default:
		return false
	}
}

// confirmingWriter lets a change that needs it leave only just after the hub itself has confirmed the scene.
// A write can outlast its pass, so it shares nothing with it.
type confirmingWriter struct {
	spoke.Writer

	live  HubReader
	scene model.Scene

	reading sync.Mutex
	readAt  time.Time
	// last is never nil. Once it has a refusal, that holds for the rest of the plan.
	last atomic.Pointer[comparison]
}

// Write implements spoke.Writer.
func (w *confirmingWriter) Write(ctx context.Context, change model.Change) error {
	_, err := w.Store(ctx, change)
	return err
}

// Store is Write, and returns what the spoke stored, if its writer tells.
func (w *confirmingWriter) Store(ctx context.Context, change model.Change) (model.Object, error) {
	if err := w.confirm(ctx, change); err != nil {
		return nil, err
	}
	if storing, ok := w.Writer.(spoke.StoringWriter); ok {
		return storing.Store(ctx, change)
	}
	return change.After, w.Writer.Write(ctx, change)
}

func (w *confirmingWriter) confirm(ctx context.Context, changes ...model.Change) error {
	if w.last.Load().overtaken {
		return errOvertaken
	}
	if !slices.ContainsFunc(changes, func(c model.Change) bool { return needsConfirmation(c, w.scene.Pool) }) {
		return nil
	}
	w.reading.Lock()
	defer w.reading.Unlock()
	if w.last.Load().refusal() == nil && time.Since(w.readAt) >= confirmationLife {
		w.last.Store(compareScene(ctx, w.live, w.scene))
		w.readAt = time.Now()
	}
	return w.last.Load().refusal()
}

// applyConfirmed drops a plan that the hub has overtaken, with errOvertaken. It asks before the first write, so that
// none of such a plan is made, and again before a delete that earlier writes have delayed.
// A failed read stops no scaling.
func (p *pass) applyConfirmed(
	ctx context.Context, writer spoke.Writer, scene model.Scene, changes []model.Change,
) (outcome, error) {
	if p.Live == nil {
		return p.apply(ctx, writer, changes), nil
	}
	confirming := &confirmingWriter{Writer: writer, live: p.Live, scene: scene}
	confirming.last.Store(&comparison{})
	var done outcome
	if err := confirming.confirm(ctx, changes...); !errors.Is(err, errOvertaken) {
		done = p.apply(ctx, confirming, changes)
	}
	found := confirming.last.Load()
	p.remember(found)
	if found.overtaken {
		return done, errOvertaken
	}
	return done, nil
}

// precheckConfirmed asks the hub itself where the pool's deletion hangs on the answer: whether the namespace or a CRD
// goes too, and whether a cluster that lets the finalizer go is really missing or going.
func (p *pass) precheckConfirmed(ctx context.Context) (prechecked, error) {
	guarded := p.Live != nil && hasFinalizer(p.pool)
	reads, cancel := context.WithTimeout(ctx, liveTimeout)
	defer cancel()
	// A pool that is being deleted stays with a yes.
	// Any other can outlive the CRD of its cluster, and see it come back.
	m, deleting := p.memory, p.pool.DeletionTimestamp != nil
	if (guarded && deleting && !m.terminating) || (!deleting && m.terminating) {
		if terminating, err := p.Live.Terminating(reads, p.pool.Namespace); err == nil {
			m.terminating = terminating // After a failure, a write to the spoke asks again.
		}
	}
	if m.terminating {
		return precheck(p.pool, hub.AsDeleting(p.cluster)), nil
	}
	checked := precheck(p.pool, p.cluster)
	var found comparison
	if guarded && checked.finalizer == removeFinalizer {
		found.cluster(reads, p.Live, p.pool.ClusterKey(), p.cluster)
	}
	if found.failure != nil {
		return checked, errors.Join(found.failure, p.reportObstacle(ctx, found.failure))
	}
	return checked, found.refusal()
}

// remember keeps what spares the next pass the wait for the cache.
func (p *pass) remember(found *comparison) {
	p.memory.written = cmp.Or(found.newerPool, p.memory.written)
	p.memory.terminating = p.memory.terminating || found.terminating
}
