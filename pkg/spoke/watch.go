package spoke

import (
	"context"
	"errors"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke/mirror"
	"poolkeeper.io/poolkeeper/pkg/spoke/wire"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const (
	// watchLife is about how long the server is asked to keep one watch open.
	watchLife = 20 * time.Minute
	// briefWatch is too short a life for a watch to be opened again without a wait.
	briefWatch = time.Second
)

// watch keeps one kind current until the session ends. A fault that lasts ends the session, or makes an
// optional kind unreadable. client-go's reflector would retry faults in silence while the mirror grew old,
// and takes twice the goroutines, which is much of a spoke's memory.
func (s *session) watch(kind model.Kind) {
	var lost time.Time
	for failures := 1; ; {
		began := time.Now()
		var listed bool
		err := s.client.atPathOf(s.ctx, kind, func(path string) (err error) {
			listed, err = s.listAndWatch(kind, path)
			return err
		})
		if listed {
			lost = time.Now()
		}
		if time.Since(began) > maxRetryWait {
			failures = 1
		}
		longestWait := maxRetryWait
		// Without a list so far, the session's first wait bounds a required kind's attempts.
		switch mayRetry := time.Since(lost) <= answerTimeout || (lost.IsZero() && !mirror.IsOptional(kind)); {
		case s.ctx.Err() != nil:
			return
		case errors.Is(err, errRelist):
			continue
		case isTransient(err) && mayRetry:
			longestWait = answerTimeout
			s.prober.suspect()
		case meansNone(kind, err):
			_ = s.replace(newListing(kind, s.quota), "") // Nothing is never too much.
			if kind == model.KindClusterAPISet {
				time.AfterFunc(absenceLife, func() { s.forgetWatch(kind) })
				return
			}
		case mirror.IsOptional(kind):
			lost = time.Time{}
			_ = s.update(kind, func(c *mirror.Collection) []mirror.Event { return c.Discard(describe(err)) })
		default:
			s.fail(listError(err))
		}
		if backoff.Sleep(s.ctx, backoff.Delay(failures, longestWait)) != nil {
			return
		}
		failures++
	}
}

// isTransient tells whether a new list is likely to get past a fault.
func isTransient(err error) bool {
	return errors.Is(err, wire.ErrWatchBroken) || statusCode(err) == http.StatusGone ||
		statusCode(err) == http.StatusTooManyRequests
}

// listAndWatch lists a kind and watches on from there, until that fails or a new list is asked for.
func (s *session) listAndWatch(kind model.Kind, path string) (listed bool, err error) {
	ctx, stop := context.WithCancelCause(s.ctx)
	defer stop(nil)
	s.beginList(kind, stop)
	timeout := listTimeout
	if mirror.IsOptional(kind) {
		timeout = answerTimeout
	}
	overdue := time.AfterFunc(timeout, func() { stop(context.DeadlineExceeded) })
	defer overdue.Stop()

	w := &watcher{session: s, kind: kind, path: path, events: s.client.codec.NewEventReader(kind), overdue: overdue}
	err = w.stream(ctx)
	if code := statusCode(err); w.version == "" &&
		(err == nil || errors.Is(err, wire.ErrWatchBroken) || (code != 0 && code != http.StatusNotFound)) {
		err = w.list(ctx) // An older server cannot send a list through a watch.
	}
	for err == nil {
		began := time.Now()
		if err = w.stream(ctx); err == nil && time.Since(began) < briefWatch {
			err = wire.ErrWatchBroken
		}
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return w.version != "", err
}

// watcher follows one kind from one list on.
type watcher struct {
	session *session
	kind    model.Kind
	path    string
	events  wire.EventReader
	// version is how far it has come. It is empty, and overdue is running, until the list is whole.
	version string
	overdue *time.Timer
}

func (w *watcher) list(ctx context.Context) error {
	found := newListing(w.kind, w.session.quota)
	version, err := w.session.client.list(ctx, w.path, found)
	if err != nil {
		return err
	}
	return w.endList(found, version)
}

func (w *watcher) endList(found *listing, version string) error {
	w.overdue.Stop()
	w.version = version
	return w.session.replace(found, version)
}

// stream takes in one watch.
// Without a version to start from, it asks for the current objects, and ends after them.
func (w *watcher) stream(ctx context.Context) error {
	s, kind := w.session, w.kind
	options := metav1.ListOptions{
		Watch: true, ResourceVersion: w.version, TimeoutSeconds: new(int64(backoff.Jitter(watchLife).Seconds())),
	}
	if w.version == "" {
		options.SendInitialEvents, options.ResourceVersionMatch = new(true), metav1.ResourceVersionMatchNotOlderThan
		options.AllowWatchBookmarks = true
	}
	// A proxy can swallow one stream, end and all, while the spoke answers every probe.
	ctx, cancel := context.WithTimeout(ctx, watchLife+answerTimeout)
	defer cancel()
	slow := time.AfterFunc(slowAnswer, s.prober.suspect)
	body, err := s.client.collection(w.path, options).Stream(ctx)
	slow.Stop()
	if err != nil {
		return err
	}
	defer body.Close()
	s.prober.noteAccepted()

	initial := newListing(kind, s.quota)
	w.events.Reset(body)
	for err == nil {
		var e wire.Event
		if e, err = w.events.Next(); err != nil {
			if errors.Is(err, wire.ErrWatchBroken) || wire.IsTooLarge(err) {
				return err
			}
			return nil // However the stream ended, the next request shows whether the spoke is still there.
		}
		s.prober.noteEvent()
		switch {
		case w.version != "":
			err = w.observe(e)
		case e.EndsList:
			// This stream has large buffers, and its bookmarks would be two fifths of all that wakes an idle fleet.
			return w.endList(initial, e.Object.Metadata().ResourceVersion)
		case e.What == watch.Deleted:
			initial.remove(e.Object)
		case e.What != watch.Bookmark:
			err = initial.add(e.Object)
		}
	}
	return err
}

func (w *watcher) observe(e wire.Event) error {
	version := e.Object.Metadata().ResourceVersion
	if order.OlderVersion(version, w.version) {
		w.session.relist()
		return wire.ErrWatchBroken
	}
	w.version = version
	if e.What == watch.Bookmark {
		return nil
	}
	return w.session.update(w.kind,
		func(c *mirror.Collection) []mirror.Event { return c.Observe(e.Object, e.What == watch.Deleted) })
}
