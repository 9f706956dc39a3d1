package poolfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	yamltree "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// document is one top-level value of a file, as JSON.
type document struct {
	json jsontext.Value
	// repeated has the paths of keys that a YAML mapping holds more than once, which its JSON no longer shows.
	repeated     []string
	placeholders []placeholder
	// counted is how many of its entries the usage holds already.
	counted int
	err     error
}

// yamlParser converts documents, and counts what that costs.
type yamlParser struct{ used *usage }

// documents yields what lies between two separators: one YAML document, or a stream of JSON.
func (p *yamlParser) documents(part []byte, linesBefore int) iter.Seq[document] {
	// The reader leaves in a separator that follows no text, and a directive that belongs to the next document.
	if bytes.HasPrefix(part, []byte("---")) {
		_, part, _ = bytes.Cut(part, []byte("\n"))
		linesBefore++
	}
	if last := bytes.LastIndexByte(part[:max(0, len(part)-1)], '\n') + 1; bytes.HasPrefix(part[last:], []byte("%YAML ")) {
		part = part[:last]
	}
	return func(yield func(document) bool) {
		switch {
		case isJSON(part):
			for decoder := newDecoder(part); ; {
				value, err := nextValue(decoder, part)
				if err != nil || !yield(document{json: value}) {
					return
				}
			}
		case len(part) > maxYAMLBytes/2 || estimateEntries(part) > maxYAMLEntries:
			yield(p.parseInPieces(part, linesBefore))
		default:
			yield(p.parse(part, linesBefore, treeWalk{}))
		}
	}
}

// parse holds YAML to the limits, and then converts it as kubectl does.
func (p *yamlParser) parse(text []byte, linesBefore int, walk treeWalk) document {
	estimate := estimateEntries(text)
	if estimate > maxYAMLEntries {
		return document{err: errTooManyEntries()}
	}
	estimate = max(estimate, len(text)/bytesPerEntry)
	p.used.entries += estimate
	p.used.parsedEntries += estimate
	if err := p.used.err(); err != nil {
		return document{err: err}
	}
	var value []byte
	walk.linesBefore = linesBefore
	err := p.check(text, &walk)
	if err == nil {
		value, err = yaml.YAMLToJSON(text)
	}
	p.used.bytes += max(0, len(value)-len(text))
	p.used.entries += max(0, walk.entries-estimate)
	if err != nil {
		return document{err: explain(err, text, linesBefore)}
	}
	return document{json: value, repeated: walk.repeated, placeholders: walk.placeholders, counted: max(estimate, walk.entries)}
}

// check looks at what kubectl's conversion would expand or drop without a word.
func (p *yamlParser) check(text []byte, walk *treeWalk) error {
	var root yamltree.Node
	// The parser gives no number for an error in its first line.
	decoder := yamltree.NewDecoder(io.MultiReader(strings.NewReader("\n"), bytes.NewReader(text)))
	err := decoder.Decode(&root)
	if err == nil {
		err = decoder.Decode(new(yamltree.Node))
	}
	switch {
	case err == nil:
		return errors.New("holds a second document: put a line with --- before it, and end lines with LF or CRLF")
	case strings.Contains(err.Error(), "exceeded max depth"):
		return errTooDeep()
	case !errors.Is(err, io.EOF):
		return err
	}
	if err := p.used.aliases.Spend(&root); err != nil {
		p.used.aliasesSpent = true
		return err
	}
	return walk.visit(&root)
}

var lineNumber = regexp.MustCompile(`^line (\d+): `)

// explain makes a parser's line number count from the start of the file, and names the usual causes of a syntax error.
func explain(err error, text []byte, linesBefore int) error {
	message, fromParser := strings.CutPrefix(fmt.Sprintf("%.300s", err), "yaml: ")
	if match := lineNumber.FindStringSubmatch(message); match != nil {
		line, _ := strconv.Atoi(match[1]) // The pattern admits only digits. It counts the line that check adds.
		message = fmt.Sprintf("line %d: %s", linesBefore+max(1, line-1), message[len(match[0]):])
	}
	lineAt := func(offset int) int { return linesBefore + 1 + bytes.Count(text[:max(0, offset)], []byte("\n")) }
	if braces := unquotedBraces.FindIndex(text); braces != nil {
		// The braces may be within a block of text, and the fault elsewhere.
		return fmt.Errorf("%w (the parser says: %.100s)", errUnrendered(lineAt(braces[1])), message)
	}
	switch first := bytes.TrimSpace(text); {
	case !fromParser:
	case bytes.HasPrefix(first, []byte("```")):
		message += ": remove the Markdown fence"
	case bytes.HasPrefix(first, []byte("//")):
		message += ": neither YAML nor JSON has // comments"
	case bytes.Contains(text, []byte(noBreakSpace)):
		message += fmt.Sprintf(" (line %d has %s)", lineAt(bytes.Index(text, []byte(noBreakSpace))), noBreakAdvice)
	case bytes.HasPrefix(first, []byte("{")):
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
			message = fmt.Sprintf("line %d: not valid JSON: %v", lineAt(int(syntax.Offset)-1), syntax)
		}
	case bytes.Contains(text, []byte("\n\t")):
		message += ": YAML is indented with spaces, not tabs"
	}
	return errors.New(message)
}
