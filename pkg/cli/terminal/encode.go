package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"
)

// JSON encodes a document with every character that does not print as an escape, so that nothing is lost or obeyed.
func JSON[T any](document T) (string, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(document)
	return escape(text.String(), func(r rune) string {
		if high, low := utf16.EncodeRune(r); high != unicode.ReplacementChar {
			return fmt.Sprintf(`\u%04x\u%04x`, high, low)
		}
		return fmt.Sprintf(`\u%04x`, r)
	}), err
}

// YAML is like JSON, with the same fields in the same order.
func YAML[T any](document T) (string, error) {
	spell := func(r rune) string { return fmt.Sprintf(`\U%08X`, r) }
	flow, err := json.Marshal(document)
	if err != nil {
		return "", err
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(escape(string(flow), spell)), &root); err != nil {
		return "", err
	}
	if err := toBlockStyle(&root); err != nil {
		return "", err
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = encoder.Encode(&root)
	return escape(text.String(), spell), err
}

// toBlockStyle leaves double quotes, the only place for an escape, on the strings that need one.
func toBlockStyle(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		if node.Style == yaml.DoubleQuotedStyle && Safe(node.Value) == node.Value {
			return node.Encode(node.Value)
		}
		return nil
	}
	node.Style = 0
	for _, child := range node.Content {
		if err := toBlockStyle(child); err != nil {
			return err
		}
	}
	return nil
}

func escape(text string, spell func(rune) string) string {
	var escaped strings.Builder
	for _, r := range text {
		if r == '\n' || unicode.IsPrint(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(spell(r))
		}
	}
	return escaped.String()
}
