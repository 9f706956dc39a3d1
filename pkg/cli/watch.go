package cli

import (
	"fmt"
	"reflect"
	"time"

	"github.com/spf13/cobra"

	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
)

// report is a document that can be watched.
type report interface {
	Print(page *terminal.Page, now time.Time)
	// Doubts are reasons not to trust it.
	Doubts() []view.Problem
}

// display shows a report once, or again and again. It redraws a terminal,
// and elsewhere adds each report that differs from the one before.
type display[T report] struct {
	cmd    *cobra.Command
	format string
	watch  bool

	last    *T
	doubted bool
}

// show puts the warnings last, where a long table does not scroll them away.
func (d *display[T]) show(document T) error {
	out := d.cmd.OutOrStdout()
	isText := d.format != formatJSON && d.format != formatYAML
	if d.last != nil && (!isText || !terminal.Detect(out).Redraws) {
		if !d.doubted && reflect.DeepEqual(*d.last, document) {
			return nil
		}
		if isText {
			fmt.Fprintln(out)
		} else if d.format == formatYAML {
			fmt.Fprintln(out, "---")
		}
	}
	d.last, d.doubted = &document, false
	err := write(out, d.format, document, func(page *terminal.Page) {
		if d.watch {
			page.Clear()
		}
		document.Print(page, time.Now())
	})
	for _, warning := range document.Doubts() {
		d.cmd.PrintErrln("warning:", terminal.Safe(warning.Message+" "+warning.Remedy))
	}
	return err
}

func (d *display[T]) interrupted(err error) {
	if !d.doubted {
		d.cmd.PrintErrln("warning: this may be out of date; trying again:", terminal.Safe(err.Error()))
	}
	d.doubted = true
}
