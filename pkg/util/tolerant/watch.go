package tolerant

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// decoding is a pointer to a registered type that decodes itself.
type decoding[T any] interface {
	object[T]
	UnmarshalJSON([]byte) error
}

// ListWatch feeds an informer with the objects of a registered type. client-go's own scans each object seven times,
// which is most of the wait for the caches of a large hub.
func ListWatch[T any, P decoding[T]](client rest.Interface, path string) cache.ListerWatcher {
	open := func(ctx context.Context, options metav1.ListOptions) (io.ReadCloser, error) {
		return client.Get().AbsPath(path).SetHeader("Accept", runtime.ContentTypeJSON).
			SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Stream(ctx)
	}
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			body, err := open(ctx, options)
			if err != nil {
				return nil, err
			}
			defer body.Close()
			var list List[T]
			return &list, json.UnmarshalRead(body, &list, Lenient())
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.Watch = true
			body, err := open(ctx, options)
			if err != nil {
				return nil, err
			}
			return watch.NewStreamWatcher(events[T, P]{body, jsontext.NewDecoder(body, Lenient())},
				apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet,
					"ClientWatchDecoding")), nil
		},
	}
}

// events implements watch.Decoder.
type events[T any, P decoding[T]] struct {
	body   io.Closer
	stream *jsontext.Decoder
}

func (e events[T, P]) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object jsontext.Value  `json:"object"`
	}
	switch err := json.UnmarshalDecode(e.stream, &event); {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "", nil, io.EOF // The informer goes on from the last whole event.
	case err != nil:
		return "", nil, err
	case event.Type == watch.Error:
		status := &metav1.Status{}
		return event.Type, status, Unmarshal(event.Object, status)
	}
	decoded := P(new(T))
	return event.Type, decoded, decoded.UnmarshalJSON(event.Object)
}

func (e events[T, P]) Close() { _ = e.body.Close() }
