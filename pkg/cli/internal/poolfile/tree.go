package poolfile

import (
	"fmt"
	"strings"

	yamltree "go.yaml.in/yaml/v3"
)

// step leads to an item or, with a negative index, to the value under a key.
type step struct {
	key   string
	index int
}

// treeWalk holds a YAML document, as its aliases would expand it, to the limits, and notes repeated keys.
type treeWalk struct {
	path []step
	// firstItem is the index at which the outermost list starts.
	firstItem      int
	entries, bytes int
	repeated       []string
	placeholders   []placeholder
	linesBefore    int
}

func errTooManyEntries() error {
	return fmt.Errorf("more than the limit of %d fields and list items in one YAML document: split it with ---", maxYAMLEntries)
}

func (w *treeWalk) visit(node *yamltree.Node) error {
	if node.Kind == yamltree.AliasNode {
		node = node.Alias
	}
	w.bytes += len(node.Value)
	switch {
	case len(w.path) > maxDepth:
		return errTooDeep()
	case w.entries > maxYAMLEntries:
		return errTooManyEntries()
	case w.bytes > maxYAMLBytes:
		return fmt.Errorf("more than the limit of %d bytes of keys and values in one YAML document", maxYAMLBytes)
	case node.Kind == yamltree.DocumentNode:
		return w.visit(node.Content[0])
	}
	// An annotation is free text.
	if node.Style == 0 && strings.Contains(node.Value, "{{") && len(w.placeholders) < MaxFaults {
		if path := w.where(); !strings.Contains(path, "annotations.") {
			w.placeholders = append(w.placeholders, placeholder{path, w.linesBefore + node.Line - 1})
		}
	}

	first, keys := w.firstItem, map[string]bool{}
	w.firstItem = 0
	for i, child := range node.Content {
		next := step{index: first + i}
		if node.Kind == yamltree.MappingNode {
			next = step{key: node.Content[i-i%2].Value, index: -1}
		}
		w.path = append(w.path, next)
		if node.Kind == yamltree.SequenceNode {
			w.entries++
		} else if i%2 == 0 {
			w.entries++
			if keys[next.key] && next.key != "<<" && len(w.repeated) < MaxFaults {
				w.repeated = append(w.repeated, w.where())
			}
			keys[next.key] = true
		}
		if err := w.visit(child); err != nil {
			return err
		}
		w.path = w.path[:len(w.path)-1]
	}
	return nil
}

func (w *treeWalk) where() string {
	var path strings.Builder
	for _, s := range w.path {
		if s.index < 0 {
			fmt.Fprintf(&path, ".%.100s", s.key)
		} else {
			fmt.Fprintf(&path, "[%d]", s.index)
		}
	}
	return fmt.Sprintf("%.400s", strings.TrimPrefix(path.String(), "."))
}
