// Package textfile turns the bytes of a file, as people save it, into UTF-8.
package textfile

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode reads UTF-8, and UTF-16 that has a byte order mark. Its error quotes nothing, so the data may be a secret.
func Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(text) || slices.Contains(text, 0) {
		return nil, errors.New("not UTF-8, nor UTF-16 with a byte order mark: save it as UTF-8")
	}
	// Files joined with cat keep a mark at the start of each.
	return bytes.ReplaceAll(text, []byte("\n\uFEFF"), []byte("\n")), nil
}
