package poolfile

import (
	"fmt"
	"regexp"
	"strings"

	yamltree "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// lint finds what is valid YAML, but is a mistake in a pool.
type lint struct {
	// repeated has the paths of keys that a mapping holds more than once.
	repeated     []string
	placeholders []placeholder
}

// placeholder is a {{ in an unquoted value, such as prod-{{ name }}.
type placeholder struct {
	path string
	line int
}

// unquotedBraces finds {{ outside quotes and comments, in text that the parser has refused.
var unquotedBraces = regexp.MustCompile(`(?m)^(?:[^"'#\n]|"[^"\n]*"|'[^'\n]*')*?\{\{`)

func errUnrendered(line int) error {
	return fmt.Errorf("line %d: {{ }} is an unrendered template: render the file first, or put text in quotes", line)
}

func (l *lint) visit(node *yamltree.Node, path *field.Path, linesBefore int) {
	if node.Style == 0 && strings.Contains(node.Value, "{{") && len(l.placeholders) < MaxFaults {
		l.placeholders = append(l.placeholders, placeholder{fmt.Sprintf("%.400s", path), linesBefore + node.Line})
	}
	keys := map[string]bool{}
	for i, child := range node.Content {
		switch key := node.Content[i-i%2].Value; {
		case node.Kind == yamltree.DocumentNode:
			l.visit(child, path, linesBefore)
		case node.Kind == yamltree.SequenceNode:
			l.visit(child, path.Index(i), linesBefore)
		case i%2 == 1:
			l.visit(child, path.Child(key), linesBefore)
		case keys[key] && key != "<<" && len(l.repeated) < MaxFaults:
			l.repeated = append(l.repeated, fmt.Sprintf("%.400s", path.Child(key)))
		default:
			keys[key] = true
		}
	}
}
