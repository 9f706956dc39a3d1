package poolfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	yamltree "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// document is one top-level value of a file, as JSON.
type document struct {
	json json.RawMessage
	// lint has what was amiss in the YAML, and its JSON no longer shows.
	lint
	err error
}

// documentsIn returns what lies between two --- lines: a stream of JSON, or else one YAML document.
func (u *usage) documentsIn(part []byte, linesBefore int) []document {
	// The reader leaves in a --- that follows no text, and a directive that belongs to the next document.
	if bytes.HasPrefix(part, []byte("---")) {
		_, part, _ = bytes.Cut(part, []byte("\n"))
		linesBefore++
	}
	lastLine := bytes.LastIndexByte(bytes.TrimSuffix(part, []byte("\n")), '\n') + 1
	if bytes.HasPrefix(part[lastLine:], []byte("%YAML ")) {
		part = part[:lastLine]
	}
	var stream []document
	for decoder := json.NewDecoder(bytes.NewReader(part)); len(stream) <= maxDocuments; {
		var doc document
		if err := decoder.Decode(&doc.json); errors.Is(err, io.EOF) && stream != nil {
			break
		} else if err != nil {
			doc.err = u.convertYAML(part, linesBefore, &doc)
			return []document{doc}
		}
		stream = append(stream, doc)
	}
	return stream
}

// convertYAML does as kubectl does, once it has looked at what that would expand or drop without a word.
func (u *usage) convertYAML(text []byte, linesBefore int, doc *document) error {
	if len(text) > maxYAMLBytes || separators(text) > maxYAMLSeparators {
		return fmt.Errorf("more than the limit of %d separators or %d MiB in one YAML document: "+
			"split it with ---, or use JSON", maxYAMLSeparators, maxYAMLBytes>>20)
	}
	var root yamltree.Node
	// The parser gives no number for an error in its first line, so this adds one.
	decoder := yamltree.NewDecoder(io.MultiReader(strings.NewReader("\n"), bytes.NewReader(text)))
	err := decoder.Decode(&root)
	if err == nil {
		err = decoder.Decode(new(yamltree.Node))
	}
	if err == nil {
		return errors.New("holds a second document: put a line with --- before it, and end lines with LF or CRLF")
	} else if !errors.Is(err, io.EOF) {
		return explain(err, text, linesBefore)
	}
	if err := u.aliases.Spend(&root); err != nil {
		return err
	}
	doc.visit(&root, nil, linesBefore-1)
	if doc.json, err = yaml.YAMLToJSON(text); err != nil {
		return explain(err, text, linesBefore)
	}
	u.bytes += max(0, len(doc.json)-len(text))
	u.separators += separators(doc.json)
	return nil
}

var lineNumber = regexp.MustCompile(`^line (\d+): `)

// explain counts a parser's line number from the start of the file, and names the usual causes of a syntax error.
func explain(err error, text []byte, linesBefore int) error {
	message := strings.TrimPrefix(fmt.Sprintf("%.300s", err), "yaml: ")
	if match := lineNumber.FindStringSubmatch(message); match != nil {
		line, _ := strconv.Atoi(match[1]) // The pattern admits only digits. It counts the line that was added.
		message = fmt.Sprintf("line %d: %s", linesBefore+max(1, line-1), message[len(match[0]):])
	}
	lineAt := func(offset int) int { return linesBefore + 1 + bytes.Count(text[:offset], []byte("\n")) }
	if braces := unquotedBraces.FindIndex(text); braces != nil {
		// The braces may be within a block of text, and the fault elsewhere.
		return fmt.Errorf("%w (the parser says: %.100s)", errUnrendered(lineAt(braces[1])), message)
	}
	switch first := bytes.TrimSpace(text); {
	case bytes.HasPrefix(first, []byte("```")):
		message += ": remove the Markdown fence"
	case bytes.HasPrefix(first, []byte("//")):
		message += ": neither YAML nor JSON has // comments"
	case bytes.Contains(text, []byte(noBreakSpace)):
		message += fmt.Sprintf(" (line %d has %s)", lineAt(bytes.Index(text, []byte(noBreakSpace))), noBreakAdvice)
	case bytes.Contains(text, []byte("\n\t")):
		message += ": YAML is indented with spaces, not tabs"
	}
	return errors.New(message)
}
