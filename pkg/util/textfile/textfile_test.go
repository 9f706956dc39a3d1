package textfile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/util/textfile"
)

func TestEveryEncodingGivesTheSameText(t *testing.T) {
	for name, data := range map[string]string{
		"UTF-8":           "é\nb",
		"with a mark":     "\uFEFFé\nb",
		"joined with cat": "\uFEFFé\n\uFEFFb",
		"UTF-16LE":        "\xff\xfe\xe9\x00\n\x00b\x00",
		"UTF-16BE":        "\xfe\xff\x00\xe9\x00\n\x00b",
	} {
		text, err := textfile.Decode([]byte(data))
		assert.NoError(t, err, name)
		assert.Equal(t, "é\nb", string(text), name)
	}
}

func TestOtherEncodingsAreRefused(t *testing.T) {
	for name, data := range map[string]string{
		"Latin-1":              "Zo\xeb",
		"Latin-1 after a mark": "\uFEFFZo\xeb\n",
		"unmarked UTF-16":      "a\x00b\x00",
		"UTF-32":               "\xff\xfe\x00\x00a\x00\x00\x00",
	} {
		_, err := textfile.Decode([]byte(data))
		assert.ErrorContains(t, err, "save it as UTF-8", name)
	}
}
