package fakespoke

import (
	"cmp"
	"net/http"
	"reflect"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
)

// Kind is a kind of object that the server holds.
type Kind string

// The kinds.
const (
	MachineSet        Kind = "MachineSet"
	Machine           Kind = "Machine"
	Node              Kind = "Node"
	MachineAutoscaler Kind = "MachineAutoscaler"
	ClusterAutoscaler Kind = "ClusterAutoscaler"
	NodeReadinessRule Kind = readiness.Kind
	ClusterAPISet     Kind = "ClusterAPIMachineSet"
)

// Object is a pointer to the API type of one of the kinds. Any other makes the server's methods panic.
type Object interface {
	metav1.Object
	runtime.Object
}

func kindOf(object Object) Kind { return Kind(reflect.TypeOf(object).Elem().Name()) }

// resource says where and how a kind is served.
type resource struct {
	schema.GroupVersionKind
	namespace string
}

func resources(options Options) map[Kind]resource {
	const namespace = "openshift-machine-api"
	return map[Kind]resource{
		MachineSet:        {machinev1.GroupVersion.WithKind(string(MachineSet)), namespace},
		Machine:           {machinev1.GroupVersion.WithKind(string(Machine)), namespace},
		Node:              {corev1.SchemeGroupVersion.WithKind(string(Node)), ""},
		MachineAutoscaler: {autoscalingv1beta1.SchemeGroupVersion.WithKind(string(MachineAutoscaler)), namespace},
		ClusterAutoscaler: {autoscalingv1.SchemeGroupVersion.WithKind(string(ClusterAutoscaler)), ""},
		NodeReadinessRule: {
			schema.GroupVersionKind{Group: readiness.Group, Version: readiness.Version, Kind: readiness.Kind}, "",
		},
		ClusterAPISet: {clusterAPIKind(cmp.Or(options.ClusterAPIVersion, "v1beta2")), "openshift-cluster-api"},
	}
}

func (r resource) isBuiltIn() bool { return r.Group == "" }

func (r resource) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: strings.ToLower(r.Kind) + "s"}
}

func (r resource) path() string {
	path := "/apis/" + r.GroupVersion().String()
	if r.isBuiltIn() {
		path = "/api/" + r.Version
	}
	if r.namespace != "" {
		path += "/namespaces/" + r.namespace
	}
	return path + "/" + r.groupResource().Resource
}

// storedAs is protobuf for a built-in kind. Custom resources come only as JSON.
func (r resource) storedAs() string {
	if r.isBuiltIn() {
		return runtime.ContentTypeProtobuf
	}
	return runtime.ContentTypeJSON
}

func (r resource) mediaTypeFor(request *http.Request) string {
	if strings.HasPrefix(request.Header.Get("Accept"), runtime.ContentTypeProtobuf) {
		return r.storedAs()
	}
	return runtime.ContentTypeJSON
}

var scheme, codecs = func() (*runtime.Scheme, serializer.CodecFactory) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, machinev1.Install, readiness.AddToScheme, addClusterAPI,
		autoscalingv1.SchemeBuilder.AddToScheme, autoscalingv1beta1.SchemeBuilder.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme, serializer.NewCodecFactory(scheme)
}()

func serializerFor(mediaType string) runtime.SerializerInfo {
	info, _ := runtime.SerializerInfoForMediaType(codecs.SupportedMediaTypes(), mediaType)
	return info
}

func encode(object runtime.Object, mediaType string) []byte {
	return must(runtime.Encode(serializerFor(mediaType).Serializer, object))
}

func (r resource) newObject() Object {
	object := must(scheme.New(r.GroupVersionKind)).(Object)
	object.GetObjectKind().SetGroupVersionKind(r.GroupVersionKind)
	return object
}

func (r resource) decode(data []byte) (Object, error) {
	object := r.newObject()
	return object, runtime.DecodeInto(codecs.UniversalDeserializer(), data, object)
}

// convert returns a stored object in the media type, which mostly it has already.
func (r resource) convert(stored []byte, mediaType string) []byte {
	if mediaType == r.storedAs() {
		return stored
	}
	return encode(must(r.decode(stored)), mediaType)
}

// must is for what fails only through a slip in a test or in this package.
func must[T any](value T, err error) T {
	utilruntime.Must(err)
	return value
}
