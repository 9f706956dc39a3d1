package wire

import (
	"hash/maphash"
	"maps"

	"k8s.io/utils/lru"

	"poolkeeper.io/poolkeeper/pkg/model"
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

// share gives a Node the map of an earlier one with equal labels. It leaves any other object alone.
func (s labelSets) share(object model.Object) {
	node, is := object.(*model.Node)
	if !is || len(node.NodeLabels) == 0 {
		return
	}
	const entryBytes = 64
	var hash uint64
	var size int
	for key, value := range node.NodeLabels {
		hash += maphash.Comparable(s.seed, [2]string{key, value})
		size += entryBytes + len(key) + len(value)
	}
	if kept, ok := s.byHash.Get(hash); ok && maps.Equal(kept.(map[string]string), node.NodeLabels) {
		node.NodeLabels = kept.(map[string]string)
	} else if size <= maxLabelSetBytes {
		s.byHash.Add(hash, node.NodeLabels)
	}
}
