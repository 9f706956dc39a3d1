// Package inspect reads a hub, and its spokes, for the commands. It never writes.
package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/account"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const (
	// extraTimeout is how long the status waits for what it can do without: the Lease, and subnets that no label tells.
	extraTimeout = 5 * time.Second
	pageSize     = 500
	// sideBySide bounds how many clusters, or pools on the hub, are read at once.
	sideBySide = 32
)

// Hub is a connection to a hub.
type Hub struct {
	client  client.WithWatch
	raw     rest.Interface
	planner reconcile.Previewer
}

// Connect makes no request yet. The grace is the controller's setting, which the hub does not tell.
func Connect(config *rest.Config, credentials account.Policy, grace time.Duration) (*Hub, error) {
	config = rest.CopyConfig(config)
	config.WarningHandlerWithContext = rest.NoWarnings{}
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), coordinationv1.AddToScheme(scheme),
		hub.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	// The kinds are known, so discovery would only cost time.
	hive := hivev1.GroupVersion()
	mapper := meta.NewDefaultRESTMapper(nil)
	for _, kind := range []schema.GroupVersionKind{
		hive.WithKind("MachinePool"), hive.WithKind("ClusterDeployment"), corev1.SchemeGroupVersion.WithKind("Secret"),
		coordinationv1.SchemeGroupVersion.WithKind("Lease"),
	} {
		mapper.Add(kind, meta.RESTScopeNamespace)
	}
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	mapper.Add(hub.CRDKind(), meta.RESTScopeRoot)
	typed, err := client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: mapper})
	if err != nil {
		return nil, err
	}
	paths, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	secrets := hub.ReadSecrets(typed)
	planner := reconcile.Previewer{Read: spoke.Read, Planner: reconcile.Planner{
		Secrets: secrets, Reader: hub.Reader{Client: typed}, Clouds: reconcile.NewClouds(secrets, credentials, nil),
		RegistrationGrace: grace, ProtectLastWorkers: true,
	}}
	planner.Clouds.AWS.Account = (&lazyAccounts{hub: paths.RESTClient(), policy: credentials, secrets: secrets}).of
	return &Hub{client: typed, raw: paths.RESTClient(), planner: planner}, nil
}

// Pools returns the pools in scope. A name that none of them has is an error.
func (h *Hub) Pools(ctx context.Context, scope Scope) ([]*hivev1.MachinePool, error) {
	pools, _, err := h.list(ctx, scope)
	if err != nil {
		return nil, err
	}
	selected, err := h.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	if pools = selected.filter(pools); len(pools) == 0 && scope.Name != "" {
		return nil, scope.notFound()
	}
	return pools, nil
}

// list ignores the scope's selector. It also returns the resourceVersion from which to watch.
func (h *Hub) list(ctx context.Context, scope Scope) ([]*hivev1.MachinePool, string, error) {
	pools, version, err := listAll[*hub.Pool](ctx, h.client, &hub.PoolList{}, *scope.options())
	if apierrors.IsNotFound(err) {
		return nil, "", errNoCRD()
	} else if err != nil {
		return nil, "", fmt.Errorf("listing MachinePools on the hub: %w", err)
	}
	return order.Map(pools, func(p *hub.Pool) *hivev1.MachinePool { return &p.MachinePool }), version, nil
}

// listAll reads a list page by page, each into a copy of the empty one.
func listAll[T runtime.Object](
	ctx context.Context, from client.Reader, empty client.ObjectList, options client.ListOptions,
) (items []T, version string, err error) {
	for options.Limit = pageSize; ; {
		page := empty.DeepCopyObject().(client.ObjectList)
		ctx, cancel := context.WithTimeout(ctx, hub.Timeout)
		err := cmp.Or(from.List(ctx, page, &options), meta.EachListItem(page, func(item runtime.Object) error {
			items = append(items, item.(T))
			return nil
		}))
		cancel()
		if options.Continue = page.GetContinue(); err != nil || options.Continue == "" {
			return items, page.GetResourceVersion(), err
		}
	}
}

func errNoCRD() error {
	return errors.New(
		"this cluster does not serve MachinePools: choose the hub with --context or --kubeconfig, or install the CRDs")
}
