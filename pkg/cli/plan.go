package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"poolkeeper.io/poolkeeper/pkg/cli/inspect"
	"poolkeeper.io/poolkeeper/pkg/cli/poolfile"
	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/settings"
)

type planOptions struct {
	hubFlags

	format string
	files  []string

	recursive, prune, skipInactive, changedOnly bool
	// A limit is negative if there is none.
	maxReplaced, maxRemoved int
}

func newPlanCommand() *cobra.Command {
	o := &planOptions{}
	cmd := &cobra.Command{
		Use:   "plan [POOL]",
		Short: "Show what the controller would change, and why",
		Long: `Show what the controller's next pass would change on each pool's cluster, and why.

It writes nothing, and the controller need not be running. It exits 0 if there is
nothing to change, 1 if there is, and 2 for a problem or an error.`,
		Example: `  # What would a switch from Hive change?
  poolkeeper plan -A

  # One pool
  poolkeeper plan prod/prod-worker

  # An edit, before it is applied
  poolkeeper plan -f pool.yaml

  # A folder that holds all pools of the canary clusters, before it is synced
  poolkeeper plan -A -l wave=canary --prune --skip-inactive -R -f pools/

  # A pull request's check, and its comment
  poolkeeper plan -A --prune --skip-inactive --changed-only --max-removed=20 -R -f pools/ -o markdown

  # The problems of a whole fleet, for a script
  poolkeeper plan -A -o json | jq '.pools[].problems[]'`,
		RunE: o.run,
	}
	o.attach(cmd)
	attachOutputFlag(cmd, &o.format, formatMarkdown)
	cmd.Flags().StringArrayVarP(&o.files, "filename", "f", nil,
		"`path` of a file or folder, or - for standard input, "+
			"with pools, ClusterDeployments and a RolloutPolicy to plan as if they were applied; may be repeated")
	cmd.Flags().BoolVarP(&o.recursive, "recursive", "R", false, "also read the folders within those given by -f")
	cmd.Flags().BoolVar(&o.prune, "prune", false,
		"with -f, also plan the deletion of the pools in scope (-n, -A, -l) that the files lack")
	cmd.Flags().BoolVar(&o.skipInactive, "skip-inactive", false,
		"pass over clusters that are hibernating, paused, not installed or being deleted")
	cmd.Flags().BoolVar(&o.changedOnly, "changed-only", false,
		"with -f, leave out the pools that the hub has as the files do, and read none of their clusters")
	cmd.Flags().Var(settings.IntBetween(&o.maxReplaced, -1, 0, math.MaxInt32), "max-replaced",
		"make it a problem if more Machines than this are replaced; by default there is no limit")
	cmd.Flags().Var(settings.IntBetween(&o.maxRemoved, -1, 0, math.MaxInt32), "max-removed",
		"make it a problem if more Machines than this are removed; by default there is no limit")
	cmd.Flags().Var(settings.PositiveDuration(&o.grace, defaultRegistrationGrace), "registration-grace",
		"the controller's setting, by which to tell the Machines that are overdue")
	cobra.CheckErr(cmd.MarkFlagFilename("filename", "yaml", "yml", "json"))
	return cmd
}

func (o *planOptions) run(cmd *cobra.Command, args []string) error {
	if o.prune && len(o.files) == 0 {
		return errors.New("--prune needs -f, with the pools that are to stay")
	}
	if o.changedOnly && len(o.files) == 0 {
		return errors.New("--changed-only needs -f, with the pools to compare with the hub's")
	}
	proposal, err := o.proposal(cmd, args)
	if err != nil {
		return err
	}
	if o.changedOnly {
		proposal.KeepChanged()
	}
	plan, err := proposal.Plan(cmd.Context(), terminal.Progress(cmd.ErrOrStderr(), "Planning clusters"))
	if err != nil {
		return err
	}
	if o.skipInactive {
		plan = plan.WithoutInactive()
	}
	plan = plan.Limited(o.maxReplaced, o.maxRemoved)
	if o.format == formatMarkdown {
		_, err = io.WriteString(cmd.OutOrStdout(), plan.Markdown())
	} else {
		err = write(cmd.OutOrStdout(), o.format, plan, plan.Print)
	}
	return cmp.Or(err, outcome(plan.Summary.Problems > 0, plan.Summary.Changes > 0))
}

// proposal reports the faults of all files together, and then plans none of them.
func (o *planOptions) proposal(cmd *cobra.Command, args []string) (*inspect.Proposal, error) {
	ctx := cmd.Context()
	hub, hubErr := o.connect(cmd, args)
	if len(o.files) == 0 {
		if hubErr != nil {
			return nil, hubErr
		}
		return hub.Stored(ctx, hub.scope)
	}

	input, readErr := o.readFiles(cmd)
	if o.prune && readErr == nil && len(input.Pools) == 0 { // A render that went wrong must not pass for a deletion.
		readErr = poolfile.ErrNoPools(o.files)
	}
	if hubErr != nil {
		return nil, errors.Join(readErr, hubErr)
	}
	if name := hub.scope.Name; name != "" && len(input.Pools) > 0 {
		input.Pools = slices.DeleteFunc(input.Pools, func(m poolfile.Manifest) bool {
			return m.Key.Name != name || (hub.qualified && cmp.Or(m.Key.Namespace, hub.namespace) != hub.namespace)
		})
		if len(input.Pools) == 0 && readErr == nil && !o.prune {
			return nil, fmt.Errorf("there is no MachinePool %q in the files", args[0])
		}
	}
	confined := hub.qualified || (o.namespace != "" && !o.allNamespaces)
	placeErr := errors.Join(poolfile.Place(input.Pools, hub.namespace, confined),
		poolfile.Place(input.Clusters, hub.namespace, false))
	input.Clusters = slices.DeleteFunc(input.Clusters,
		func(m poolfile.Manifest) bool { return confined && m.Key.Namespace != hub.namespace })
	proposal, err := hub.AsApplied(ctx, input)
	if err := errors.Join(readErr, placeErr, err); err != nil {
		return nil, err
	}
	if o.prune {
		err = proposal.AddPruned(ctx, hub.scope)
	}
	if err == nil {
		err = proposal.AddAffected(ctx, hub.scope)
	}
	if err == nil {
		err = proposal.Select(ctx, hub.scope)
	}
	return proposal, err
}

// readFiles gives up when the command is interrupted, which a read from a terminal or a pipe would not notice.
func (o *planOptions) readFiles(cmd *cobra.Command) (poolfile.Input, error) {
	var input poolfile.Input
	read := make(chan error, 1)
	go func() {
		var err error
		input, err = poolfile.Read(o.files, o.recursive, cmd.InOrStdin())
		read <- err
	}()
	select {
	case err := <-read:
		return input, err
	case <-cmd.Context().Done():
		return poolfile.Input{}, cmd.Context().Err()
	}
}
