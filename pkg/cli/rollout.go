package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"poolkeeper.io/poolkeeper/pkg/cli/inspect"
	"poolkeeper.io/poolkeeper/pkg/cli/steer"
	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/settings"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

func newRolloutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Follow and steer changes across the fleet",
		Long: `Follow and steer changes across the fleet, which the hub's RolloutPolicy stages.

These commands read and write only the hub. They exit 0, or 2 for an error.`,
		// Cobra would answer a mistyped "pause" with its help and exit 0.
		RunE: func(cmd *cobra.Command, args []string) error {
			names := strings.Join(order.Map(cmd.Commands(), (*cobra.Command).Name), ", ")
			if len(args) == 0 {
				return fmt.Errorf("rollout needs a command: %s", names)
			}
			return fmt.Errorf("unknown command %q: rollout has %s", args[0], names)
		},
	}
	cmd.AddCommand(newRolloutStatusCommand(), newApproveCommand(), newSkipCommand(), newRestartCommand(),
		hubWide(&cobra.Command{
			Use:   "pause",
			Short: "Let no change and no step begin, anywhere",
			Long: `Let no change and no step begin, anywhere.

It sets the RolloutPolicy's spec.paused, and makes a policy without stages if there is none.
Steps under way finish, scaling goes on, and a failing pool still takes a revert.`,
		}, steer.Pause),
		hubWide(&cobra.Command{
			Use:   "resume",
			Short: "End a pause, and release abandoned changes",
			Long: `End a pause, and release abandoned changes.

Those are held with RolloutAbandoned, because a pool gave up its own change while they waited.
Nothing has proven them, so see "rollout status" first.`,
		}, steer.Resume))
	return cmd
}

// hubWide completes a command without arguments.
func hubWide(cmd *cobra.Command, act func(context.Context, *inspect.Hub) (string, error)) *cobra.Command {
	var flags hubFlags
	flags.attachSource(cmd)
	cmd.Args, cmd.ValidArgsFunction = cobra.NoArgs, cobra.NoFileCompletions
	cmd.RunE = flags.steer(func(cmd *cobra.Command, hub target) (string, error) { return act(cmd.Context(), hub.Hub) })
	return cmd
}

// steer runs a write, and prints its report.
func (f *hubFlags) steer(act func(*cobra.Command, target) (string, error)) func(*cobra.Command, []string) error {
	return f.connected(func(cmd *cobra.Command, hub target) error {
		report, err := act(cmd, hub)
		page := terminal.Page{Screen: terminal.Detect(cmd.OutOrStdout())}
		for line := range strings.Lines(report) {
			page.Linef(0, terminal.Plain, "%s", line)
		}
		_, writeErr := io.WriteString(cmd.OutOrStdout(), page.String())
		return cmp.Or(err, writeErr)
	})
}

func newRolloutStatusCommand() *cobra.Command {
	var flags hubFlags
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show how far the changes have come, stage by stage",
		Long: `Show how far the changes have come, stage by stage.

It counts each stage's pools, names those that are under way or failing and why, and ends
with the next step. It writes nothing, and exits 0 whatever the pools' health.`,
		Example: `  # Kept up to date
  poolkeeper rollout status --watch
  # The failing pools, for a script
  poolkeeper rollout status -o json | jq '.pools[] | select(.state == "Failing")'`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	var screen display[view.Rollout]
	show := func(r view.Rollout) error {
		return screen.show(r, r.Warnings, func(page *terminal.Page) { r.Print(page, time.Now()) })
	}
	cmd.RunE = flags.connected(func(cmd *cobra.Command, hub target) error {
		if screen.watch {
			return hub.WatchRollout(cmd.Context(), show, screen.interrupted)
		}
		rollout, err := hub.Rollout(cmd.Context())
		if err != nil {
			return err
		}
		return show(rollout)
	})
	flags.attachSource(cmd)
	screen.attach(cmd)
	return cmd
}

func newApproveCommand() *cobra.Command {
	var flags hubFlags
	cmd := &cobra.Command{
		Use:   "approve STAGE",
		Short: "Approve the changes that wait in a stage now",
		Long: `Approve the changes that wait in a stage now.

A later edit needs an approval of its own. The earlier stages still go first.`,
		Example: `  poolkeeper rollout approve production`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.steer(func(cmd *cobra.Command, hub target) (string, error) {
				return steer.Approve(cmd.Context(), hub.Hub, args[0])
			})(cmd, nil)
		},
		ValidArgsFunction: flags.completeStage,
	}
	flags.attachSource(cmd)
	return cmd
}

func newSkipCommand() *cobra.Command {
	var flags hubFlags
	cmd := &cobra.Command{
		Use:   "skip POOL",
		Short: "Let the others go on without one pool's present change",
		Long: `Let the others go on without one pool's present change.

The pool keeps its turn, or still gets it. Its next change holds others back again.`,
		Example: `  poolkeeper rollout skip dev/dev-worker`,
		RunE: flags.steer(func(cmd *cobra.Command, hub target) (string, error) {
			return steer.Skip(cmd.Context(), hub.Hub, hub.scope)
		}),
	}
	flags.attachSource(cmd)
	flags.attachNamespace(cmd)
	cmd.Args = cobra.ExactArgs(1)
	return cmd
}

func newRestartCommand() *cobra.Command {
	var flags hubFlags
	var dryRun string
	cmd := &cobra.Command{
		Use:   "restart [POOL]",
		Short: "Replace the present Machines of pools",
		Long: `Replace the present Machines of pools.

It sets the annotation poolkeeper.io/replace-before to now, on one pool or on those that -n, -A
and -l select. That is a change like any other: under a RolloutPolicy it goes stage by stage,
and else every pool begins at once.`,
		Example: `  # One pool
  poolkeeper rollout restart prod/prod-worker
  # Which pools would a restart of the test clusters take?
  poolkeeper rollout restart -A -l env=test --dry-run`,
		PreRunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 && flags.namespace == "" && !flags.allNamespaces && flags.clusters.Empty() {
				return errors.New("name a pool, or select pools with -n, -A or -l")
			}
			return nil
		},
		RunE: flags.steer(func(cmd *cobra.Command, hub target) (string, error) {
			return steer.Restart(cmd.Context(), hub.Hub, hub.scope, steer.DryRun(dryRun),
				terminal.Progress(cmd.ErrOrStderr(), "Annotating pools"))
		}),
	}
	flags.attachSource(cmd)
	flags.attachSelector(cmd)
	flags.attachNamespace(cmd)
	modes := []string{string(steer.NoDryRun), string(steer.ClientDryRun), string(steer.ServerDryRun)}
	cmd.Flags().VarPF(settings.OneOf(&dryRun, modes[0], modes...), "dry-run", "",
		"only list the pools; in the `mode` server, the hub also checks each write").NoOptDefVal = modes[1]
	completeFlag(cmd, "dry-run", cobra.FixedCompletions(modes, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}
