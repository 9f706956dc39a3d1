package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

const (
	// ReadFailed is the reason when something on the hub cannot be read.
	ReadFailed problem.Reason = "HubReadFailed"

	crdResource = "customresourcedefinitions.apiextensions.k8s.io"
	poolCRD     = "machinepools." + hivev1.Group
	clusterCRD  = "clusterdeployments." + hivev1.Group

	// Timeout bounds one request to the hub.
	Timeout = 30 * time.Second
)

// CRDKind is that of a CustomResourceDefinition. Only its metadata is read.
func CRDKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}
}

// Source gives single objects, from a cache or from the hub. One that does not exist is nil, and no error.
type Source interface {
	Pool(context.Context, types.NamespacedName) (*hivev1.MachinePool, error)
	Cluster(context.Context, types.NamespacedName) (*hivev1.ClusterDeployment, error)
	Terminating(ctx context.Context, namespace string) (bool, error)
}

// Reader is the real Source.
type Reader struct {
	// Client has a scheme with this package's types.
	Client client.Reader
}

// Pool reads a MachinePool.
func (r Reader) Pool(ctx context.Context, key types.NamespacedName) (*hivev1.MachinePool, error) {
	if !isValid(key) {
		return nil, nil
	}
	var stored Pool
	if found, err := r.get(ctx, "MachinePool", poolCRD, key, &stored); !found {
		return nil, err
	}
	return &stored.MachinePool, nil
}

// Cluster reads a ClusterDeployment.
func (r Reader) Cluster(ctx context.Context, key types.NamespacedName) (*hivev1.ClusterDeployment, error) {
	if !isValid(key) {
		return nil, nil
	}
	var stored Cluster
	if found, err := r.get(ctx, "ClusterDeployment", clusterCRD, key, &stored); !found {
		return nil, err
	}
	return &stored.ClusterDeployment, nil
}

// Terminating tells whether a namespace's pools go with something larger: the namespace itself, or the CRD of pools
// or of ClusterDeployments. Nobody who deletes those means the workers. One yes outweighs a read that failed.
func (r Reader) Terminating(ctx context.Context, name string) (bool, error) {
	var namespace corev1.Namespace
	_, failure := r.get(ctx, "namespace", "namespaces", types.NamespacedName{Name: name}, &namespace)
	if namespace.DeletionTimestamp != nil {
		return true, nil
	}
	for _, name := range []string{poolCRD, clusterCRD} {
		var crd metav1.PartialObjectMetadata
		crd.SetGroupVersionKind(CRDKind())
		found, err := r.get(ctx, "CRD", crdResource, types.NamespacedName{Name: name}, &crd)
		if err == nil && (!found || crd.DeletionTimestamp != nil) {
			return true, nil
		}
		failure = cmp.Or(failure, err)
	}
	return false, failure
}

func (r Reader) get(ctx context.Context, kind, resource string, key types.NamespacedName,
	into client.Object,
) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	err := r.Client.Get(ctx, key, into)
	if client.IgnoreNotFound(err) != nil {
		object := kind + " " + strings.TrimPrefix(key.String(), "/")
		return false, readError{object: object, resource: resource, cause: err}
	}
	return err == nil, nil
}

// Send makes one request to the hub, and returns the answer as JSON.
func Send(ctx context.Context, request *rest.Request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	result := request.SetHeader("Accept", "application/json").Do(ctx)
	body, _ := result.Raw() // Error has the same error, with the server's own message.
	return body, result.Error()
}

// readError knows which permission its read takes.
type readError struct {
	object, resource string
	cause            error
}

func (e readError) Error() string { return fmt.Sprintf("%s cannot be read: %v", e.object, e.cause) }

func (e readError) Unwrap() error { return e.cause }

// AsDeleting returns the cluster as a terminating namespace or CRD is about to leave it. The cluster may be nil.
func AsDeleting(cluster *hivev1.ClusterDeployment) *hivev1.ClusterDeployment {
	if cluster == nil || cluster.DeletionTimestamp != nil {
		return cluster
	}
	deleting := *cluster
	deleting.DeletionTimestamp = new(metav1.Now())
	return &deleting
}

// ReadProblem describes a Reader's error.
func ReadProblem(err error) *problem.Problem {
	remedy := "Check the hub, and your access to it."
	if read, ok := errors.AsType[readError](err); ok && apierrors.IsForbidden(err) {
		remedy = "Grant the permission to get " + read.resource + "."
	}
	return problem.New(ReadFailed, "On the hub, %s.", strings.TrimSuffix(phrase.Steady(err.Error()), ".")).
		Fix("Nothing is deleted until the read succeeds. " + remedy)
}
