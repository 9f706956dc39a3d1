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

// watcher keeps one kind current until the session ends. client-go's reflector would retry faults in silence
// while the mirror grew old, and takes twice the goroutines, which is much of a spoke's memory.
type watcher struct {
	session *session
	kind    model.Kind

	// failures counts those in a row, and lost is when the kind was last current.
	failures int
	lost     time.Time

	// The rest is of one attempt: a list, and the watches from there on. ctx ends if a new list is asked for.
	ctx    context.Context
	stop   context.CancelCauseFunc
	began  time.Time
	path   string
	reader wire.Reader
	// version is how far it has come. It is empty until the list is whole.
	version string
}

// run spends nearly all its time in stream. Both are kept small, since that decides the size of the goroutine's stack.
func (w *watcher) run() {
	for {
		err := w.list()
		for err == nil {
			err = w.stream()
		}
		if !w.endAttempt(err) {
			return
		}
	}
}

// list is a request of its own. Not every spoke can send one through a watch, which would then keep its buffers.
func (w *watcher) list() error {
	s, timeout := w.session, listTimeout
	if mirror.IsOptional(w.kind) {
		timeout = answerTimeout
	}
	ctx, stop := context.WithCancelCause(s.ctx)
	w.ctx, w.stop, w.began, w.version = ctx, stop, time.Now(), ""
	s.beginList(w.kind, stop)
	return s.client.atPathOf(ctx, w.kind, func(path string) (err error) {
		defer time.AfterFunc(timeout, func() { stop(context.DeadlineExceeded) }).Stop()
		found := newListing(w.kind, s.quota)
		w.path, w.reader = path, s.client.codec.NewReader(w.kind)
		if w.version, err = s.client.list(ctx, path, w.reader, found); err != nil {
			return err
		}
		return s.replace(found, w.version)
	})
}

// stream takes in one watch. It returns nil if the next may go on from where that ended.
func (w *watcher) stream() error {
	began := time.Now()
	end, err := w.open()
	if err != nil {
		return err
	}
	defer end()
	for err == nil && w.reader.Await() {
		err = w.next()
	}
	switch {
	case wire.IsTooLarge(err):
		return err
	case errors.Is(err, wire.ErrWatchBroken), time.Since(began) < briefWatch:
		return wire.ErrWatchBroken
	default:
		return nil // However the stream ended, the next request shows whether the spoke is still there.
	}
}

// open asks for no bookmarks, which would be two fifths of all that wakes an idle fleet.
func (w *watcher) open() (end func(), _ error) {
	s := w.session
	// A proxy can swallow one stream, end and all, while the spoke answers every probe.
	ctx, cancel := context.WithTimeout(w.ctx, watchLife+answerTimeout)
	defer time.AfterFunc(slowAnswer, s.prober.suspect).Stop()
	body, err := s.client.collection(w.path, metav1.ListOptions{
		Watch: true, ResourceVersion: w.version, TimeoutSeconds: new(int64(backoff.Jitter(watchLife).Seconds())),
	}).Stream(ctx)
	if err != nil {
		cancel()
		if meansNone(w.kind, err) { // Only a list can tell, as the kind may have another path by now.
			err = wire.ErrWatchBroken
		}
		return nil, err
	}
	s.prober.noteAccepted()
	w.reader.Reset(body)
	return func() {
		_ = body.Close() // Nothing more is wanted of it.
		cancel()
	}, nil
}

// next takes in the event that has begun to arrive.
func (w *watcher) next() error {
	e, err := w.reader.Next()
	if err != nil {
		return err
	}
	w.session.prober.noteEvent()
	version := e.Object.Metadata().ResourceVersion
	if order.OlderVersion(version, w.version) {
		w.session.relist()
		return wire.ErrWatchBroken
	}
	w.version = version
	return w.session.update(w.kind,
		func(c *mirror.Collection) []mirror.Event { return c.Observe(e.Object, e.What == watch.Deleted) })
}

// endAttempt waits until it is time for a new list, and is false if there is to be none.
// A fault that lasts ends the session, or makes an optional kind unreadable.
func (w *watcher) endAttempt(err error) (again bool) {
	s, kind := w.session, w.kind
	if w.ctx.Err() != nil {
		err = context.Cause(w.ctx)
	}
	w.stop(nil)
	w.reader = wire.Reader{} // It holds Nodes.
	if w.version != "" {
		w.lost = time.Now()
	}
	if time.Since(w.began) > maxRetryWait {
		w.failures = 0
	}
	longestWait := maxRetryWait
	// Without a list so far, the session's first wait bounds a required kind's attempts.
	switch mayRetry := time.Since(w.lost) <= answerTimeout || (w.lost.IsZero() && !mirror.IsOptional(kind)); {
	case s.ctx.Err() != nil:
		return false
	case errors.Is(err, errRelist):
		return true
	case isTransient(err) && mayRetry:
		longestWait = answerTimeout
		s.prober.suspect()
	case meansNone(kind, err):
		_ = s.replace(newListing(kind, s.quota), "") // Nothing is never too much.
		if kind == model.KindClusterAPISet {
			time.AfterFunc(absenceLife, func() { s.forgetWatch(kind) })
			return false
		}
	case mirror.IsOptional(kind):
		w.lost = time.Time{}
		_ = s.update(kind, func(c *mirror.Collection) []mirror.Event { return c.Discard(describe(err)) })
	default:
		s.fail(listError(err))
	}
	w.failures++
	return backoff.Sleep(s.ctx, backoff.Delay(w.failures, longestWait)) == nil
}

// isTransient tells whether a new list is likely to get past a fault.
func isTransient(err error) bool {
	return errors.Is(err, wire.ErrWatchBroken) || statusCode(err) == http.StatusGone ||
		statusCode(err) == http.StatusTooManyRequests
}
