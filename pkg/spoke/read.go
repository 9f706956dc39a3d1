package spoke

import (
	"context"
	"sync"
	"time"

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

	m, quota := newMirror(), newMemoryQuota(DefaultMaxMemory)
	list := func(ctx context.Context, kind pool.Kind) error {
		found := newListing(kind, quota)
		var version string
		err := c.atPathOf(ctx, kind, func(path string) (err error) {
			version, err = c.list(ctx, path, found)
			return err
		})
		if err == nil || meansNone(kind, err) {
			m[kind].replace(found.objects, version)
			return nil
		}
		_ = quota.use(kind, 0) // Nothing is never too much.
		return err
	}

	var optional sync.WaitGroup
	for _, kind := range optionalKinds() {
		optional.Go(func() {
			if err := list(ctx, kind); err != nil && ctx.Err() != nil {
				m[kind].discard(describe(context.DeadlineExceeded))
			} else if err != nil {
				m[kind].discard(describe(err))
			}
		})
	}
	required, untilFault := errgroup.WithContext(ctx)
	for _, kind := range requiredKinds() {
		required.Go(func() error { return list(untilFault, kind) })
	}
	if err := required.Wait(); err != nil {
		return pool.Snapshot{}, c.unreachable(listError(err))
	}
	defer time.AfterFunc(optionalKindsWait, cancel).Stop()
	optional.Wait()
	return m.snapshot(), nil
}
