package spoke

import (
	"errors"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

// errGarbled marks a reply that no API server would give, as opposed to one object that cannot be decoded.
var errGarbled = errors.New("its answer is not one of a Kubernetes API server")

const (
	// maxNameBytes is Kubernetes' own limit.
	maxNameBytes = 253
	// largeObjectBytes is far above any usual object.
	largeObjectBytes = 256 << 10
)

// codec decodes what spokes send. JSON is most of a fleet's start: the newer parser reads it in one scan
// and passes over managed fields. It is safe for concurrent use.
type codec struct {
	// statuses is for client-go, which decodes only the replies that are errors.
	statuses    runtime.NegotiatedSerializer
	jsonOptions json.Options
	// buffers holds *bytes.Buffer. A watch borrows one only while an event arrives.
	buffers sync.Pool
	large   sync.Mutex
}

func newCodec() *codec {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)
	skipManagedFields := json.UnmarshalFromFunc(
		func(in *jsontext.Decoder, _ *[]metav1.ManagedFieldsEntry) error { return in.SkipValue() })
	return &codec{
		statuses:    serializer.NewCodecFactory(scheme).WithoutConversion(),
		jsonOptions: json.JoinOptions(json.WithUnmarshalers(skipManagedFields), tolerant.Lenient()),
	}
}

// serializeLarge lets one large object at a time be decoded, since a long list of empty items
// takes fifty times its size for that moment. Usual objects never wait.
func (c *codec) serializeLarge(encoded []byte) (done func()) {
	if len(encoded) < largeObjectBytes {
		return func() {}
	}
	c.large.Lock()
	return c.large.Unlock
}

// decodeObject trims one object in JSON. One that Go's types cannot hold becomes an *undecodable.
func (c *codec) decodeObject(kind model.Kind, encoded []byte) (model.Object, error) {
	object := newAPIObject(kind)
	if err := json.Unmarshal(encoded, object, c.jsonOptions); err != nil {
		return salvage(kind, encoded, err)
	}
	if !isKind(object, kind) {
		return nil, errGarbled
	}
	return trim(object), nil
}

// isKind allows for the items of a built-in kind's list, which name none.
func isKind(object apiObject, kind model.Kind) bool {
	named := object.GetObjectKind().GroupVersionKind().Kind
	return named == "" || named == apiKind(kind)
}

// isIdentified tells whether an object has what an API server gives to all that it stores.
func isIdentified(object model.Object) bool {
	meta := object.Metadata()
	return meta.Name != "" && len(meta.Name) <= maxNameBytes && meta.ResourceVersion != ""
}
