package cli

import (
	"cmp"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/settings"
)

type machinesOptions struct {
	hubFlags

	format string
	filter view.MachineFilter
}

func newMachinesCommand() *cobra.Command {
	o := &machinesOptions{}
	cmd := &cobra.Command{
		Use:   "machines [POOL]",
		Short: "List the Machines of pools",
		Long: `List the Machines of pools, from their clusters, with any cause for a replacement.

It writes nothing. A pool whose cluster cannot be read is a row that says why. It exits 0,
or 2 if Machines are missing for that reason, or for an error.`,
		Example: `  # Which Machines have missed a month of boot images?
  poolkeeper machines -A --older-than=30d

  # What is left to replace in one pool?
  poolkeeper machines prod/prod-worker --outdated

  # For a spreadsheet
  poolkeeper machines -A -o csv > machines.csv`,
		RunE: o.connected(o.run),
	}
	o.attach(cmd)
	attachOutputFlag(cmd, &o.format, formatCSV)
	cmd.Flags().Var(settings.Parsed(&o.filter.OlderThan, 0, "age", parseAge), "older-than",
		"take only the Machines that are older than this, such as 12h or 30d")
	cmd.Flags().BoolVar(&o.filter.Outdated, "outdated", false, "take only the Machines with a cause for a replacement")
	return cmd
}

// parseAge also takes whole days, before any smaller units.
func parseAge(text string) (time.Duration, error) {
	if days, rest, hasDays := strings.Cut(text, "d"); hasDays {
		if n, err := strconv.ParseUint(days, 10, 16); err == nil {
			text = strconv.FormatUint(24*n, 10) + "h" + rest
		}
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return age, nil
	}
	return 0, errors.New("must be an age such as 90m, 12h or 30d")
}

func (o *machinesOptions) run(cmd *cobra.Command, hub target) error {
	inventory, err := hub.Machines(cmd.Context(), hub.scope, o.filter,
		terminal.Progress(cmd.ErrOrStderr(), "Reading clusters"))
	if err != nil {
		return err
	}
	if o.format == formatCSV {
		_, err = io.WriteString(cmd.OutOrStdout(), terminal.CSV(inventory.Records()))
	} else {
		err = write(cmd.OutOrStdout(), o.format, inventory,
			func(page *terminal.Page) { inventory.Print(page, time.Now()) })
	}
	return cmp.Or(err, outcome(inventory.Incomplete(), false))
}
