package operator

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"poolkeeper.io/poolkeeper/pkg/settings"
	"poolkeeper.io/poolkeeper/pkg/util/kubeclient"
)

const (
	checkTimeout = 5 * time.Second

	awaitedAPIServer = "api-server"
	awaitedCRD       = "crd"
)

var errNotInstalled = errors.New("not installed")

// cluster is the one that the operator runs against.
type cluster struct {
	config *rest.Config
	// namespace is the pod's own, or that of the kubeconfig's context.
	namespace string
	// inPod is true if there is no kubeconfig, only the pod's service account.
	inPod  bool
	client kubernetes.Interface
}

// newCluster reads the kubeconfig and makes no request.
func newCluster(userAgent, kubeconfig string) (*cluster, error) {
	source := kubeclient.Source{Kubeconfig: kubeconfig}
	config, namespace, err := source.Load(userAgent)
	if err != nil {
		return nil, err
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return &cluster{config: config, namespace: namespace, inPod: len(source.Contexts()) == 0, client: client}, nil
}

// awaited lists what keeps the manager from starting. It fails closed: what cannot be checked is awaited.
func (c *cluster) awaited(
	ctx context.Context, resources []schema.GroupVersionResource, preconditions []Precondition,
) []settings.Awaited {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()

	if err := c.client.Discovery().RESTClient().Get().AbsPath("/api").Do(ctx).Error(); err != nil {
		return []settings.Awaited{
			{What: awaitedAPIServer, Detail: fmt.Sprintf("the API server at %s: %v", c.config.Host, err)},
		}
	}
	var awaited []settings.Awaited
	for _, resource := range resources {
		if err := c.serves(ctx, resource); err != nil {
			awaited = append(awaited, crdAwaited(resource, err))
		}
	}
	for _, precondition := range preconditions {
		obstacle, err := precondition.Check(ctx, c.client)
		if err != nil {
			obstacle = err.Error()
		}
		if obstacle != "" {
			awaited = append(awaited, settings.Awaited{What: precondition.Name, Detail: obstacle})
		}
	}
	return awaited
}

func crdAwaited(resource schema.GroupVersionResource, err error) settings.Awaited {
	return settings.Awaited{What: awaitedCRD, Detail: fmt.Sprintf("CRD %s: %v", resource.GroupResource(), err)}
}

// serves asks discovery, which takes no permission on CRDs. One that is being deleted is served until its last
// object has gone, so a process that starts then still removes their finalizers.
func (c *cluster) serves(ctx context.Context, resource schema.GroupVersionResource) error {
	var served metav1.APIResourceList
	err := c.client.Discovery().RESTClient().Get().AbsPath(path.Join("/apis", resource.Group, resource.Version)).
		Do(ctx).Into(&served)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if !slices.ContainsFunc(served.APIResources,
		func(r metav1.APIResource) bool { return r.Name == resource.Resource }) {
		return fmt.Errorf("version %s is %w", resource.Version, errNotInstalled)
	}
	return nil
}

// broken lists what stops the manager. An outage of the API server is no reason to; losing the right to check is.
func (c *cluster) broken(ctx context.Context, resources []schema.GroupVersionResource,
	preconditions []Precondition,
) []settings.Awaited {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()

	var broken []settings.Awaited
	for _, resource := range resources {
		if err := c.serves(ctx, resource); errors.Is(err, errNotInstalled) {
			broken = append(broken, crdAwaited(resource, err))
		}
	}
	for _, precondition := range preconditions {
		switch obstacle, err := precondition.Check(ctx, c.client); {
		case apierrors.IsForbidden(err):
			broken = append(broken, settings.Awaited{What: precondition.Name, Detail: err.Error()})
		case err != nil:
			logger(ctx).Debug("Could not check a precondition", "precondition", precondition.Name, "err", err)
		case obstacle != "":
			broken = append(broken, settings.Awaited{What: precondition.Name, Detail: obstacle})
		}
	}
	return broken
}
