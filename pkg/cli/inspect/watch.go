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

// Watcher is told what a watch sees.
type Watcher struct {
	// Show may get the same status again. Its error ends the watch.
	Show func(view.Status) error
	// Interrupted says that what was shown last may be out of date, until the next Show.
	Interrupted func(error)
}

// Watch shows the status until the context ends.
// It fails if it cannot start, and after that outlasts a hub that is away.
func (h *Hub) Watch(ctx context.Context, scope Scope, leaseNamespace string, watcher Watcher) error {
	for first := true; ; first = false {
		w, err := h.listAndWatch(ctx, scope)
		if err == nil {
			if first && len(w.inScope()) == 0 && scope.Name != "" {
				w.events.Stop()
				return scope.notFound()
			}
			if err := h.follow(ctx, scope, leaseNamespace, w, watcher.Show); err != nil {
				return err
			}
		}
		switch {
		case err == nil, ctx.Err() != nil:
		case first, apierrors.IsUnauthorized(err):
			return err
		default:
			watcher.Interrupted(err)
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
func (h *Hub) follow(
	ctx context.Context, scope Scope, leaseNamespace string, w *watched, show func(view.Status) error,
) error {
	defer w.events.Stop()
	warnings := h.leaseWarnings(ctx, leaseNamespace)
	due, changed := time.After(0), true
	for ticks := time.Tick(refresh); ; {
		select {
		case <-due:
			status := h.describe(ctx, scope, w.inScope())
			status.Warnings = warnings
			if ctx.Err() != nil {
				return nil
			}
			if err := show(status); err != nil {
				return err
			}
			changed = false
			continue
		case <-ticks:
			selected, err := h.selection(ctx, scope)
			if err != nil {
				return nil // The next watch meets it again, and reports it.
			}
			w.selected, warnings = selected, h.leaseWarnings(ctx, leaseNamespace)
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
