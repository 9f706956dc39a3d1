package spoke

import (
	"context"

	"golang.org/x/sync/errgroup"

	"poolkeeper.io/poolkeeper/pkg/pool"
)

// Read takes one snapshot of a spoke, without watching it.
func Read(ctx context.Context, target Target) (pool.Snapshot, *pool.Problem) {
	c, problem := connect(ctx, target, newCodec())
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
			objects, _, err := c.list(ctx, kind)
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
