package terminal

import (
	"bytes"
	"encoding/csv"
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

// CSV encodes records, each on one line. A cell that a spreadsheet would take for a formula gets a quote before it.
func CSV(records [][]string) string {
	var text strings.Builder
	out := csv.NewWriter(&text)
	for _, record := range records {
		cells := make([]string, len(record))
		for i, cell := range record {
			if cells[i] = Safe(cell); strings.IndexAny(strings.TrimSpace(cells[i]), "=+-@＝＋－＠") == 0 {
				cells[i] = "'" + cells[i]
			}
		}
		_ = out.Write(cells) // A Builder does not fail.
	}
	out.Flush()
	return text.String()
}

// toBlockStyle leaves double quotes, the only place for an escape, on the strings that need one.
func toBlockStyle(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
		if node.Style == yaml.DoubleQuotedStyle && !strings.ContainsFunc(node.Value, unprintable) {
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
