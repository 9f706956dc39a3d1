package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"poolkeeper.io/poolkeeper/pkg/cli/inspect"
	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/settings"
)

type waitOptions struct {
	hubFlags
	inspect.WaitOptions

	format string
}

func newWaitCommand() *cobra.Command {
	o := &waitOptions{}
	cmd := &cobra.Command{
		Use:   "wait [POOL]",
		Short: "Wait until pools are synced, up to date and Ready",
		Long: `Wait until pools are synced, up to date and Ready, for their present generation.

It reads only the hub. It exits 0 once all the selected pools are so, 1 when --timeout
has passed, and 2 if one of them is halted or failing, or for an error.`,
		Example: `  # After an edit of one pool
  poolkeeper wait prod/prod-worker --timeout=1h

  # Between two waves of a pipeline
  poolkeeper wait -A -l wave=canary --skip-inactive`,
		RunE: o.connected(o.run),
	}
	o.attachSource(cmd)
	o.attachSelector(cmd)
	o.attachNamespace(cmd)
	attachOutputFlag(cmd, &o.format)
	cmd.Flags().Var(settings.NonNegativeDuration(&o.Timeout, 30*time.Minute), "timeout",
		"how long to wait; 0 looks once")
	cmd.Flags().BoolVar(&o.SkipInactive, "skip-inactive", false,
		"pass over clusters that are hibernating, paused or not installed")
	return cmd
}

func (o *waitOptions) run(cmd *cobra.Command, hub target) error {
	o.Progress = terminal.Progress(cmd.ErrOrStderr(), "Pools that are done")
	o.Interrupted = (&outage{cmd: cmd}).interrupted
	waited, err := hub.Wait(cmd.Context(), hub.scope, o.WaitOptions)
	if err != nil {
		return err
	}
	return cmp.Or(write(cmd.OutOrStdout(), o.format, waited, waited.Print),
		outcome(waited.Result == view.WaitFailing, waited.Result == view.WaitTimedOut))
}
