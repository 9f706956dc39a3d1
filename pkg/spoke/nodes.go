package spoke

import (
	"bytes"
	"errors"
	"hash/maphash"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"poolkeeper.io/poolkeeper/pkg/pool"
)

// Field numbers in Kubernetes' protobuf messages.
const (
	eventType, eventObject             = 1, 2 // WatchEvent
	extensionRaw                       = 1    // RawExtension
	envelopeRaw                        = 2    // runtime.Unknown
	nodeMetadata, nodeSpec, nodeStatus = 1, 2, 3

	metadataName, metadataVersion, metadataAnnotations, metadataManagedFields = 1, 6, 12, 17

	statusConditions                                    = 4
	conditionType, conditionStatus, conditionTransition = 1, 2, 4
)

// nodeDecoder reads the events of Nodes in protobuf. Heartbeats are nearly all that an idle fleet sends,
// so it recognises a Node of which only the version is new, and does not decode that again.
type nodeDecoder struct {
	seed maphash.Seed
	last map[string]decodedNode
}

type decodedNode struct {
	fingerprint uint64
	node        pool.Object
}

func newNodeDecoder() nodeDecoder {
	return nodeDecoder{seed: maphash.MakeSeed(), last: map[string]decodedNode{}}
}

func (d nodeDecoder) decode(frame []byte) (watchEvent, error) {
	what := watch.EventType(valueOf(frame, eventType))
	envelope := bytes.TrimPrefix(valueOf(valueOf(frame, eventObject), extensionRaw), []byte("k8s\x00"))
	parts := splitNode(valueOf(envelope, envelopeRaw))
	name, fingerprint := valueOf(parts.metadata, metadataName), parts.fingerprint(d.seed)
	if last, known := d.last[string(name)]; known && what == watch.Modified && last.fingerprint == fingerprint {
		meta := last.node.Metadata()
		meta.ResourceVersion = string(valueOf(parts.metadata, metadataVersion))
		return watchEvent{what: what, object: last.node.WithMetadata(meta)}, nil
	}
	node, err := parts.unmarshal(what == watch.Bookmark)
	event := newWatchEvent(what, node)
	if delete(d.last, node.Name); err == nil && (what == watch.Added || what == watch.Modified) {
		d.last[node.Name] = decodedNode{fingerprint: fingerprint, node: event.object}
	}
	return event, err
}

// nodeParts are the messages of a Node that trimNode reads. The images, which are most of its bytes, are in none.
type nodeParts struct{ metadata, spec, ready []byte }

func splitNode(node []byte) nodeParts {
	parts := nodeParts{metadata: valueOf(node, nodeMetadata), spec: valueOf(node, nodeSpec)}
	for f := range fieldsOf(valueOf(node, nodeStatus)) {
		if f.number == statusConditions && string(valueOf(f.value(), conditionType)) == string(corev1.NodeReady) {
			parts.ready = f.value()
		}
	}
	return parts
}

// fingerprint covers all that trimNode keeps, apart from the version.
func (p nodeParts) fingerprint(seed maphash.Seed) uint64 {
	var hash maphash.Hash
	hash.SetSeed(seed)
	for f := range fieldsOf(p.metadata) {
		if f.number != metadataVersion && f.number != metadataAnnotations && f.number != metadataManagedFields {
			hash.Write(f.whole)
		}
	}
	for _, part := range [][]byte{p.spec, valueOf(p.ready, conditionStatus), valueOf(p.ready, conditionTransition)} {
		maphash.WriteComparable(&hash, len(part))
		hash.Write(part)
	}
	return hash.Sum64()
}

// unmarshal copies all that it keeps. Unmarshalling a message field by field merges them.
func (p nodeParts) unmarshal(withAnnotations bool) (*corev1.Node, error) {
	node := &corev1.Node{Status: corev1.NodeStatus{Conditions: make([]corev1.NodeCondition, 1)}}
	err := errors.Join(node.Spec.Unmarshal(p.spec), node.Status.Conditions[0].Unmarshal(p.ready))
	for f := range fieldsOf(p.metadata) {
		if f.number != metadataManagedFields && (f.number != metadataAnnotations || withAnnotations) {
			err = errors.Join(err, node.ObjectMeta.Unmarshal(f.whole))
		}
	}
	return node, err
}

// field is one field of a protobuf message, with its tag.
type field struct {
	number protowire.Number
	whole  []byte
}

// value returns a string or a nested message.
func (f field) value() []byte {
	_, _, tagSize := protowire.ConsumeTag(f.whole)
	value, _ := protowire.ConsumeBytes(f.whole[tagSize:])
	return value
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

// valueOf returns the value of the first field with that number, or nil.
func valueOf(message []byte, number protowire.Number) []byte {
	for f := range fieldsOf(message) {
		if f.number == number {
			return f.value()
		}
	}
	return nil
}
