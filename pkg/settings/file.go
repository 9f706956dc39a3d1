package settings

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"

	"poolkeeper.io/poolkeeper/pkg/util/textfile"
)

const maxFileBytes = 256 << 10

func readFile(path string) ([]entry, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// The file is read at every poll, and a pipe would be empty the second time.
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("--config %s is not a regular file", path)
	}
	if info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d bytes", path, maxFileBytes)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return parseFile(path, string(text))
}

// parseFile works on YAML nodes, so a value reaches its flag as it was typed, and aliases are never expanded.
func parseFile(path, text string) ([]entry, error) {
	var entries []entry
	firstLine := map[string]int{}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil && strings.HasPrefix(strings.TrimSpace(text), "```") {
			return nil, fmt.Errorf("%s is not valid YAML: remove the Markdown fence", path)
		} else if err != nil {
			return nil, fmt.Errorf("%s is not valid YAML: %w%s", path, err, noBreakHint(text))
		}
		root := document.Content[0]
		if isNull(root) {
			continue
		}
		if root.Kind != yaml.MappingNode {
			return nil, fmt.Errorf(`%s:%d: expected lines of "name: value"%s`, path, root.Line, noBreakHint(text))
		}
		for i := 0; i < len(root.Content); i += 2 {
			key := root.Content[i]
			e, err := parseEntry(fmt.Sprintf("%s:%d", path, key.Line), key, root.Content[i+1])
			if err != nil {
				return nil, err
			}
			if line, repeated := firstLine[e.name]; repeated {
				return nil, e.wrap(fmt.Errorf("already set on line %d", line))
			}
			firstLine[e.name] = key.Line
			entries = append(entries, e)
		}
	}
}

// noBreakHint points to what looks like a space, and is a letter to YAML. It comes with text from a web page.
func noBreakHint(text string) string {
	before, _, found := strings.Cut(text, "\u00a0")
	if !found {
		return ""
	}
	return fmt.Sprintf(" (line %d has a no-break space: replace it with a plain one)", 1+strings.Count(before, "\n"))
}

func parseEntry(origin string, key, value *yaml.Node) (entry, error) {
	if value.Kind == yaml.AliasNode {
		value = value.Alias
	}
	switch {
	case key.Kind != yaml.ScalarNode:
		return entry{}, fmt.Errorf("%s: expected the name of a setting", origin)
	case value.Kind != yaml.ScalarNode:
		return entry{}, fmt.Errorf("%s: %.100q holds a list or a map, but a setting is one value", origin, key.Value)
	case isNull(value):
		return entry{}, fmt.Errorf("%s: %.100q has no value: give it one, or remove the line", origin, key.Value)
	case !strings.HasPrefix(value.ShortTag(), "!!"):
		// Unquoted, the label selector !canary is a YAML tag on nothing, which would select everything.
		return entry{}, fmt.Errorf("%s: %.100q: put quotes around a value that starts with an exclamation mark",
			origin, key.Value)
	}
	return entry{name: key.Value, value: value.Value, origin: origin}, nil
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }
