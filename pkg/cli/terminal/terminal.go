// Package terminal writes text that may come from anyone to a screen or a pipe: without control characters,
// aligned, and in colour only where that is wanted.
package terminal

import (
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"golang.org/x/term"

	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Style is the parameter of an ANSI graphic rendition.
type Style string

// The styles in use.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Alarm  Style = "1;31"
)

// Screen is what a stream can show. The zero value is a pipe or a file.
type Screen struct {
	// Columns is the width at which prose is wrapped, or zero.
	Columns int
	Colour  bool
	// Redraws is true if text can be erased.
	Redraws bool
}

// Detect looks at a stream, and at TERM and NO_COLOR.
func Detect(w io.Writer) Screen {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return Screen{}
	}
	columns, _, _ := term.GetSize(int(file.Fd())) // Without a size, nothing is wrapped.
	capable := os.Getenv("TERM") != "dumb"
	return Screen{Columns: columns, Colour: capable && os.Getenv("NO_COLOR") == "", Redraws: capable}
}

// Safe makes text one line without control characters.
func Safe(text string) string { return phrase.Clip(text, math.MaxInt) }

// Page collects output. All text that is put on it is made Safe.
type Page struct {
	Screen Screen

	text strings.Builder
}

func (p *Page) String() string { return p.text.String() }

// Clear erases the screen, if it can be.
func (p *Page) Clear() {
	if p.Screen.Redraws {
		p.text.WriteString("\x1b[H\x1b[2J")
	}
}

// Blank adds an empty line.
func (p *Page) Blank() { p.text.WriteByte('\n') }

// Linef adds a line. Where the screen is too narrow, it goes on at a deeper indent; no word is ever cut.
func (p *Page) Linef(indent int, style Style, format string, args ...any) {
	const hanging = 4
	words := strings.Split(Safe(fmt.Sprintf(format, args...)), " ")
	line, margin := words[0], indent
	for _, word := range words[1:] {
		if p.Screen.Columns > 0 && margin+width(line)+1+width(word) > p.Screen.Columns {
			p.put(margin, p.paint(style, line))
			line, margin = word, indent+hanging
		} else {
			line += " " + word
		}
	}
	p.put(margin, p.paint(style, line))
}

func (p *Page) put(indent int, line string) {
	p.text.WriteString(strings.TrimRight(strings.Repeat(" ", indent)+line, " ") + "\n")
}

func (p *Page) paint(style Style, text string) string {
	if !p.Screen.Colour || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Progress returns a function that shows how much is done, and erases that at the end. Off a terminal it shows nothing.
func Progress(w io.Writer, activity string) func(done, total int) {
	redraws := Detect(w).Redraws
	return func(done, total int) {
		const eraseLine = "\r\x1b[K"
		switch {
		case !redraws:
		case done < total:
			fmt.Fprintf(w, "%s%s: %d of %d", eraseLine, activity, done, total)
		default:
			fmt.Fprint(w, eraseLine)
		}
	}
}
