package poolfile

import (
	"fmt"
	"regexp"
)

// unquotedBraces finds {{ outside quotes and comments, in text that the parser has refused.
var unquotedBraces = regexp.MustCompile(`(?m)^(?:[^"'#\n]|"[^"\n]*"|'[^'\n]*')*?\{\{`)

// placeholder is a {{ in an unquoted value, such as prod-{{ name }}, which is valid YAML.
type placeholder struct {
	path string
	line int
}

func errUnrendered(line int) error {
	return fmt.Errorf("line %d: {{ }} is an unrendered template: render the file first, or put text in quotes", line)
}
