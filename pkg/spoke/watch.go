package spoke

import (
	"context"
	"errors"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const (
	maxRelistWait = time.Minute
	// watchLife is about how long the server is asked to keep one watch open.
	watchLife = 20 * time.Minute
	// A watch that starts with a list needs bookmarks. They would be two fifths of all that wakes
	// an idle fleet, so that watch is short and the later ones do without.
	firstWatchLife = 2 * time.Minute
	// briefWatch is too short a life for a watch to be opened again without a wait.
	briefWatch = time.Second
	// maxStaleness is how long passes may go on with a kind whose watch has broken and cannot be begun again.
	maxStaleness = 10 * time.Second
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
		if time.Since(began) > maxRelistWait {
			failures = 1
		}
		longestWait := maxRelistWait
		// Without a list so far, the session's first wait bounds a required kind's attempts.
		switch mayRetry := time.Since(lost) <= maxStaleness || (lost.IsZero() && !isOptional(kind)); {
		case s.ctx.Err() != nil:
			return
		case errors.Is(err, errRelist):
			continue
		case isTransient(err) && mayRetry:
			longestWait = maxStaleness
			s.prober.suspect()
		case meansNone(kind, err):
			_ = s.replace(newListing(kind, s.quota), "") // Nothing is never too much.
			if kind == model.KindClusterAPISet {
				time.AfterFunc(absenceLife, func() { s.forgetWatch(kind) })
				return
			}
		case isOptional(kind):
			lost = time.Time{}
			_ = s.update(kind, func(c *collection) []event { return c.discard(describe(err)) })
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
	return errors.Is(err, errWatchBroken) || statusCode(err) == http.StatusGone ||
		statusCode(err) == http.StatusTooManyRequests
}

// listAndWatch lists a kind and watches on from there, until that fails or a new list is asked for.
func (s *session) listAndWatch(kind model.Kind, path string) (listed bool, err error) {
	ctx, stop := context.WithCancelCause(s.ctx)
	defer stop(nil)
	s.beginList(kind, stop)
	timeout := listTimeout
	if isOptional(kind) {
		timeout = answerTimeout
	}
	overdue := time.AfterFunc(timeout, func() { stop(context.DeadlineExceeded) })
	defer overdue.Stop()

	w := &watcher{session: s, path: path, events: newEventReader(kind, s.client.codec), overdue: overdue}
	err = w.stream(ctx)
	if code := statusCode(err); w.version == "" &&
		(err == nil || errors.Is(err, errWatchBroken) || (code != 0 && code != http.StatusNotFound)) {
		err = w.list(ctx) // An older server cannot send a list through a watch.
	}
	for err == nil {
		began := time.Now()
		if err = w.stream(ctx); err == nil && time.Since(began) < briefWatch {
			err = errWatchBroken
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
	path    string
	events  eventReader
	// version is how far it has come. It is empty, and overdue is running, until the list is whole.
	version string
	overdue *time.Timer
}

func (w *watcher) list(ctx context.Context) error {
	found := newListing(w.events.kind, w.session.quota)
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

// stream takes in one watch. Without a version to start from, it asks for the current objects first.
func (w *watcher) stream(ctx context.Context) error {
	s, kind := w.session, w.events.kind
	options, life := metav1.ListOptions{Watch: true, ResourceVersion: w.version}, watchLife
	if w.version == "" {
		options.SendInitialEvents, options.ResourceVersionMatch = new(true), metav1.ResourceVersionMatchNotOlderThan
		options.AllowWatchBookmarks, life = true, firstWatchLife
	}
	options.TimeoutSeconds = new(int64(backoff.Jitter(life).Seconds()))
	// A proxy can swallow one stream, end and all, while the spoke answers every probe.
	ctx, cancel := context.WithTimeout(ctx, life+answerTimeout)
	defer cancel()
	slow := time.AfterFunc(slowRequest, s.prober.suspect)
	body, err := s.client.collection(w.path, options).Stream(ctx)
	slow.Stop()
	if err != nil {
		return err
	}
	defer body.Close()
	s.prober.noteAccepted()

	initial := newListing(kind, s.quota)
	w.events.stream.Reset(body)
	for err == nil {
		var e watchEvent
		if e, err = w.events.next(); err != nil {
			if errors.Is(err, errWatchBroken) || isTooLarge(err) {
				return err
			}
			return nil // However the stream ended, the next request shows whether the spoke is still there.
		}
		s.prober.noteEvent()
		switch {
		case w.version != "":
			err = w.observe(e)
		case e.endsList:
			err, initial = w.endList(initial, e.object.Metadata().ResourceVersion), nil
		case e.what == watch.Deleted:
			initial.remove(e.object)
		case e.what != watch.Bookmark:
			err = initial.add(e.object)
		}
	}
	return err
}

func (w *watcher) observe(e watchEvent) error {
	version := e.object.Metadata().ResourceVersion
	if order.OlderVersion(version, w.version) {
		w.session.relist()
		return errWatchBroken
	}
	w.version = version
	if e.what == watch.Bookmark {
		return nil
	}
	return w.session.update(w.events.kind,
		func(c *collection) []event { return c.observe(e.object, e.what == watch.Deleted) })
}
