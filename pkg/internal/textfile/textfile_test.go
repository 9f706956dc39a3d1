package textfile_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"poolkeeper.io/poolkeeper/pkg/internal/textfile"
)

func TestEveryWayOfSavingGivesTheSameText(t *testing.T) {
	const text = "# Zoë's 🏊\nname: value\n"
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		encoded, err := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		require.NoError(t, err)
		return encoded
	}
	for name, saved := range map[string]string{
		"plain":               text,
		"UTF-8 mark":          "\uFEFF" + text,
		"a mark on each part": "\uFEFF" + strings.Replace(text, "name", "\uFEFFname", 1),
		"CRLF":                strings.ReplaceAll(text, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(text, "\n", "\r"),
		"UTF-16LE":            utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":            utf16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16LE, no mark":   utf16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-16BE, no mark":   utf16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		t.Run(name, func(t *testing.T) {
			got, err := textfile.Read(strings.NewReader(saved), int64(len(saved)))
			require.NoError(t, err)
			assert.Equal(t, text, string(got))
		})
	}
}

func TestRefusalsNameTheFileAndTheCause(t *testing.T) {
	for name, test := range map[string]struct{ saved, want string }{
		"too large":  {strings.Repeat("a", 21), "limit of 20 bytes"},
		"Latin-1":    {"a: b\n# Zo\xeb\n", "line 2 is not UTF-8"},
		"binary":     {"\x7fELF\x00\x00", "line 1 is not UTF-8"},
		"UTF-32":     {"\xff\xfe\x00\x00a\x00\x00\x00", "line 1 is not UTF-8"},
		"cut UTF-16": {"\xff\xfea\x00b", "middle of a character"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "saved.yaml")
			require.NoError(t, os.WriteFile(path, []byte(test.saved), 0o600))
			_, err := textfile.ReadFile(path, 20)
			assert.ErrorContains(t, err, path)
			assert.ErrorContains(t, err, test.want)
		})
	}
}

func TestMissingFileCanBeToldApart(t *testing.T) {
	_, err := textfile.ReadFile(filepath.Join(t.TempDir(), "absent"), 20)
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func FuzzRead(f *testing.F) {
	f.Add([]byte("a: b\r\n"))
	f.Add([]byte("\xff\xfea\x00\r\x00"))
	f.Fuzz(func(t *testing.T, saved []byte) {
		text, err := textfile.Read(bytes.NewReader(saved), 1<<10)
		if err != nil {
			assert.Empty(t, text)
			return
		}
		assert.True(t, utf8.Valid(text))
		assert.False(t, bytes.ContainsAny(text, "\r\x00"))
	})
}
