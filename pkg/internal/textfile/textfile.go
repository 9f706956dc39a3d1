// Package textfile reads text as people's editors and shells save it, and returns it as UTF-8 with LF line ends.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\uFEFF"

// ReadFile is Read for the file at path. Its errors name the file.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	text, err := Read(file, limit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// Read accepts UTF-8 or UTF-16, with or without a byte order mark, and with any system's line ends.
// It refuses input of more than limit bytes without reading the rest.
func Read(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("larger than the limit of %d bytes", limit)
	}
	if data, err = fromUTF16(data); err != nil {
		return nil, err
	}

	var text bytes.Buffer
	number := 0
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))) {
		number++
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, fmt.Errorf("line %d is not UTF-8 or UTF-16 text: save the file as UTF-8", number)
		}
		// Files joined with cat keep a mark at the start of each part.
		text.WriteString(strings.TrimLeft(line, byteOrderMark))
	}
	return text.Bytes(), nil
}

// fromUTF16 decodes data if it is UTF-16. Without a mark, the zero half of an ASCII first character tells, as in YAML.
func fromUTF16(data []byte) ([]byte, error) {
	var order unicode.Endianness
	switch {
	case len(data) < 2:
		return data, nil
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
		order = unicode.LittleEndian
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
		order = unicode.BigEndian
	default:
		return data, nil
	}
	if len(data)%2 != 0 {
		return nil, errors.New("UTF-16 text ends in the middle of a character: save the file as UTF-8")
	}
	return unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(data)
}

// PlainSpaces replaces the no-break spaces of text that was copied from a web page. They look right to a person, but not to YAML.
func PlainSpaces(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" ")) }
