// Package yamlalias bounds what aliases add to YAML, before anything expands them.
// The parsers count aliases but not bytes, so a few hundred kilobytes can become gigabytes.
package yamlalias

import (
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

// Limit is how many bytes aliases may add.
const Limit = 1 << 20

// ErrTooLarge means that aliases add more than Limit.
var ErrTooLarge = errors.New("its YAML aliases add more than 1 MiB")

// Check looks at all documents of a text. Any error but ErrTooLarge is the parser's.
// Text that cannot hold an alias is not parsed.
func Check(text []byte) error {
	if !bytes.ContainsRune(text, '*') || !bytes.ContainsRune(text, '&') {
		return nil
	}
	var budget Budget
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = budget.Spend(&document)
		}
		if err != nil {
			return err
		}
	}
}

// Budget is one Limit, shared by documents that are parsed already. The zero value is unspent.
type Budget struct{ added int }

// Spend counts what the aliases under a node add, and returns ErrTooLarge once the Limit is passed.
func (b *Budget) Spend(node *yaml.Node) error { return b.walk(node, nil) }

// walk follows aliases as an expansion would. Each step under one costs something, so the Limit bounds the walk too.
func (b *Budget) walk(node *yaml.Node, expanding map[*yaml.Node]bool) error {
	if node.Kind == yaml.AliasNode {
		if expanding[node.Alias] {
			return ErrTooLarge // An anchor that holds itself has no end.
		}
		if expanding == nil {
			expanding = map[*yaml.Node]bool{}
		}
		expanding[node.Alias] = true
		defer delete(expanding, node.Alias)
		return b.walk(node.Alias, expanding)
	}
	if expanding != nil {
		b.added += len(node.Value) + len(", ")
	}
	if b.added > Limit {
		return ErrTooLarge
	}
	for _, child := range node.Content {
		if err := b.walk(child, expanding); err != nil {
			return err
		}
	}
	return nil
}
