package inspect

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
)

const (
	// debounce gathers a burst of changes into one showing.
	debounce = 500 * time.Millisecond
	// refresh is how often the status is shown without a change on the hub: ages grow, and only pools are watched.
	refresh = 10 * time.Second
	// reconnect is the wait before a watch that has ended is begun again.
	reconnect = 2 * time.Second
)

// Watch shows the status until the context ends, and may show the same again. It is like watchPools.
func (h *Hub) Watch(
	ctx context.Context, scope Scope, leaseNamespace string, show func(view.Status) error, interrupted func(error),
) error {
	var warnings []view.Problem
	var checked time.Time
	return h.watchPools(ctx, scope, func(pools []*hivev1.MachinePool) error {
		if time.Since(checked) >= refresh/2 {
			warnings, checked = h.leaseWarnings(ctx, leaseNamespace), time.Now()
		}
		status := h.describe(ctx, scope, pools)
		if status.Warnings = warnings; ctx.Err() == nil {
			return show(status)
		}
		return nil
	}, interrupted)
}

// watchPools shows the pools in scope until the context ends, or show fails. It fails if it cannot start,
// and after that outlasts a hub that is away: interrupted says that what was shown last may be out of date.
func (h *Hub) watchPools(
	ctx context.Context, scope Scope, show func([]*hivev1.MachinePool) error, interrupted func(error),
) error {
	for first := true; ; first = false {
		w, err := h.listAndWatch(ctx, scope)
		if err == nil {
			if first && len(w.inScope()) == 0 && scope.Name != "" {
				w.events.Stop()
				return scope.notFound()
			}
			if err := h.follow(ctx, scope, w, show); err != nil {
				return err
			}
		}
		switch {
		case err == nil, ctx.Err() != nil:
		case first, apierrors.IsUnauthorized(err):
			return err
		default:
			interrupted(err)
		}
		if backoff.Sleep(ctx, reconnect) != nil {
			return nil //nolint:nilerr // An interrupt is how a watch ends.
		}
	}
}

// watched is what one watch has seen.
type watched struct {
	events   watch.Interface
	pools    map[types.NamespacedName]*hivev1.MachinePool
	selected selection
}

func (w *watched) inScope() []*hivev1.MachinePool {
	return w.selected.filter(slices.Collect(maps.Values(w.pools)))
}

func (h *Hub) listAndWatch(ctx context.Context, scope Scope) (*watched, error) {
	listed, version, err := h.list(ctx, scope)
	if err != nil {
		return nil, err
	}
	w := &watched{pools: map[types.NamespacedName]*hivev1.MachinePool{}}
	for _, each := range listed {
		w.pools[client.ObjectKeyFromObject(each)] = each
	}
	if w.selected, err = h.selection(ctx, scope); err != nil {
		return nil, err
	}
	options := scope.options()
	options.Raw = &metav1.ListOptions{ResourceVersion: version}
	if w.events, err = h.client.Watch(ctx, &hub.PoolList{}, options); err != nil {
		return nil, fmt.Errorf("watching MachinePools on the hub: %w", err)
	}
	return w, nil
}

// follow returns when the watch or the context ends, or with show's error.
func (h *Hub) follow(ctx context.Context, scope Scope, w *watched, show func([]*hivev1.MachinePool) error) error {
	defer w.events.Stop()
	due, changed := time.After(0), true
	for ticks := time.Tick(refresh); ; {
		select {
		case <-due:
			if err := show(w.inScope()); err != nil {
				return err
			}
			changed = false
			continue
		case <-ticks:
			selected, err := h.selection(ctx, scope)
			if err != nil {
				return nil // The next watch meets it again, and reports it.
			}
			w.selected = selected
		case event := <-w.events.ResultChan():
			each, ok := event.Object.(*hub.Pool)
			if !ok {
				return nil
			}
			if key := client.ObjectKeyFromObject(each); event.Type == watch.Deleted {
				delete(w.pools, key)
			} else {
				w.pools[key] = &each.MachinePool
			}
		case <-ctx.Done():
			return nil
		}
		if !changed {
			due, changed = time.After(debounce), true
		}
	}
}
