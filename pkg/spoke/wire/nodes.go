package wire

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// protobufPrefix starts an object or a list in protobuf.
const protobufPrefix = "k8s\x00"

// Field numbers in Kubernetes' protobuf messages.
const (
	eventType, eventObject             = 1, 2 // WatchEvent
	extensionRaw                       = 1    // RawExtension
	envelopeType, envelopeRaw          = 1, 2 // runtime.Unknown
	typeKind                           = 2    // runtime.TypeMeta
	listMetadata, listItems            = 1, 2
	entryKey                           = 1 // of a map
	nodeMetadata, nodeSpec, nodeStatus = 1, 2, 3

	metadataName, metadataVersion                              = 1, 6
	metadataLabels, metadataAnnotations, metadataManagedFields = 11, 12, 17

	statusConditions                                    = 4
	conditionType, conditionStatus, conditionTransition = 1, 2, 4
)

// nodeDecoder reads the events of Nodes in protobuf. Heartbeats are nearly all that an idle fleet sends,
// so it recognises a Node of which only the version is new, and does not decode that again.
// In BenchmarkHeartbeat that takes 4 µs and 0.2 kB, where the generated decoder takes 80 µs and 52 kB.
type nodeDecoder struct {
	labels labelSets
	seed   maphash.Seed
	last   map[string]decodedNode
}

type decodedNode struct {
	fingerprint uint64
	node        model.Object
}

func newNodeDecoder(labels labelSets) nodeDecoder {
	return nodeDecoder{labels: labels, seed: maphash.MakeSeed(), last: map[string]decodedNode{}}
}

func (d nodeDecoder) decode(frame []byte) (Event, error) {
	what := watch.EventType(valueOf(frame, eventType))
	envelope := bytes.TrimPrefix(valueOf(valueOf(frame, eventObject), extensionRaw), []byte(protobufPrefix))
	encoded := valueOf(envelope, envelopeRaw)
	parts := partsOf(encoded)
	if !isWellFormed(encoded) {
		return Event{}, ErrGarbled
	}
	name, fingerprint := string(valueOf(parts.metadata, metadataName)), parts.fingerprint(d.seed)
	if last, known := d.last[name]; known && what == watch.Modified && last.fingerprint == fingerprint {
		meta := last.node.Metadata()
		meta.ResourceVersion = string(valueOf(parts.metadata, metadataVersion))
		last.node = last.node.WithMetadata(meta) // The mirror keeps this copy too, so the earlier one can go.
		d.last[meta.Name] = last
		return Event{What: what, Object: last.node}, nil
	}
	event := parts.decode(what, d.labels)
	delete(d.last, name)
	if name == event.Object.Metadata().Name && (what == watch.Added || what == watch.Modified) {
		d.last[event.Object.Metadata().Name] = decodedNode{fingerprint: fingerprint, node: event.Object}
	}
	return event, nil
}

func undecodableNode(metadata []byte) model.Object {
	meta := model.Meta{
		Name: string(valueOf(metadata, metadataName)), ResourceVersion: string(valueOf(metadata, metadataVersion)),
	}
	return newUndecodable(meta, model.Undecodable{Kind: model.KindNode, Why: "its protobuf is malformed"})
}

// nodeParts are a Node's three messages. Of the status only the conditions are read: the images are most of its bytes.
type nodeParts struct{ metadata, spec, status []byte }

func partsOf(node []byte) nodeParts {
	return nodeParts{valueOf(node, nodeMetadata), valueOf(node, nodeSpec), valueOf(node, nodeStatus)}
}

// isKept tells whether trimNode reads a field of the metadata.
func isKept(f protoField) bool {
	if f.number == metadataAnnotations {
		key := valueOf(f.value(), entryKey)
		switch string(key) {
		case annotations.Machine, annotations.Replace, annotations.DoNotDisrupt, annotations.ScaleDownDisabled:
			return true
		default:
			return bytes.HasPrefix(key, []byte(readiness.TaintPrefix))
		}
	}
	return f.number != metadataManagedFields
}

// fingerprint covers all that trimNode keeps, apart from the version.
func (p nodeParts) fingerprint(seed maphash.Seed) uint64 {
	var hash maphash.Hash
	hash.SetSeed(seed)
	for f := range fieldsOf(p.metadata) {
		if f.number != metadataVersion && isKept(f) {
			hash.Write(f.whole)
		}
	}
	maphash.WriteComparable(&hash, len(p.spec))
	hash.Write(p.spec)
	for condition := range fieldsOf(p.status) {
		if condition.number != statusConditions {
			continue
		}
		for f := range fieldsOf(condition.value()) {
			if f.number == conditionType || f.number == conditionStatus || f.number == conditionTransition {
				hash.Write(f.whole)
			}
		}
	}
	return hash.Sum64()
}

// decode copies all that it keeps. Unmarshalling a message field by field merges them.
func (p nodeParts) decode(what watch.EventType, shared labelSets) Event {
	node := &corev1.Node{}
	labels, err := shared.decode(p.metadata)
	err = cmp.Or(err, node.Spec.Unmarshal(p.spec))
	for f := range fieldsOf(p.metadata) {
		if (isKept(f) && !isSharedLabel(f)) || (what == watch.Bookmark && f.number == metadataAnnotations) {
			err = cmp.Or(err, node.ObjectMeta.Unmarshal(f.whole))
		}
	}
	for f := range fieldsOf(p.status) {
		if f.number == statusConditions {
			err = cmp.Or(err, node.Status.Unmarshal(f.whole))
		}
	}
	if err != nil || !isWellFormed(p.metadata) || !isWellFormed(p.status) {
		return Event{What: what, Object: undecodableNode(p.metadata)}
	}
	event := newWatchEvent(what, node)
	event.Object.(*model.Node).NodeLabels = labels
	return event
}

// protoField is one field of a protobuf message, with its tag.
type protoField struct {
	number protowire.Number
	whole  []byte
}

// value returns a string or a nested message.
func (f protoField) value() []byte {
	_, _, tagSize := protowire.ConsumeTag(f.whole)
	value, _ := protowire.ConsumeBytes(f.whole[tagSize:])
	return value
}

// fieldsOf stops at the first field that is malformed.
func fieldsOf(message []byte) iter.Seq[protoField] {
	return func(yield func(protoField) bool) {
		for len(message) > 0 {
			number, _, size := protowire.ConsumeField(message)
			if size < 0 || !yield(protoField{number: number, whole: message[:size]}) {
				return
			}
			message = message[size:]
		}
	}
}

// valueOf returns the value of the first field with that number, or nil.
func valueOf(message []byte, number protowire.Number) []byte {
	for f := range fieldsOf(message) {
		if f.number == number {
			return f.value()
		}
	}
	return nil
}

func isWellFormed(message []byte) bool {
	rest := len(message)
	for f := range fieldsOf(message) {
		rest -= len(f.whole)
	}
	return rest == 0
}
