package spoke

import (
	"context"
	"errors"
	"io"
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

	w := &watcher{session: s, kind: kind, path: path, reader: s.client.codec.NewReader(kind)}
	err = w.list(ctx)
	overdue.Stop()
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
	reader  wire.Reader
	// version is how far it has come. It is empty until the list is whole.
	version string
}

// list is a request of its own. Not every spoke can send one through a watch, which would then keep its buffers.
func (w *watcher) list(ctx context.Context) (err error) {
	found := newListing(w.kind, w.session.quota)
	if w.version, err = w.session.client.list(ctx, w.path, w.reader, found); err != nil {
		return err
	}
	return w.session.replace(found, w.version)
}

// stream takes in one watch. It asks for no bookmarks, which would be two fifths of all that wakes an idle fleet.
func (w *watcher) stream(ctx context.Context) error {
	// A proxy can swallow one stream, end and all, while the spoke answers every probe.
	ctx, cancel := context.WithTimeout(ctx, watchLife+answerTimeout)
	defer cancel()
	body, err := w.open(ctx)
	if err != nil {
		return err
	}
	defer body.Close()

	w.reader.Reset(body)
	for err == nil {
		var e wire.Event
		if e, err = w.reader.Next(); err != nil {
			if errors.Is(err, wire.ErrWatchBroken) || wire.IsTooLarge(err) {
				return err
			}
			return nil // However the stream ended, the next request shows whether the spoke is still there.
		}
		w.session.prober.noteEvent()
		err = w.observe(e)
	}
	return err
}

func (w *watcher) open(ctx context.Context) (io.ReadCloser, error) {
	s := w.session
	defer time.AfterFunc(slowAnswer, s.prober.suspect).Stop()
	body, err := s.client.collection(w.path, metav1.ListOptions{
		Watch: true, ResourceVersion: w.version, TimeoutSeconds: new(int64(backoff.Jitter(watchLife).Seconds())),
	}).Stream(ctx)
	if err == nil {
		s.prober.noteAccepted()
	}
	return body, err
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
