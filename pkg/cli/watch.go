package cli

import (
	"fmt"
	"reflect"

	"github.com/spf13/cobra"

	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
)

// outage tells once that the hub is away.
type outage struct {
	cmd  *cobra.Command
	told bool
}

func (o *outage) interrupted(err error) {
	if !o.told {
		o.cmd.PrintErrln("warning: this may be out of date; trying again:", terminal.Safe(err.Error()))
	}
	o.told = true
}

// display shows a document once, or again and again. It redraws a terminal,
// and elsewhere adds each document that differs from the one before.
type display[T any] struct {
	outage

	format string
	watch  bool
	last   *T
}

// attach offers the usual formats, and any more that are text too.
func (d *display[T]) attach(cmd *cobra.Command, formats ...string) {
	d.cmd = cmd
	attachOutputFlag(cmd, &d.format, formats...)
	cmd.Flags().BoolVarP(&d.watch, "watch", "w", false, "show the status again whenever it changes")
}

// show puts the warnings last, where a long table does not scroll them away.
func (d *display[T]) show(document T, warnings []view.Problem, layOut func(*terminal.Page)) error {
	out := d.cmd.OutOrStdout()
	isText := d.format != formatJSON && d.format != formatYAML
	if d.last != nil && (!isText || !terminal.Detect(out).Redraws) {
		switch {
		case !d.told && reflect.DeepEqual(*d.last, document):
			return nil
		case isText:
			fmt.Fprintln(out)
		case d.format == formatYAML:
			fmt.Fprintln(out, "---")
		}
	}
	d.last, d.told = &document, false
	err := write(out, d.format, document, func(page *terminal.Page) {
		if d.watch {
			page.Clear()
		}
		layOut(page)
	})
	for _, warning := range warnings {
		d.cmd.PrintErrln("warning:", terminal.Safe(warning.Message+" "+warning.Remedy))
	}
	return err
}
