package inspect

import (
	"context"
	"errors"
	"fmt"
	"path"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/cli/poolfile"
	"poolkeeper.io/poolkeeper/pkg/hub"
)

// AsApplied returns the pools as applying the manifests would leave them. Its error joins the faults of them all.
func (h *Hub) AsApplied(ctx context.Context, manifests []poolfile.Manifest) ([]Subject, error) {
	if len(manifests) == 0 {
		return nil, nil
	}
	schema, err := h.schema(ctx)
	if err != nil {
		return nil, err
	}
	subjects, faults := make([]Subject, len(manifests)), make([]error, len(manifests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(sideBySide)
	var found atomic.Int64
	// Only the reads go side by side: merging a large pool takes many times its size.
	var merging sync.Mutex
	for i, m := range manifests {
		if found.Load() >= poolfile.MaxFaults {
			break
		}
		faults[i] = schema.Check(m)
		if faults[i] != nil {
			found.Add(countFaults(faults[i]))
			continue
		}
		group.Go(func() error {
			stored, err := h.get(ctx, path.Join("/apis", hivev1.Group, hivev1.Version, "namespaces", m.Key.Namespace,
				"machinepools", m.Key.Name))
			if err != nil {
				return fmt.Errorf("reading MachinePool %s on the hub: %w", m.Key, err)
			}
			merging.Lock()
			defer merging.Unlock()
			if found.Load() < poolfile.MaxFaults {
				subjects[i].Source = m.Origin.File
				subjects[i].Applied, faults[i] = schema.Apply(m, stored)
				found.Add(countFaults(faults[i]))
			}
			return nil
		})
	}
	err = group.Wait()
	return subjects, errors.Join(err, errors.Join(faults...))
}

func countFaults(err error) int64 {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return int64(len(joined.Unwrap()))
	} else if err != nil {
		return 1
	}
	return 0
}

func (h *Hub) schema(ctx context.Context) (*poolfile.Schema, error) {
	document, err := h.get(ctx, poolfile.SchemaPath)
	if err != nil {
		return nil, fmt.Errorf("reading the hub's schema at %s: %w", poolfile.SchemaPath, err)
	}
	if document == nil {
		return nil, errNoCRD()
	}
	schema, err := poolfile.ParseSchema(document)
	if err != nil {
		return nil, fmt.Errorf("the hub's schema at %s: %w", poolfile.SchemaPath, err)
	}
	return schema, nil
}

// get returns JSON with all its fields, or nil if there is nothing at the path.
func (h *Hub) get(ctx context.Context, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, hub.Timeout)
	defer cancel()
	result := h.raw.Get().AbsPath(path).SetHeader("Accept", "application/json").Do(ctx)
	if err := result.Error(); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return result.Raw()
}
