// Package phrase makes the pieces of messages: bounded, safe to show, and the same for the same fault.
package phrase

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// Clip makes text one line of at most limit bytes, without control characters.
func Clip(text string, limit int) string {
	const ellipsis = "..."
	text = strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) && !unicode.Is(unicode.Join_Control, r) { // Joiners are part of words and emoji.
			return ' '
		}
		return r
	}, text)
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

var varyingParts = regexp.MustCompile(
	`(?i)[,\s]*(request[ _-]?id[:=]\s*[\w-]+|encoded authorization failure message: \S+)` +
		`|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[\w.:+-]*|[\d.]+:\d+->`)

// Steady strips request IDs, times and source ports from someone else's error text,
// so that one fault always reads the same.
func Steady(text string) string {
	if text == "" {
		return ""
	}
	text = text[:min(len(text), 16<<10)] // To search megabytes would take seconds.
	return Clip(strings.Join(strings.Fields(varyingParts.ReplaceAllString(text, "")), " "), 300)
}

// List joins the first few names, and counts the rest.
func List(names []string) string {
	const shown = 8
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Count returns "1 Machine" or "2 Machines".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
