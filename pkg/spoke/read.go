package spoke

import (
	"context"
	"net/http"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"poolkeeper.io/poolkeeper/pkg/pool"
)

// Read takes one snapshot of a spoke, without watching it.
func Read(ctx context.Context, target Target) (pool.Snapshot, *pool.Problem) {
	c, problem := connect(ctx, target, newCodecs())
	if problem != nil {
		return pool.Snapshot{}, problem
	}
	defer c.close()
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()

	m := newMirror()
	lists, ctx := errgroup.WithContext(ctx)
	for kind, into := range m {
		lists.Go(func() error {
			objects, err := c.list(ctx, kind)
			switch {
			case err == nil:
				into.replace(objects, "")
			case canDoWithout(kind, err):
				into.unreadable = describe(err)
			default:
				return listError(err)
			}
			return nil
		})
	}
	if err := lists.Wait(); err != nil {
		return pool.Snapshot{}, c.unreachable(err)
	}
	return m.snapshot(), nil
}

func (c *client) list(ctx context.Context, kind pool.Kind) ([]pool.Object, error) {
	list, err := c.collection(kind, metav1.ListOptions{}).Do(ctx).Get()
	if err != nil {
		return nil, err
	}
	var objects []pool.Object
	err = meta.EachListItem(list, func(item runtime.Object) error {
		object, err := sink{kind: kind}.trimmed(item)
		objects = append(objects, object)
		return err
	})
	return objects, err
}

// canDoWithout tells whether a failed list costs only the pools that autoscale.
func canDoWithout(kind pool.Kind, err error) bool {
	code := statusCode(err)
	return (kind == pool.KindAutoscaler || kind == pool.KindClusterAutoscaler) && (code == http.StatusNotFound || code == http.StatusForbidden)
}
