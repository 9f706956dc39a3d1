package inspect

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/cli/poolfile"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
)

// Pruned returns the pools in scope that the manifests lack, as deleting them would leave them.
func (h *Hub) Pruned(ctx context.Context, scope Scope, manifests []poolfile.Manifest) ([]Subject, error) {
	stored, err := h.Pools(ctx, scope)
	if err != nil && (len(manifests) == 0 || !errors.Is(err, errNoPool)) { // A named pool may be only in the files.
		return nil, err
	}
	kept := map[types.NamespacedName]bool{}
	for _, m := range manifests {
		kept[m.Key] = true
	}
	var pruned []Subject
	for _, each := range stored {
		if !kept[client.ObjectKeyFromObject(each)] {
			pruned = append(pruned, Subject{Applied: poolfile.Applied{Pool: reconcile.AsDeleted(each)}, Pruned: true})
		}
	}
	return pruned, nil
}
