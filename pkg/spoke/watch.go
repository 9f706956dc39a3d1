package spoke

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"poolkeeper.io/poolkeeper/pkg/internal/backoff"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

const maxRelistWait = time.Minute

// watch keeps one kind current until the session ends. Any fault ends the session,
// except that the spoke may lack or forbid the autoscaler kinds.
func (s *session) watch(kind pool.Kind) {
	// Faults become conditions, so the reflector has nothing to log.
	ctx := logr.NewContext(s.ctx, logr.Discard())
	for failures := 1; ; failures++ {
		began := time.Now()
		err := cache.NewReflectorWithOptions(s.source(kind), nil, sink{s, kind}, cache.ReflectorOptions{Name: string(kind)}).
			ListAndWatchWithContext(ctx)
		switch code := statusCode(err); {
		case err == nil, code == http.StatusGone:
			s.suspect()
		case canDoWithout(kind, err):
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
		if !sleep(ctx, backoff.Delay(failures, maxRelistWait)) {
			return
		}
	}
}

// sleep tells whether the whole time has passed.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return false
	case <-timer.C:
		return true
	}
}

func (s *session) source(kind pool.Kind) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
			// The reflector would accept a list of any age, and gives it no deadline.
			options.ResourceVersion = ""
			ctx, cancel := context.WithTimeout(s.ctx, listTimeout)
			defer cancel()
			return s.client.collection(kind, options).Do(ctx).Get()
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			defer time.AfterFunc(slowRequest, s.suspect).Stop()
			options.Watch = true
			w, err := s.client.collection(kind, options).Watch(ctx)
			if err != nil && statusCode(err) == 0 {
				// The reflector would keep retrying in silence, while the mirror grew old.
				s.fail(err)
				return nil, context.Canceled
			}
			return w, err
		},
	}
}

// sink is where a reflector puts what it learns of one kind.
type sink struct {
	session *session
	kind    pool.Kind
}

// trimmed passes over what the Transformer has already trimmed, and refuses what is of another kind.
func (s sink) trimmed(item any) (pool.Object, error) {
	object, _ := item.(pool.Object)
	if raw, ok := item.(runtime.Object); ok {
		object = trim(raw)
	}
	if object == nil || object.Kind() != s.kind {
		return nil, fmt.Errorf("got a %T among the %ss", item, s.kind)
	}
	return object, nil
}

// Transformer trims a streamed list object by object.
func (s sink) Transformer() cache.TransformFunc {
	return func(item any) (any, error) { return s.trimmed(item) }
}

func (s sink) observe(item any, gone bool) error {
	object, err := s.trimmed(item)
	if err == nil {
		s.session.update(s.kind, func(c *collection) []event { return c.observe(object, gone) })
	}
	return err
}

func (s sink) Add(item any) error    { return s.observe(item, false) }
func (s sink) Update(item any) error { return s.observe(item, false) }
func (s sink) Delete(item any) error { return s.observe(item, true) }
func (sink) Resync() error           { return nil }

func (s sink) Replace(items []any, version string) error {
	objects := make([]pool.Object, len(items))
	for i, item := range items {
		var err error
		if objects[i], err = s.trimmed(item); err != nil {
			return err
		}
	}
	s.session.update(s.kind, func(c *collection) []event { return c.replace(objects, version) })
	return nil
}
