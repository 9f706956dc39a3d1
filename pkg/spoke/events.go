package spoke

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"sync"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	kjson "sigs.k8s.io/json"

	"poolkeeper.io/poolkeeper/pkg/pool"
)

// errWatchBroken means that a watch cannot be continued, and the kind has to be listed again.
var errWatchBroken = errors.New("the watch is broken")

// maxEventBytes is well above what etcd stores.
const maxEventBytes = 8 << 20

// watchEvent is one event of a watch, with its object trimmed.
type watchEvent struct {
	what   watch.EventType
	object pool.Object
	// endsList marks the bookmark after the objects that a watch starts with.
	endsList bool
}

// eventReader decodes a watch of a known kind. client-go's decoder scans each JSON object seven times
// and keeps buffers of the largest size for good, which a fleet cannot afford.
type eventReader struct {
	stream *bufio.Reader
	kind   pool.Kind
	// buffers holds *bytes.Buffer for the whole fleet. A watch borrows one only while an event arrives.
	buffers *sync.Pool
}

func newEventReader(body io.Reader, kind pool.Kind, buffers *sync.Pool) eventReader {
	return eventReader{stream: bufio.NewReaderSize(body, 1<<10), kind: kind, buffers: buffers}
}

// next returns the stream's own error when it ends, and errWatchBroken for an error event or one that makes no sense.
func (r eventReader) next() (watchEvent, error) {
	first, err := r.stream.Peek(1)
	if err != nil {
		return watchEvent{}, err
	}
	read, decode := r.readFrame, decodeNode
	if first[0] == '{' || r.kind != pool.KindNode {
		read, decode = r.readLine, r.decodeJSON
	}
	raw, ok := r.buffers.Get().(*bytes.Buffer)
	if !ok {
		raw = &bytes.Buffer{}
	}
	defer r.buffers.Put(raw)
	raw.Reset()
	if err := read(raw); err != nil {
		return watchEvent{}, err
	}
	what, object, err := decode(raw.Bytes())
	if err != nil || what == watch.Error || object.GetResourceVersion() == "" {
		return watchEvent{}, errWatchBroken
	}
	endsList := what == watch.Bookmark && object.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true"
	return watchEvent{what: what, object: trim(object), endsList: endsList}, nil
}

func (r eventReader) readLine(line *bytes.Buffer) error {
	for line.Len() < maxEventBytes {
		part, err := r.stream.ReadSlice('\n')
		if line.Write(part); !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
	return errWatchBroken
}

func (r eventReader) readFrame(frame *bytes.Buffer) error {
	var size uint32
	if err := binary.Read(r.stream, binary.BigEndian, &size); err != nil {
		return err
	}
	if size > maxEventBytes {
		return errWatchBroken
	}
	_, err := io.CopyN(frame, r.stream, int64(size))
	return err
}

type apiObject interface {
	metav1.Object
	runtime.Object
}

func (r eventReader) decodeJSON(line []byte) (watch.EventType, apiObject, error) {
	switch r.kind {
	case pool.KindMachineSet:
		return decodeInto(line, &machinev1.MachineSet{})
	case pool.KindMachine:
		return decodeInto(line, &machinev1.Machine{})
	case pool.KindAutoscaler:
		return decodeInto(line, &autoscalingv1beta1.MachineAutoscaler{})
	case pool.KindClusterAutoscaler:
		return decodeInto(line, &autoscalingv1.ClusterAutoscaler{})
	default:
		return decodeInto(line, &corev1.Node{})
	}
}

func decodeInto[T apiObject](line []byte, object T) (watch.EventType, apiObject, error) {
	event := struct {
		Type   watch.EventType `json:"type"`
		Object T               `json:"object"`
	}{Object: object}
	err := kjson.UnmarshalCaseSensitivePreserveInts(line, &event)
	return event.Type, object, err
}

// Field numbers in Kubernetes' protobuf messages.
const (
	eventType, eventObject                     = 1, 2 // WatchEvent
	extensionRaw                               = 1    // RawExtension
	envelopeRaw                                = 2    // runtime.Unknown
	nodeMetadata, nodeSpec, nodeStatus         = 1, 2, 3
	metadataAnnotations, metadataManagedFields = 12, 17
	statusConditions                           = 4
)

// decodeNode skips a Node's images, annotations and managed fields, which are most of every heartbeat.
// Unmarshalling a message field by field merges them, and copies all that it keeps.
func decodeNode(frame []byte) (watch.EventType, apiObject, error) {
	what := watch.EventType(valueOf(frame, eventType))
	envelope := bytes.TrimPrefix(valueOf(valueOf(frame, eventObject), extensionRaw), []byte("k8s\x00"))
	raw, node := valueOf(envelope, envelopeRaw), &corev1.Node{}
	err := node.Spec.Unmarshal(valueOf(raw, nodeSpec))
	for f := range fieldsOf(valueOf(raw, nodeMetadata)) {
		if f.number != metadataManagedFields && (f.number != metadataAnnotations || what == watch.Bookmark) {
			err = errors.Join(err, node.ObjectMeta.Unmarshal(f.whole))
		}
	}
	for f := range fieldsOf(valueOf(raw, nodeStatus)) {
		if f.number == statusConditions {
			err = errors.Join(err, node.Status.Unmarshal(f.whole))
		}
	}
	return what, node, err
}

// field is one field of a protobuf message, with its tag.
type field struct {
	number protowire.Number
	whole  []byte
}

// fieldsOf stops at the first field that is malformed.
func fieldsOf(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for len(message) > 0 {
			number, _, size := protowire.ConsumeField(message)
			if size < 0 || !yield(field{number: number, whole: message[:size]}) {
				return
			}
			message = message[size:]
		}
	}
}

// valueOf returns a string or a nested message, or nil.
func valueOf(message []byte, number protowire.Number) []byte {
	for f := range fieldsOf(message) {
		if f.number == number {
			_, _, tagSize := protowire.ConsumeTag(f.whole)
			value, _ := protowire.ConsumeBytes(f.whole[tagSize:])
			return value
		}
	}
	return nil
}
