package inspect

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/cli/poolfile"
	"poolkeeper.io/poolkeeper/pkg/hub"
)

// worthAList is the number of objects from which one list costs the hub less than a request for each.
const worthAList = 100

// listing holds objects as JSON, with all their fields.
type listing map[types.NamespacedName]json.RawMessage

// objects reads one of Hive's resources, and lists no namespace twice.
type objects struct {
	client   rest.Interface
	resource string
	listed   map[string]listing
}

func (h *Hub) objects(resource string) objects {
	return objects{client: h.raw, resource: resource, listed: map[string]listing{}}
}

func (o objects) path(namespace string) string {
	if namespace == "" {
		return path.Join("/apis", hivev1.Group, hivev1.Version, o.resource)
	}
	return path.Join("/apis", hivev1.Group, hivev1.Version, "namespaces", namespace, o.resource)
}

// list takes an empty namespace for all.
func (o objects) list(ctx context.Context, namespace string) (listing, error) {
	if found, done := o.listed[namespace]; done {
		return found, nil
	}
	found := listing{}
	for next := ""; ; {
		page, err := get(ctx,
			o.client.Get().AbsPath(o.path(namespace)).Param("limit", strconv.Itoa(pageSize)).Param("continue", next))
		if err != nil {
			return nil, fmt.Errorf("listing %s on the hub: %w", o.resource, err)
		}
		for _, item := range gjson.GetBytes(page, "items").ForEach {
			metadata := item.Get("metadata")
			key := types.NamespacedName{Namespace: metadata.Get("namespace").Str, Name: metadata.Get("name").Str}
			found[key] = json.RawMessage(item.Raw)
		}
		if next = gjson.GetBytes(page, "metadata.continue").Str; next == "" {
			o.listed[namespace] = found
			return found, nil
		}
	}
}

// behind returns what the hub has under the names of manifests. It takes no more than the permission to get them.
func (o objects) behind(ctx context.Context, manifests []poolfile.Manifest) (listing, error) {
	if len(manifests) >= worthAList {
		namespace := manifests[0].Key.Namespace
		if slices.ContainsFunc(manifests, func(m poolfile.Manifest) bool { return m.Key.Namespace != namespace }) {
			namespace = ""
		}
		if found, err := o.list(ctx, namespace); !apierrors.IsForbidden(err) {
			return found, err
		}
	}
	stored := make([]json.RawMessage, len(manifests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(sideBySide)
	for i, m := range manifests {
		group.Go(func() (err error) {
			if stored[i], err = get(ctx, o.client.Get().AbsPath(o.path(m.Key.Namespace), m.Key.Name)); err != nil {
				return fmt.Errorf("reading %s %s on the hub: %w", m.Kind, m.Key, err)
			}
			return nil
		})
	}
	err, found := group.Wait(), listing{}
	for i, m := range manifests {
		found[m.Key] = stored[i]
	}
	return found, err
}

// get returns JSON, or nil if there is nothing at the request's path.
func get(ctx context.Context, request *rest.Request) ([]byte, error) {
	body, err := hub.Send(ctx, request)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return body, nil
}
