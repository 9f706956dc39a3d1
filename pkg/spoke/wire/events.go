package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/watch"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// ErrWatchBroken means that a watch cannot be continued, and the kind has to be listed again.
var ErrWatchBroken = errors.New("the watch is broken")

// Event is one event of a watch, with its object trimmed.
type Event struct {
	What   watch.EventType
	Object model.Object
}

// Reader decodes the list of one kind, and then its watches. client-go's decoder scans each JSON object
// seven times and keeps buffers of the largest size for good, which a fleet cannot afford.
type Reader struct {
	kind   model.Kind
	codec  *Codec
	stream *bufio.Reader
	nodes  nodeDecoder
}

// NewReader returns a reader that has no stream yet.
func (c *Codec) NewReader(kind model.Kind) Reader {
	return Reader{kind: kind, codec: c, stream: bufio.NewReaderSize(nil, 512), nodes: newNodeDecoder(c.labels)}
}

// Reset begins on the body of a new watch.
func (r Reader) Reset(body io.Reader) { r.stream.Reset(body) }

// Await returns once an event begins to arrive, or false if the stream ends. It needs far less stack than Next.
func (r Reader) Await() bool {
	_, err := r.stream.Peek(1)
	return err == nil
}

// Next returns the stream's own error when it ends, and ErrWatchBroken for an error event or one that makes no sense.
// An object that cannot be decoded is no error.
func (r Reader) Next() (Event, error) {
	first, err := r.stream.Peek(1)
	if err != nil {
		return Event{}, err
	}
	read, decode := r.readFrame, r.nodes.decode
	// Read as a frame's length, text would be hundreds of megabytes.
	if first[0] >= '\t' || r.kind != model.KindNode {
		read, decode = r.readLine, r.decodeJSON
	}
	raw := r.codec.borrowBuffer()
	defer r.codec.buffers.Put(raw)
	if err := read(raw); err != nil {
		return Event{}, err
	}
	defer r.codec.serializeLarge(raw.Bytes())()
	event, err := decode(raw.Bytes())
	if err != nil || !event.isValid() {
		return Event{}, ErrWatchBroken
	}
	return event, nil
}

func (e Event) isValid() bool {
	return (e.What == watch.Added || e.What == watch.Modified || e.What == watch.Deleted) && isIdentified(e.Object)
}

func (r Reader) readLine(line *bytes.Buffer) error {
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

func (r Reader) readFrame(frame *bytes.Buffer) error {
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

// eventOf is the wire form of an event.
type eventOf[T any] struct {
	Type   watch.EventType `json:"type"`
	Object T               `json:"object"`
}

func (r Reader) decodeJSON(line []byte) (Event, error) {
	object := newAPIObject(r.kind)
	whole := eventOf[APIObject]{Object: object}
	if json.Unmarshal(line, &whole, r.codec.jsonOptions) == nil && isKind(object, r.kind) {
		return Event{What: whole.Type, Object: Trim(object)}, nil
	}
	// Only the rare event that fails is scanned again, to tell a bad object from a bad stream.
	var parts eventOf[jsontext.Value]
	if err := json.Unmarshal(line, &parts, r.codec.jsonOptions); err != nil {
		return Event{}, err
	}
	trimmed, err := r.codec.decodeObject(r.kind, parts.Object)
	return Event{What: parts.Type, Object: trimmed}, err
}
