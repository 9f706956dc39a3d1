package fakespoke

import (
	"context"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
)

// current returns every object as if it had just been added, and the version of that state.
func (s *Server) current(st *store) (events []event, version int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, object := range st.objects {
		events = append(events, event{watch.Added, s.version, object})
	}
	return events, s.version
}

// since returns what a watch may deliver after a version, and a channel that closes when there may be more.
func (s *Server) since(st *store, began time.Time, version int64) (events []event, more <-chan struct{}, expired bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if began.Before(s.silenced) {
		return nil, s.changed, false
	}
	for _, e := range st.history {
		if version < e.version && e.version <= s.horizon {
			events = append(events, e)
		}
	}
	return events, s.changed, version < st.forgotten
}

// IsWatched tells whether a watch of the kind is open.
func (s *Server) IsWatched(kind Kind) bool { return s.stores[kind].watches.Load() > 0 }

func (s *Server) serveWatch(e exchange, st *store) error {
	var options metav1.ListOptions
	if err := metav1.Convert_url_Values_To_v1_ListOptions(new(e.http.URL.Query()), &options, nil); err != nil {
		return err
	}
	var first []event
	version, err := strconv.ParseInt(options.ResourceVersion, 10, 64)
	if err != nil {
		first, version = s.current(st)
	}
	ctx, cancel := context.WithTimeout(e.http.Context(),
		time.Duration(ptr.Deref(options.TimeoutSeconds, 3600))*time.Second)
	defer cancel()
	st.watches.Add(1)
	defer st.watches.Add(-1)
	s.follow(ctx, newStream(e, st), first, version)
	return nil
}

// follow sends the pending events and then those after a version, until the watch ends.
func (s *Server) follow(ctx context.Context, out stream, pending []event, version int64) {
	for s.suffer(ctx, out.Request) == nil {
		events, more, expired := s.since(out.store, out.At, version)
		if expired {
			// The watch ends whether or not this arrives.
			_ = out.write(watch.Error,
				encode(statusOf(apierrors.NewResourceExpired("too old resource version")), out.mediaType))
			return
		}
		for _, e := range append(pending, events...) {
			if version = e.version; out.write(e.kind, out.store.convert(e.object, out.mediaType)) != nil {
				return
			}
		}
		if pending = nil; http.NewResponseController(out.reply).Flush() != nil {
			return
		}
		select {
		case <-more:
		case <-ctx.Done():
			return
		}
	}
}

// stream is the answer to a watch.
type stream struct {
	exchange

	store     *store
	mediaType string
	encoder   streaming.Encoder
}

func newStream(e exchange, st *store) stream {
	mediaType := st.mediaTypeFor(e.http)
	e.reply.Header().Set("Content-Type", mediaType+";stream=watch")
	frames := serializerFor(mediaType).StreamSerializer
	return stream{e, st, mediaType, streaming.NewEncoder(frames.NewFrameWriter(e.reply), frames.Serializer)}
}

func (s stream) write(kind watch.EventType, object []byte) error {
	return s.encoder.Encode(
		&metav1.WatchEvent{Type: string(kind), Object: runtime.RawExtension{Raw: s.server.rewrite(s.Request, object)}})
}
