package terminal_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
)

const hostile = "a\x1b[2J\r\n\x07\x7f\u009b\u202e\u2028\U000E0001z"

func printsAsText(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
}

func TestOnlyThePageItselfControlsTheScreen(t *testing.T) {
	page := terminal.Page{Screen: terminal.Screen{Colour: true}}
	page.Linef(2, terminal.Red, "%s", "a\x1b[2J\nb")
	page.Table(0, terminal.Table{Header: []string{"H"}, Rows: []terminal.Row{{Cells: []string{"c\u202e\td"}}}})
	assert.Equal(t, "  \x1b[31ma [2J b\x1b[0m\nH\nc  d\n", page.String())
}

func TestLinesWrapBetweenWords(t *testing.T) {
	page := terminal.Page{Screen: terminal.Screen{Columns: 16}}
	page.Linef(2, terminal.Red, "one two three four subnet-0123456789abcdef")
	assert.Equal(t, "  one two three\n      four\n      subnet-0123456789abcdef\n", page.String())
}

func TestTablesAlignWideTextAndFit(t *testing.T) {
	var page terminal.Page
	page.Table(0, terminal.Table{
		Header: []string{"NAME", "EMPTY", "REASON"}, MaxWidth: 31, Elastic: []int{0},
		Rows: []terminal.Row{
			{Cells: []string{"production-europe-worker", "", "NotCutWhileRoomy"}},
			{Cells: []string{"東京", "", "b"}},
		},
	})
	assert.Equal(t, "NAME           REASON\nprodu...orker  NotCutWhileRoomy\n東京           b\n", page.String())
}

func FuzzDocumentsKeepTheirTextAndPrintSafely(f *testing.F) {
	for _, seed := range []string{hostile, "", "yes", "True", "012", "1e3", "~", "a: b", " x ", "東京 <&>", `\u001b`,
		"\u00a0", "2026-01-02T03:04:05Z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip("JSON cannot hold it")
		}
		document := map[string]string{"text": text}
		var fromJSON, fromYAML map[string]string

		encoded, err := terminal.JSON(document)
		require.NoError(t, err)
		require.True(t, printsAsText(encoded), "%q", encoded)
		require.NoError(t, json.Unmarshal([]byte(encoded), &fromJSON))
		require.Equal(t, document, fromJSON)

		encoded, err = terminal.YAML(document)
		require.NoError(t, err)
		require.True(t, printsAsText(encoded), "%q", encoded)
		require.NoError(t, yaml.Unmarshal([]byte(encoded), &fromYAML))
		require.Equal(t, document, fromYAML)
	})
}

func TestYAMLQuotesWhatWouldChangeItsType(t *testing.T) {
	encoded, err := terminal.YAML([]string{"yes", "True", "3", "plain"})
	require.NoError(t, err)
	assert.Equal(t, "- \"yes\"\n- \"True\"\n- \"3\"\n- plain\n", encoded)
}
