package phrase_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"poolkeeper.io/poolkeeper/pkg/util/phrase"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func TestSteady(t *testing.T) {
	for text, want := range map[string]string{
		"InsufficientInstanceCapacity: none left\n\tstatus code: 500, " +
			"request id: 0f6e-41b2": "InsufficientInstanceCapacity: none left status code: 500",
		"StatusCode: 403, RequestID: 0f6e-41b2, " +
			"api error Denied": "StatusCode: 403, api error Denied",
		"not authorized. Encoded authorization failure message: Zm9v_-": "not authorized.",
		"expired at 2030-03-01T12:00:00Z already":                       "expired at already",
		"read tcp 192.0.2.1:51234->192.0.2.2:6443: reset":               "read tcp 192.0.2.2:6443: reset",
	} {
		assert.Equal(t, want, phrase.Steady(text))
	}
}

func TestClippedTextIsShortAndSafeInATerminal(t *testing.T) {
	assert.Equal(t, "a [2J b", phrase.Clip("a\x1b[2J\nb", 7))
	assert.Equal(t, "👩\u200d💻 می\u200cشود", phrase.Clip("👩\u200d💻\u202eمی\u200cشود", 99), "joiners stay")
	assert.Equal(t, "é...", phrase.Clip("éééé", 6))
	pooltest.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(3, 40).Draw(t, "limit")
		clipped := phrase.Clip(rapid.String().Draw(t, "text")+string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")),
			limit)
		require.LessOrEqual(t, len(clipped), limit)
		require.True(t, utf8.ValidString(clipped) && !strings.ContainsFunc(clipped, unicode.IsControl))
	})
}

func TestListCountsWhatItLeavesOut(t *testing.T) {
	assert.Equal(t, "a, b, c, d, e, f, g, h and 2 more", phrase.List(strings.Split("abcdefghij", "")))
}
