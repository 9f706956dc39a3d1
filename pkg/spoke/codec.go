package spoke

import (
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// codec decodes what spokes send. It is client-go's, but for JSON, which is most of a fleet's start:
// the newer parser reads that in one scan and passes over managed fields. It is safe for concurrent use.
type codec struct {
	runtime.NegotiatedSerializer

	mediaTypes  []runtime.SerializerInfo
	jsonOptions json.Options
	// buffers holds *bytes.Buffer. A watch borrows one only while an event arrives.
	buffers sync.Pool
}

func newCodec() *codec {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, machinev1.Install,
		autoscalingv1.SchemeBuilder.AddToScheme, autoscalingv1beta1.SchemeBuilder.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	scheme.AddKnownTypes(configv1.GroupVersion, &configv1.Infrastructure{})

	skipManagedFields := json.UnmarshalFromFunc(func(in *jsontext.Decoder, _ *[]metav1.ManagedFieldsEntry) error { return in.SkipValue() })
	c := &codec{
		NegotiatedSerializer: serializer.NewCodecFactory(scheme).WithoutConversion(),
		jsonOptions:          json.JoinOptions(json.WithUnmarshalers(skipManagedFields), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)),
	}
	c.mediaTypes = slices.Clone(c.NegotiatedSerializer.SupportedMediaTypes())
	for i, info := range c.mediaTypes {
		if info.MediaType == runtime.ContentTypeJSON {
			c.mediaTypes[i].Serializer = quickJSON{Serializer: info.Serializer, scheme: scheme, options: c.jsonOptions}
		}
	}
	return c
}

// SupportedMediaTypes implements runtime.NegotiatedSerializer.
func (c *codec) SupportedMediaTypes() []runtime.SerializerInfo { return c.mediaTypes }

// quickJSON decodes lists and the answers to writes, and leaves all that is unusual to client-go.
type quickJSON struct {
	runtime.Serializer

	scheme  *runtime.Scheme
	options json.Options
}

// Decode implements runtime.Decoder.
func (q quickJSON) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	var named metav1.TypeMeta
	if into == nil && json.Unmarshal(data, &named, q.options) == nil {
		kind := named.GroupVersionKind()
		if object, err := q.scheme.New(kind); err == nil && json.Unmarshal(data, object, q.options) == nil {
			return object, &kind, nil
		}
	}
	return q.Serializer.Decode(data, defaults, into)
}
