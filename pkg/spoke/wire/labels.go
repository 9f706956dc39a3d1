package wire

import (
	"cmp"
	"hash/maphash"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
)

const (
	maxLabelSets = 2048
	// maxLabelSetBytes is several times the usual. More is not kept, as it would outlast its spoke's quota.
	maxLabelSetBytes = 4 << 10
)

// labelSets lets a whole fleet's Nodes share their labels, which tell of little but a role, a type and a zone.
// It is safe for concurrent use.
type labelSets struct {
	seed   maphash.Seed
	byHash *lru.Cache
}

func newLabelSets() labelSets {
	return labelSets{seed: maphash.MakeSeed(), byHash: lru.New(maxLabelSets)}
}

// isSharedLabel tells whether a field of a Node's metadata is a label, other than the one that names the Node.
func isSharedLabel(f protoField) bool {
	return f.number == metadataLabels && string(valueOf(f.value(), entryKey)) != corev1.LabelHostname
}

// decode returns the shared labels in a Node's metadata: the very map of an earlier Node, if they are the same.
func (s labelSets) decode(metadata []byte) (_ map[string]string, err error) {
	const entryBytes = 64
	var hash uint64
	var size int
	for f := range fieldsOf(metadata) {
		if isSharedLabel(f) {
			hash, size = hash+maphash.Bytes(s.seed, f.whole), size+entryBytes+len(f.whole)
		}
	}
	if kept, ok := s.byHash.Get(hash); ok {
		return kept.(map[string]string), nil
	}
	var decoded metav1.ObjectMeta
	for f := range fieldsOf(metadata) {
		if isSharedLabel(f) {
			err = cmp.Or(err, decoded.Unmarshal(f.whole))
		}
	}
	if err == nil && size <= maxLabelSetBytes {
		s.byHash.Add(hash, decoded.Labels)
	}
	return decoded.Labels, err
}
