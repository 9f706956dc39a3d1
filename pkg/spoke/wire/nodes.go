package wire

import (
	"bytes"
	"cmp"
	"hash/maphash"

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

// nodeDecoder reads Nodes in protobuf. Heartbeats are nearly all that an idle fleet sends,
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
	return Event{What: what, Object: d.decodeNode(what, valueOf(envelope, envelopeRaw))}, nil
}

func (d nodeDecoder) decodeNode(what watch.EventType, encoded []byte) model.Object {
	parts := nodeParts{valueOf(encoded, nodeMetadata), valueOf(encoded, nodeSpec), valueOf(encoded, nodeStatus)}
	name, fingerprint := string(valueOf(parts.metadata, metadataName)), parts.fingerprint(d.seed)
	if last, known := d.last[name]; known && what == watch.Modified && last.fingerprint == fingerprint {
		meta := last.node.Metadata()
		meta.ResourceVersion = string(valueOf(parts.metadata, metadataVersion))
		last.node = last.node.WithMetadata(meta) // The mirror keeps this copy too, so the earlier one can go.
		d.last[meta.Name] = last
		return last.node
	}
	node, err := parts.unmarshal(d.labels)
	if err != nil || !isWellFormed(encoded) || !isWellFormed(parts.metadata) || !isWellFormed(parts.status) {
		node = undecodableNode(parts.metadata)
	}
	delete(d.last, name)
	if name == node.Metadata().Name && (what == watch.Added || what == watch.Modified) {
		d.last[node.Metadata().Name] = decodedNode{fingerprint: fingerprint, node: node}
	}
	return node
}

func undecodableNode(metadata []byte) model.Object {
	meta := model.Meta{
		Name: string(valueOf(metadata, metadataName)), ResourceVersion: string(valueOf(metadata, metadataVersion)),
	}
	return newUndecodable(meta, model.Undecodable{Kind: model.KindNode, Why: "its protobuf is malformed"})
}

// nodeParts are a Node's three messages. Of the status only the conditions are read: the images are most of its bytes.
type nodeParts struct{ metadata, spec, status []byte }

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
	for _, f := range p.conditionFields {
		hash.Write(f.whole)
	}
	return hash.Sum64()
}

// conditionFields yields those that trimNode reads, each with the index of its condition.
func (p nodeParts) conditionFields(yield func(int, protoField) bool) {
	index := 0
	for condition := range fieldsOf(p.status) {
		if condition.number != statusConditions {
			continue
		}
		for f := range fieldsOf(condition.value()) {
			if (f.number == conditionType || f.number == conditionStatus || f.number == conditionTransition) &&
				!yield(index, f) {
				return
			}
		}
		index++
	}
}

// unmarshal copies all that it keeps. Unmarshalling a message field by field merges them.
func (p nodeParts) unmarshal(shared labelSets) (model.Object, error) {
	node := &corev1.Node{}
	labels, err := shared.decode(p.metadata)
	err = cmp.Or(err, node.Spec.Unmarshal(p.spec))
	for f := range fieldsOf(p.metadata) {
		if isKept(f) && !isSharedLabel(f) {
			err = cmp.Or(err, node.ObjectMeta.Unmarshal(f.whole))
		}
	}
	const usualConditions = 8
	conditions := make([]corev1.NodeCondition, 0, usualConditions)
	for i, f := range p.conditionFields {
		for len(conditions) <= i {
			conditions = append(conditions, corev1.NodeCondition{})
		}
		err = cmp.Or(err, conditions[i].Unmarshal(f.whole))
	}
	node.Status.Conditions = conditions
	trimmed := trimNode(node)
	trimmed.NodeLabels = labels
	return trimmed, err
}
