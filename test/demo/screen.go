package main

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/mitchellh/go-wordwrap"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
)

const (
	width  = 100
	margin = "   "
	// noticeable is how long a wait lasts before it gets a line in a log.
	noticeable = time.Second
	eraseLine  = "\r\x1b[K"
)

// screen lays the output out. Progress goes to a stream of its own, so that the story can be saved without it.
type screen struct {
	out, progress io.Writer
	// animated is true when progress is a terminal.
	animated bool
}

// hang wraps text in the column that is left beside the lead.
func (s screen) hang(lead, text string) {
	wrapped := wordwrap.WrapString(text, uint(width-len(lead)))
	fmt.Fprintln(s.out, lead+strings.ReplaceAll(wrapped, "\n", "\n"+strings.Repeat(" ", len(lead))))
}

func (s screen) paragraph(text string) { s.hang("", text) }

func (s screen) note(text string) { s.hang(margin, text) }

func (s screen) heading(lead, text string) {
	fmt.Fprintln(s.out)
	s.hang(lead, text)
}

// verbatim indents lines and never wraps them, as they are a program's output or are to be pasted into a shell.
func (s screen) verbatim(lines ...string) {
	for line := range strings.Lines(strings.Join(lines, "\n")) {
		fmt.Fprintln(s.out, strings.TrimRight(margin+line, " \n"))
	}
}

func (s screen) table(rows ...[]string) {
	columns := tabwriter.NewWriter(s.out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(columns, margin+strings.Join(row, "\t"))
	}
	_ = columns.Flush() // As with the other writes, there is nowhere to report a failure.
}

// condition puts a short message beside its reason, and a long one below.
func (s screen) condition(c hivev1.Condition) {
	verdict := fmt.Sprintf("%-12s  %-14s", c.Type+"="+string(c.Status), c.Reason)
	if line := verdict + "  " + c.Message; len(margin+line) <= width {
		s.verbatim(line)
		return
	}
	s.verbatim(verdict)
	s.hang(margin+margin, c.Message)
}

// during shows what is going on for as long as work takes, and names it in the error.
func (s screen) during(activity string, work func() error) error {
	done := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		if s.animated {
			s.spin(activity, done)
			return
		}
		select {
		case <-done:
		case <-time.After(noticeable):
			fmt.Fprintf(s.progress, "%s(%s)\n", margin, activity)
		}
	})
	err := work()
	close(done)
	showing.Wait()
	if err != nil {
		return fmt.Errorf("%s: %w", activity, err)
	}
	return nil
}

func (s screen) spin(activity string, done <-chan struct{}) {
	const frames = `|/-\`
	defer fmt.Fprint(s.progress, eraseLine)
	for frame, began := 0, time.Now(); ; frame++ {
		select {
		case <-done:
			return
		case <-time.After(150 * time.Millisecond):
			fmt.Fprintf(s.progress, "%s%s%c %s, %s",
				eraseLine, margin, frames[frame%len(frames)], activity, time.Since(began).Truncate(time.Second))
		}
	}
}
