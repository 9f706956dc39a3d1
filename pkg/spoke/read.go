package spoke

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

// Read takes one snapshot of a spoke, without watching it.
func Read(ctx context.Context, target Target) (model.Snapshot, *problem.Problem) {
	c, fault := connect(ctx, target, newCodec())
	if fault != nil {
		return model.Snapshot{}, fault
	}
	defer c.close()
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()

	m, quota := newMirror(), newMemoryQuota(DefaultMaxMemory)
	list := func(ctx context.Context, kind model.Kind) error {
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
		return model.Snapshot{}, c.unreachable(listError(err))
	}
	defer time.AfterFunc(optionalKindsWait, cancel).Stop()
	optional.Wait()
	return m.snapshot(), nil
}
