package spoke

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke/mirror"
	"poolkeeper.io/poolkeeper/pkg/spoke/wire"
	"poolkeeper.io/poolkeeper/pkg/util/fence"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// writeTimeout outlasts an admission webhook that hangs. A spoke that is gone is found sooner, by a probe.
const writeTimeout = 30 * time.Second

// The outcomes of a write that are no fault of the pool's. Any other error is a *problem.Problem.
var (
	// ErrStale means that the object changed after the snapshot. A newer snapshot is on its way.
	ErrStale = errors.New("the object has changed")
	// ErrDisconnected means that the connection ended. The pool is woken when that has been looked into.
	ErrDisconnected = errors.New("the connection has ended")
)

// writer is one pool's way to write through one session.
type writer struct {
	link    *link
	session *session
	pool    types.NamespacedName
	// seen holds the sets of Cluster API that the pool's snapshot showed.
	seen []model.ClusterAPISet
}

func (w writer) Reserve() (unlock func(), ok bool) { return w.link.writes.tryLock(w.pool) }

func (w writer) Write(ctx context.Context, change model.Change) (model.Object, error) {
	var stored model.Object
	err := w.checkClusterAPI(ctx, change)
	if err == nil {
		stored, err = w.session.write(ctx, change)
	}
	result := "ok"
	if errors.Is(err, ErrStale) {
		result = "conflict"
	} else if err != nil {
		result = "error"
	}
	w.link.fleet.writes.WithLabelValues(string(change.Object().Kind()), string(change.Verb), result).Inc()
	if errors.Is(err, ErrDisconnected) && w.session.ctx.Err() == nil {
		// The session goes on, so its end wakes nobody.
		time.AfterFunc(time.Second, func() { w.link.fleet.wake(w.pool) })
	}
	return stored, err
}

func (s *session) write(ctx context.Context, change model.Change) (model.Object, error) {
	if s.ctx.Err() != nil {
		return nil, ErrDisconnected
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	defer time.AfterFunc(slowAnswer, s.prober.suspect).Stop()

	kind := change.Object().Kind()
	s.mu.Lock()
	watched := s.mirror[kind].Watched
	s.mu.Unlock()
	stored, err := s.client.write(ctx, change)
	if err != nil && (change.Verb != model.Delete || statusCode(err) != http.StatusNotFound) {
		return nil, s.explain(ctx, change, err)
	}

	// The watch meets the same limit.
	_ = s.update(kind, func(c *mirror.Collection) []mirror.Event { return c.Record(change, stored) })
	switch {
	case change.Verb == model.Delete:
		s.expectEvent(change, answerTimeout)
	case change.Verb == model.Create && order.OlderVersion(stored.Metadata().ResourceVersion, watched):
		s.relist() // The versions have gone back.
	}
	if bad, is := stored.(*mirror.Undecodable); is {
		return nil, writeFailed(change, "the cluster stored what cannot be decoded: "+bad.Facts.Why)
	}
	return stored, nil
}

// explain turns a write's error into one of a Writer's, and acts on what it says of the session.
func (s *session) explain(ctx context.Context, change model.Change, err error) error {
	switch code, kind := statusCode(err), change.Object().Kind(); {
	case errors.Is(err, fence.ErrNotLeader):
		return errors.Join(ErrDisconnected, fence.ErrNotLeader)
	case apierrors.IsAlreadyExists(err) && kind == model.KindMachineSet:
		s.expectEvent(change, slowAnswer)
		return problem.New(problem.NameConflict, "Cannot create %s: a set of that name already exists.",
			change.Subject()).
			Fix("It is paired or reported as soon as the watch shows it.")
	case code == http.StatusConflict, code == http.StatusNotFound && change.Verb != model.Create:
		s.expectEvent(change, slowAnswer)
		return ErrStale
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return writeFailed(change, "the API server does not answer in time")
	case ctx.Err() != nil:
		return ErrDisconnected
	case wire.IsTooLarge(err) && !mirror.IsOptional(kind):
		s.fail(err)
		return ErrDisconnected
	case wire.IsTooLarge(err), errors.Is(err, wire.ErrGarbled),
		apierrors.IsUnexpectedServerError(err) && code != http.StatusUnauthorized:
		return writeFailed(change, describe(err))
	case code == 0, code == http.StatusUnauthorized:
		// A proxy may cut just this request, which must not cost the other pools their session.
		if err := s.client.probe(s.ctx); err != nil {
			s.fail(err)
		}
		return ErrDisconnected
	default:
		return writeFailed(change, strings.TrimSuffix(phrase.Steady(err.Error()), "."))
	}
}

func writeFailed(change model.Change, why string) *problem.Problem {
	return problem.New(model.SyncFailure(change.Object().Kind()), "Cannot %s %s: %s.",
		strings.ToLower(string(change.Verb)), change.Subject(), why).
		Fix("The write is retried with back-off; remove what refuses it on the cluster.")
}

// expectEvent is for an object that is known to be other than the change was planned for.
// If the watch does not say so in time, it has gone silent.
func (s *session) expectEvent(change model.Change, within time.Duration) {
	kind, name, planned := change.Object().Kind(), change.Object().Metadata().Name, versionOf(change.Before)
	time.AfterFunc(within, func() {
		s.mu.Lock()
		current := versionOf(s.mirror[kind].Objects[name])
		s.mu.Unlock()
		if current == planned {
			s.relist()
		}
	})
}

// versionOf is empty for nil.
func versionOf(object model.Object) string {
	if object == nil {
		return ""
	}
	return object.Metadata().ResourceVersion
}
