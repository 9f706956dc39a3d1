package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/settings"
)

type handoverOptions struct {
	hubFlags

	format, to string
}

func newHandoverCommand() *cobra.Command {
	o := &handoverOptions{hubFlags: hubFlags{allNamespaces: true}}
	cmd := &cobra.Command{
		Use:   "handover",
		Short: "Say on one page what a move from Hive, or back, would change",
		Long: `Say on one page what a move from Hive's MachinePool controller, or back to it, would change.

It reads the whole hub and its clusters, and writes nothing. It exits 0 if pools would
get only poolkeeper's labels and annotations, 1 for changes, and 2 for a problem or an
error. A cluster that is hibernating, paused or not installed is listed, and is no problem.`,
		Example: `  # From Hive to poolkeeper
  poolkeeper handover

  # Only the clusters that are to go first
  poolkeeper handover -l env=test

  # What would Hive resize, overwrite, delete or refuse?
  poolkeeper handover --to hive`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              o.connected(o.run),
	}
	o.attachHub(cmd)
	attachOutputFlag(cmd, &o.format)
	controllers := []string{string(view.Poolkeeper), string(view.Hive)}
	cmd.Flags().Var(settings.OneOf(&o.to, controllers[0], controllers...), "to",
		"the `controller` that is to get the pools: poolkeeper or hive")
	completeFlag(cmd, "to", cobra.FixedCompletions(controllers, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (o *handoverOptions) run(cmd *cobra.Command, hub target) error {
	handover, err := hub.Handover(cmd.Context(), hub.scope, view.Controller(o.to),
		terminal.Progress(cmd.ErrOrStderr(), "Checking clusters"))
	if err != nil {
		return err
	}
	return cmp.Or(write(cmd.OutOrStdout(), o.format, handover, handover.Print),
		outcome(handover.Verdict == view.VerdictProblems, handover.Verdict == view.VerdictChanges))
}
