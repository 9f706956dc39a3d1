package spoke

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"poolkeeper.io/poolkeeper/pkg/internal/backoff"
	"poolkeeper.io/poolkeeper/pkg/pool"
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
	pageSize     = 250
)

// watch keeps one kind current until the session ends. A fault that lasts ends the session, except that the
// spoke may lack or forbid the autoscaler kinds. client-go's reflector would retry faults in silence while
// the mirror grew old, and takes twice the goroutines, which is much of a spoke's memory.
func (s *session) watch(kind pool.Kind) {
	var lost time.Time
	for failures := 1; ; failures++ {
		began := time.Now()
		listed, err := s.follow(kind)
		if listed {
			lost = time.Now()
		}
		switch stale := !lost.IsZero() && time.Since(lost) > maxStaleness; {
		case isPassing(err) && !stale:
			s.prober.suspect()
		case canDoWithout(kind, err):
			lost = time.Time{}
			s.update(kind, func(c *collection) []event {
				events := c.replace(nil, "")
				c.listed, c.unreadable = false, describe(err)
				return events
			})
		default:
			s.fail(listError(err))
		}
		if time.Since(began) > maxRelistWait {
			failures = 1
		}
		if backoff.Sleep(s.ctx, backoff.Delay(failures, maxRelistWait)) != nil {
			return
		}
	}
}

// isPassing tells whether a new list is likely to get past a fault.
func isPassing(err error) bool {
	return errors.Is(err, errWatchBroken) || statusCode(err) == http.StatusGone || statusCode(err) == http.StatusTooManyRequests
}

// follow lists a kind and watches on from there, until that fails.
func (s *session) follow(kind pool.Kind) (listed bool, err error) {
	events := newEventReader(kind, s.client.codec)
	version, err := s.stream(events, "")
	if version == "" && (err == nil || errors.Is(err, errWatchBroken) || statusCode(err) != 0) {
		// An older server cannot send a list through a watch.
		ctx, cancel := context.WithTimeout(s.ctx, listTimeout)
		var objects []pool.Object
		objects, version, err = s.client.list(ctx, kind)
		cancel()
		if err == nil {
			s.update(kind, func(c *collection) []event { return c.replace(objects, version) })
		}
	}
	listed = version != ""
	for err == nil {
		began := time.Now()
		if version, err = s.stream(events, version); err == nil && time.Since(began) < briefWatch {
			err = errWatchBroken
		}
	}
	return listed, err
}

// stream takes in one watch, and returns the version that it got to. Without a version to start from,
// it asks for the current objects first, and returns none unless they have all come.
func (s *session) stream(events eventReader, version string) (string, error) {
	kind := events.kind
	options, life := metav1.ListOptions{Watch: true, ResourceVersion: version}, watchLife
	if version == "" {
		options.SendInitialEvents, options.ResourceVersionMatch = new(true), metav1.ResourceVersionMatchNotOlderThan
		options.AllowWatchBookmarks, life = true, firstWatchLife
	}
	options.TimeoutSeconds = new(int64(backoff.Jitter(life).Seconds()))
	// A proxy can swallow one stream, end and all, while the spoke answers every probe.
	ctx, cancel := context.WithTimeout(s.ctx, life+answerTimeout)
	defer cancel()
	slow := time.AfterFunc(slowRequest, s.prober.suspect)
	body, err := s.client.collection(kind, options).Stream(ctx)
	slow.Stop()
	if err != nil {
		return version, err
	}
	defer body.Close()
	s.prober.noteAccepted()

	initial := map[string]pool.Object{}
	events.stream.Reset(body)
	for {
		e, err := events.next()
		if err != nil {
			if !errors.Is(err, errWatchBroken) {
				err = nil // However the stream ended, the next request shows whether the spoke is still there.
			}
			return version, err
		}
		s.prober.noteEvent()
		switch name := e.object.Metadata().Name; {
		case version == "" && e.endsList:
			version = e.object.Metadata().ResourceVersion
			s.update(kind, func(c *collection) []event { return c.replace(slices.Collect(maps.Values(initial)), version) })
			initial = nil
		case version == "" && e.what == watch.Deleted:
			delete(initial, name)
		case version == "" && e.what != watch.Bookmark:
			initial[name] = e.object
		case version != "":
			if version = e.object.Metadata().ResourceVersion; e.what != watch.Bookmark {
				s.update(kind, func(c *collection) []event { return c.observe(e.object, e.what == watch.Deleted) })
			}
		}
	}
}

// list returns all objects of a kind as of now, and that version. Pages bound the memory that whole objects take.
func (c *client) list(ctx context.Context, kind pool.Kind) (objects []pool.Object, version string, err error) {
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := c.collection(kind, options).Do(ctx).Get()
		if err != nil {
			return nil, "", err
		}
		err = meta.EachListItem(page, func(item runtime.Object) error {
			object := trim(item)
			if object == nil || object.Kind() != kind {
				return errors.New("the list holds another kind")
			}
			objects = append(objects, object)
			return nil
		})
		position, isList := page.(metav1.ListInterface)
		if err != nil || !isList {
			return nil, "", cmp.Or(err, io.ErrUnexpectedEOF)
		}
		if options.Continue = position.GetContinue(); options.Continue == "" {
			return objects, position.GetResourceVersion(), nil
		}
	}
}

// canDoWithout tells whether a failed list costs only the pools that autoscale.
func canDoWithout(kind pool.Kind, err error) bool {
	code := statusCode(err)
	return (kind == pool.KindAutoscaler || kind == pool.KindClusterAutoscaler) && (code == http.StatusNotFound || code == http.StatusForbidden)
}
