package apply

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke"
)

// confirmationLife lets deletes that leave together share one read of the hub.
const confirmationLife = 100 * time.Millisecond

// NeedsConfirmation tells whether a change would do harm if the hub's cache were stale: it deletes Machines,
// follows from the pool's deletion, or takes a set from an owner that the cache lacks.
func NeedsConfirmation(change model.Change, of *hivev1.MachinePool) bool {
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
type confirmingWriter struct {
	spoke.Writer

	live  hub.Source
	scene model.Scene

	reading sync.Mutex
	readAt  time.Time
	// last is never nil. Once it has a refusal, that holds for the rest of the plan.
	last atomic.Pointer[hub.Comparison]
}

func newConfirmingWriter(request Request) *confirmingWriter {
	w := &confirmingWriter{Writer: request.Writer, live: request.Live, scene: request.Scene}
	w.last.Store(&hub.Comparison{})
	return w
}

func (w *confirmingWriter) Write(ctx context.Context, change model.Change) (model.Object, error) {
	if err := w.confirm(ctx, change); err != nil {
		return nil, err
	}
	return w.Writer.Write(ctx, change)
}

func (w *confirmingWriter) confirm(ctx context.Context, changes ...model.Change) error {
	if w.last.Load().Overtaken {
		return hub.ErrOvertaken
	}
	if !slices.ContainsFunc(changes, func(c model.Change) bool { return NeedsConfirmation(c, w.scene.Pool) }) {
		return nil
	}
	w.reading.Lock()
	defer w.reading.Unlock()
	if w.last.Load().Refusal() == nil && time.Since(w.readAt) >= confirmationLife {
		w.last.Store(new(hub.CompareScene(ctx, w.live, w.scene)))
		w.readAt = time.Now()
	}
	return w.last.Load().Refusal()
}
