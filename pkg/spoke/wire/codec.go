// Package wire turns what a spoke sends into trimmed objects, and changes into the bodies of requests.
// It makes no call.
package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

// ErrGarbled marks a reply that no API server would give, as opposed to one object that cannot be decoded.
var ErrGarbled = errors.New("its answer is not one of a Kubernetes API server")

const (
	// FieldManager is our name on a spoke.
	FieldManager = "poolkeeper"
	// maxNameBytes is Kubernetes' own limit.
	maxNameBytes = 253
	// largeObjectBytes is far above any usual object.
	largeObjectBytes = 256 << 10
	// pageReadBytes is large because HTTP/2 acknowledges each read, which costs both sides a system call.
	pageReadBytes = 32 << 10
)

// Codec decodes what spokes send. JSON is most of a fleet's start: the newer parser reads it in one scan
// and passes over managed fields. It is safe for concurrent use.
type Codec struct {
	// Statuses is for client-go, which decodes only the replies that are errors.
	Statuses    runtime.NegotiatedSerializer
	jsonOptions json.Options
	// buffers holds *bytes.Buffer. A watch borrows one only while an event arrives.
	buffers sync.Pool
	// pageReaders holds *bufio.Reader.
	pageReaders sync.Pool
	large       sync.Mutex
	labels      labelSets
}

// NewCodec returns a Codec that any number of spokes can share.
func NewCodec() *Codec {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)
	skipManagedFields := json.UnmarshalFromFunc(
		func(in *jsontext.Decoder, _ *[]metav1.ManagedFieldsEntry) error {
			_, err := in.ReadValue() // SkipValue goes token by token, which is slower.
			return err
		})
	return &Codec{
		labels:      newLabelSets(),
		pageReaders: sync.Pool{New: func() any { return bufio.NewReaderSize(nil, pageReadBytes) }},
		Statuses:    serializer.NewCodecFactory(scheme).WithoutConversion(),
		jsonOptions: json.JoinOptions(tolerant.Lenient(),
			json.WithUnmarshalers(json.JoinUnmarshalers(skipManagedFields, json.UnmarshalFromFunc(readTime)))),
	}
}

// readTime does what Time's own method does, which would start another parser for each.
func readTime(in *jsontext.Decoder, into *metav1.Time) error {
	if in.PeekKind() != '"' {
		return errors.ErrUnsupported
	}
	text, err := in.ReadToken()
	if err != nil {
		return err
	}
	parsed, err := time.Parse(time.RFC3339, text.String())
	into.Time = parsed.Local()
	return err
}

func (c *Codec) borrowBuffer() *bytes.Buffer {
	buffer, ok := c.buffers.Get().(*bytes.Buffer)
	if !ok {
		return &bytes.Buffer{}
	}
	buffer.Reset()
	return buffer
}

// serializeLarge lets one large object at a time be decoded, since a long list of empty items
// takes fifty times its size for that moment. Usual objects never wait.
func (c *Codec) serializeLarge(encoded []byte) (done func()) {
	if len(encoded) < largeObjectBytes {
		return func() {}
	}
	c.large.Lock()
	return c.large.Unlock
}

// Unmarshal reads a small reply that is none of the mirrored kinds.
func (c *Codec) Unmarshal(reply []byte, into any) error {
	if json.Unmarshal(reply, into, c.jsonOptions) != nil {
		return ErrGarbled
	}
	return nil
}

// DecodeStored reads the reply to a create or a patch.
func (c *Codec) DecodeStored(change model.Change, body io.Reader) (model.Object, error) {
	reply := c.borrowBuffer()
	defer c.buffers.Put(reply)
	if _, err := reply.ReadFrom(limitObject(body)); err != nil {
		return nil, err
	}
	defer c.serializeLarge(reply.Bytes())()
	stored, err := c.decodeObject(change.After.Kind(), reply.Bytes())
	if err != nil || !isIdentified(stored) || stored.Metadata().Name != change.After.Metadata().Name {
		return nil, ErrGarbled
	}
	return stored, nil
}

// decodeObject trims one object in JSON. One that Go's types cannot hold becomes a *mirror.Undecodable.
func (c *Codec) decodeObject(kind model.Kind, encoded []byte) (model.Object, error) {
	object := newAPIObject(kind)
	if err := json.Unmarshal(encoded, object, c.jsonOptions); err != nil {
		return salvage(kind, encoded, err)
	}
	if !isKind(object, kind) {
		return nil, ErrGarbled
	}
	return Trim(object), nil
}

// isKind allows for the items of a built-in kind's list, which name none.
func isKind(object APIObject, kind model.Kind) bool {
	named := object.GetObjectKind().GroupVersionKind().Kind
	return named == "" || named == apiKind(kind)
}

// isIdentified tells whether an object has what an API server gives to all that it stores.
func isIdentified(object model.Object) bool {
	meta := object.Metadata()
	return meta.Name != "" && len(meta.Name) <= maxNameBytes && meta.ResourceVersion != ""
}
