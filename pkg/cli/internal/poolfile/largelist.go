package poolfile

import (
	"bytes"
	"fmt"
	"regexp"
)

// pieceBytes is how much of a List is parsed at a time.
const pieceBytes = 32 << 10

var itemsLine = regexp.MustCompile(`^items: *( #.*)?\n`)

// piece is some whole lines of a document.
type piece struct {
	text        []byte
	linesBefore int
	// firstItem is the index of its first item, or -1 for the fields before or after the items.
	firstItem int
}

// cutList cuts a List in block style, as kubectl prints it, between items. It returns nothing for any other text.
// A cut that falls within a quoted string or brackets leaves them open, so it gives an error and never other content.
func cutList(text []byte, linesBefore int) []piece {
	var pieces []piece
	current := piece{linesBefore: linesBefore, firstItem: -1}
	var start, offset, items, itemIndent int
	cut := func(firstItem int) {
		current.text = text[start:offset]
		pieces = append(pieces, current)
		start, current = offset, piece{linesBefore: linesBefore, firstItem: firstItem}
	}
	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " ")
		indent := len(line) - len(content)
		isItem := bytes.HasPrefix(content, []byte("- ")) || string(content) == "-\n"
		switch {
		case pieces == nil && bytes.HasPrefix(line, []byte("items:")) && itemsLine.Match(line):
			cut(0)
		case current.firstItem < 0, len(bytes.TrimSpace(content)) == 0, content[0] == '#':
		case items == 0 && !isItem:
			return nil
		case isItem && (items == 0 || indent == itemIndent):
			if items > 0 && offset-start > pieceBytes {
				cut(items)
			}
			items, itemIndent = items+1, indent
		case indent == 0:
			cut(-1)
		}
		offset, linesBefore = offset+len(line), linesBefore+1
	}
	if items == 0 {
		return nil
	}
	cut(-1)
	_, pieces[1].text, _ = bytes.Cut(pieces[1].text, []byte("\n"))
	pieces[1].linesBefore++
	return pieces
}

// parseInPieces converts a List that is too large to parse at once, and joins the JSON again.
func (p *yamlParser) parseInPieces(text []byte, linesBefore int) document {
	pieces := cutList(text, linesBefore)
	if pieces == nil {
		return p.parse(text, linesBefore, treeWalk{})
	}
	var whole document
	var fields, items [][]byte
	for _, piece := range pieces {
		walk, into, opening := treeWalk{}, &fields, byte('{')
		if piece.firstItem >= 0 {
			walk, into, opening = treeWalk{path: []step{{key: "items", index: -1}}, firstItem: piece.firstItem}, &items, '['
		}
		doc := p.parse(piece.text, piece.linesBefore, walk)
		switch {
		case doc.err != nil && bytes.Contains(piece.text, []byte(" *")):
			return document{err: fmt.Errorf("%w (a List this large is read item by item, so its items cannot share anchors)", doc.err)}
		case doc.err != nil:
			return doc
		case doc.json[0] == opening && len(doc.json) > len("{}"):
			*into = append(*into, doc.json[1:len(doc.json)-1])
		case string(doc.json) != "null":
			return document{err: fmt.Errorf("line %d: not a part of the List", piece.linesBefore+1)}
		}
		whole.placeholders = append(whole.placeholders, doc.placeholders...)
		whole.counted += doc.counted
		whole.repeated = append(whole.repeated, doc.repeated[:min(len(doc.repeated), MaxFaults-len(whole.repeated))]...)
	}
	items[0] = append([]byte(`{"items":[`), items[0]...)
	items[len(items)-1] = append(items[len(items)-1], ']')
	all := append(items, fields...) //nolint:gocritic // items is not used again.
	all[len(all)-1] = append(all[len(all)-1], '}')
	whole.json = bytes.Join(all, []byte(","))
	return whole
}
