package spoke

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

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

// eventReader decodes the watches of one kind, one after another. client-go's decoder scans each JSON object
// seven times and keeps buffers of the largest size for good, which a fleet cannot afford.
type eventReader struct {
	kind   pool.Kind
	codec  *codec
	stream *bufio.Reader
	nodes  nodeDecoder
}

func newEventReader(kind pool.Kind, codec *codec) eventReader {
	return eventReader{kind: kind, codec: codec, stream: bufio.NewReaderSize(nil, 1<<10), nodes: newNodeDecoder()}
}

// next returns the stream's own error when it ends, and errWatchBroken for an error event or one that makes no sense.
func (r eventReader) next() (watchEvent, error) {
	first, err := r.stream.Peek(1)
	if err != nil {
		return watchEvent{}, err
	}
	read, decode := r.readFrame, r.nodes.decode
	if first[0] == '{' || r.kind != pool.KindNode {
		read, decode = r.readLine, r.decodeJSON
	}
	raw, ok := r.codec.buffers.Get().(*bytes.Buffer)
	if !ok {
		raw = &bytes.Buffer{}
	}
	defer r.codec.buffers.Put(raw)
	raw.Reset()
	if err := read(raw); err != nil {
		return watchEvent{}, err
	}
	event, err := decode(raw.Bytes())
	if err != nil || event.what == watch.Error || event.object.Metadata().ResourceVersion == "" {
		return watchEvent{}, errWatchBroken
	}
	return event, nil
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

func newWatchEvent(what watch.EventType, object apiObject) watchEvent {
	endsList := what == watch.Bookmark && object.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true"
	return watchEvent{what: what, object: trim(object), endsList: endsList}
}

func (r eventReader) decodeJSON(line []byte) (watchEvent, error) {
	switch options := r.codec.jsonOptions; r.kind {
	case pool.KindMachineSet:
		return decodeInto(line, options, &machinev1.MachineSet{})
	case pool.KindMachine:
		return decodeInto(line, options, &machinev1.Machine{})
	case pool.KindAutoscaler:
		return decodeInto(line, options, &autoscalingv1beta1.MachineAutoscaler{})
	case pool.KindClusterAutoscaler:
		return decodeInto(line, options, &autoscalingv1.ClusterAutoscaler{})
	default:
		return decodeInto(line, options, &corev1.Node{})
	}
}

func decodeInto[T apiObject](line []byte, options json.Options, object T) (watchEvent, error) {
	event := struct {
		Type   watch.EventType `json:"type"`
		Object T               `json:"object"`
	}{Object: object}
	err := json.Unmarshal(line, &event, options)
	return newWatchEvent(event.Type, object), err
}
