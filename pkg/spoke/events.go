package spoke

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// errWatchBroken means that a watch cannot be continued, and the kind has to be listed again.
var errWatchBroken = errors.New("the watch is broken")

// watchEvent is one event of a watch, with its object trimmed.
type watchEvent struct {
	what   watch.EventType
	object model.Object
	// endsList marks the bookmark after the objects that a watch starts with.
	endsList bool
}

// eventReader decodes the watches of one kind, one after another. client-go's decoder scans each JSON object
// seven times and keeps buffers of the largest size for good, which a fleet cannot afford.
type eventReader struct {
	kind   model.Kind
	codec  *codec
	stream *bufio.Reader
	nodes  nodeDecoder
}

func newEventReader(kind model.Kind, codec *codec) eventReader {
	return eventReader{kind: kind, codec: codec, stream: bufio.NewReaderSize(nil, 1<<10), nodes: newNodeDecoder()}
}

// next returns the stream's own error when it ends, and errWatchBroken for an error event or one that makes no sense.
// An object that cannot be decoded is no error.
func (r eventReader) next() (watchEvent, error) {
	first, err := r.stream.Peek(1)
	if err != nil {
		return watchEvent{}, err
	}
	read, decode := r.readFrame, r.nodes.decode
	// Read as a frame's length, text would be hundreds of megabytes.
	if first[0] >= '\t' || r.kind != model.KindNode {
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
	defer r.codec.serializeLarge(raw.Bytes())()
	event, err := decode(raw.Bytes())
	if err != nil || !event.isValid() {
		return watchEvent{}, errWatchBroken
	}
	return event, nil
}

func (e watchEvent) isValid() bool {
	switch e.what {
	case watch.Added, watch.Modified, watch.Deleted:
		return isIdentified(e.object)
	case watch.Bookmark:
		return e.object.Metadata().ResourceVersion != ""
	default:
		return false
	}
}

func (r eventReader) readLine(line *bytes.Buffer) error {
	for {
		part, err := r.stream.ReadSlice('\n')
		line.Write(part)
		if line.Len() > maxEventBytes {
			return errObjectTooLarge
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func (r eventReader) readFrame(frame *bytes.Buffer) error {
	var size uint32
	if err := binary.Read(r.stream, binary.BigEndian, &size); err != nil {
		return err
	}
	if size > maxEventBytes {
		return errObjectTooLarge
	}
	_, err := io.CopyN(frame, r.stream, int64(size))
	return err
}

func newWatchEvent(what watch.EventType, object apiObject) watchEvent {
	endsList := what == watch.Bookmark && object.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true"
	return watchEvent{what: what, object: trim(object), endsList: endsList}
}

// eventOf is the wire form of an event.
type eventOf[T any] struct {
	Type   watch.EventType `json:"type"`
	Object T               `json:"object"`
}

func (r eventReader) decodeJSON(line []byte) (watchEvent, error) {
	object := newAPIObject(r.kind)
	whole := eventOf[apiObject]{Object: object}
	if json.Unmarshal(line, &whole, r.codec.jsonOptions) == nil && isKind(object, r.kind) {
		return newWatchEvent(whole.Type, object), nil
	}
	// Only the rare event that fails is scanned again, to tell a bad object from a bad stream.
	var parts eventOf[jsontext.Value]
	if err := json.Unmarshal(line, &parts, r.codec.jsonOptions); err != nil {
		return watchEvent{}, err
	}
	trimmed, err := r.codec.decodeObject(r.kind, parts.Object)
	return watchEvent{what: parts.Type, object: trimmed}, err
}
