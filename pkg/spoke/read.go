package spoke

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke/mirror"
	"poolkeeper.io/poolkeeper/pkg/spoke/wire"
)

// Read takes one snapshot of a spoke, without watching it.
func Read(ctx context.Context, target Target) (model.Snapshot, *problem.Problem) {
	c, fault := connect(ctx, target, wire.NewCodec())
	if fault != nil {
		return model.Snapshot{}, fault
	}
	defer c.close()
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()

	m, quota := mirror.New(), newMemoryQuota(DefaultMaxMemory)
	list := func(ctx context.Context, kind model.Kind) error {
		found := newListing(kind, quota)
		var version string
		err := c.atPathOf(ctx, kind, func(path string) (err error) {
			version, err = c.list(ctx, path, c.codec.NewReader(kind), found)
			return err
		})
		if err == nil || meansNone(kind, err) {
			m[kind].Replace(found.objects, version)
			return nil
		}
		_ = quota.use(kind, 0) // Nothing is never too much.
		return err
	}

	var optional sync.WaitGroup
	for _, kind := range mirror.OptionalKinds() {
		optional.Go(func() {
			if err := list(ctx, kind); err != nil && ctx.Err() != nil {
				m[kind].Discard(mirror.NoAnswer)
			} else if err != nil {
				m[kind].Discard(describe(err))
			}
		})
	}
	required, untilFault := errgroup.WithContext(ctx)
	for _, kind := range mirror.RequiredKinds() {
		required.Go(func() error { return list(untilFault, kind) })
	}
	if err := required.Wait(); err != nil {
		return model.Snapshot{}, c.unreachable(listError(err))
	}
	defer time.AfterFunc(slowAnswer, cancel).Stop()
	optional.Wait()
	return m.Snapshot(), nil
}

// Get reads the JSON of one object that is seldom needed, and so not watched, over a connection of its own.
// The error is the API's if the object is missing or forbidden, and else a *problem.Problem.
func Get(ctx context.Context, target Target, path string) ([]byte, error) {
	c, problem := connect(ctx, target, wire.NewCodec())
	if problem != nil {
		return nil, problem
	}
	defer c.close()
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	object, err := fetch(ctx, c.rest.Get().AbsPath(path).MaxRetries(0))
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return nil, c.unreachable(err)
	}
	return object, err
}
