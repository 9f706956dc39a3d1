package inspect

import (
	"context"
	"errors"
	"time"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
)

const (
	// An edit of annotations has no generation, so a success has to last until the controller would have seen one.
	successLasts = 2 * time.Second
	// A pool still reads as failing for a moment after its revert, and a spoke may blink.
	failureLasts = 5 * time.Second
)

// WaitOptions say how to wait. A Timeout of zero looks once.
type WaitOptions struct {
	Timeout      time.Duration
	SkipInactive bool
	Progress     Progress
	Interrupted  func(error)
}

// Wait returns once the pools in scope are all done, or one of them is failing, or the time is up.
func (h *Hub) Wait(ctx context.Context, scope Scope, o WaitOptions) (view.Wait, error) {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	// seen carries nil while the hub is away.
	seen, ended := make(chan *view.Wait), make(chan error, 1)
	send := func(w *view.Wait) {
		select {
		case seen <- w:
		case <-watching.Done():
		}
	}
	go func() {
		ended <- h.watchPools(watching, scope, func(pools []*hivev1.MachinePool) error {
			if len(pools) == 0 {
				return errors.New("there is no MachinePool to wait for: check -n, -A and -l")
			}
			send(new(view.NewWait(pools, o.SkipInactive, time.Now())))
			return nil
		}, func(err error) {
			o.Interrupted(err)
			send(nil)
		})
	}()

	defer o.Progress(0, 0)
	var latest view.Wait
	var timeout, confirmed <-chan time.Time
	for {
		select {
		case err := <-ended:
			return latest, errors.Join(err, ctx.Err())
		case <-timeout:
			return latest, nil
		case <-confirmed:
			return latest, nil
		case next := <-seen:
			if next == nil {
				latest.Result, confirmed = view.WaitTimedOut, nil
				continue
			}
			if timeout == nil {
				timeout = time.After(o.Timeout)
			}
			switch next.Result {
			case latest.Result:
			case view.WaitDone:
				confirmed = time.After(successLasts)
			case view.WaitFailing:
				confirmed = time.After(failureLasts)
			default:
				confirmed = nil
			}
			latest = *next
			o.Progress(latest.Summary.Done, latest.Summary.Pools)
		}
	}
}
