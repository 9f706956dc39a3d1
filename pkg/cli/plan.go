package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"poolkeeper.io/poolkeeper/pkg/cli/inspect"
	"poolkeeper.io/poolkeeper/pkg/cli/poolfile"
	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/settings"
)

type planOptions struct {
	hubFlags

	format       string
	files        []string
	recursive    bool
	prune        bool
	skipInactive bool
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
  poolkeeper plan -n prod prod-worker

  # An edit, before it is applied
  poolkeeper plan -f pool.yaml

  # A folder that holds all pools of the canary clusters, before it is synced
  poolkeeper plan -A -l wave=canary --prune --skip-inactive -R -f pools/

  # The problems of a whole fleet, for a script
  poolkeeper plan -A -o json | jq '.pools[].problems[]'`,
		RunE: o.run,
	}
	o.attach(cmd)
	attachOutputFlag(cmd, &o.format)
	cmd.Flags().StringArrayVarP(&o.files, "filename", "f", nil,
		"`path` of a file or folder, or - for standard input, "+
			"with pools to plan as if they were applied; may be repeated")
	cmd.Flags().BoolVarP(&o.recursive, "recursive", "R", false, "also read the folders within those given by -f")
	cmd.Flags().BoolVar(&o.prune, "prune", false,
		"with -f, also plan the deletion of the pools in scope (-n, -A, -l) that the files lack")
	cmd.Flags().BoolVar(&o.skipInactive, "skip-inactive", false,
		"pass over clusters that are hibernating, paused, not installed or not there")
	cmd.Flags().Var(settings.PositiveDuration(&o.grace, defaultRegistrationGrace), "registration-grace",
		"the controller's setting, by which to tell the Machines that are overdue")
	cobra.CheckErr(cmd.MarkFlagFilename("filename", "yaml", "yml", "json"))
	return cmd
}

func (o *planOptions) run(cmd *cobra.Command, args []string) error {
	if o.prune && len(o.files) == 0 {
		return errors.New("--prune needs -f, with the pools that are to stay")
	}
	hub, subjects, err := o.subjects(cmd, args)
	if err != nil {
		return err
	}
	plan, err := hub.Plan(cmd.Context(), subjects, terminal.Progress(cmd.ErrOrStderr(), "Planning clusters"))
	if err != nil {
		return err
	}
	if o.skipInactive {
		plan = plan.WithoutInactive()
	}
	switch err := write(cmd.OutOrStdout(), o.format, plan, plan.Print); {
	case err != nil:
		return err
	case plan.Summary.Problems > 0:
		return exitError
	case plan.Summary.Changes > 0:
		return exitChanges
	default:
		return nil
	}
}

// subjects reports the faults of all files together, and then plans none of them.
func (o *planOptions) subjects(cmd *cobra.Command, args []string) (*inspect.Hub, []inspect.Subject, error) {
	hub, hubErr := o.connect(cmd, args)
	if len(o.files) == 0 {
		if hubErr != nil {
			return nil, nil, hubErr
		}
		subjects, err := hub.Stored(cmd.Context(), hub.scope)
		return hub.Hub, subjects, err
	}

	manifests, readErr := o.readFiles(cmd)
	if o.prune && errors.Is(readErr, poolfile.ErrNoPools) { // The last pool has left the files.
		readErr = nil
	}
	if hubErr != nil {
		return nil, nil, errors.Join(readErr, hubErr)
	}
	if name := hub.scope.Name; name != "" {
		manifests = slices.DeleteFunc(manifests, func(m poolfile.Manifest) bool { return m.Key.Name != name })
		if len(manifests) == 0 && readErr == nil && !o.prune {
			return nil, nil, fmt.Errorf("there is no MachinePool %q in the files", name)
		}
	}
	placeErr := poolfile.Place(manifests, hub.namespace, o.namespace != "" && !o.allNamespaces)
	subjects, err := hub.AsApplied(cmd.Context(), manifests)
	if err := errors.Join(readErr, placeErr, err); err != nil {
		return nil, nil, err
	}
	subjects, err = hub.Selected(cmd.Context(), hub.scope, subjects)
	if err != nil || !o.prune {
		return hub.Hub, subjects, err
	}
	pruned, err := hub.Pruned(cmd.Context(), hub.scope, manifests)
	return hub.Hub, append(subjects, pruned...), err
}

// readFiles gives up when the command is interrupted, which a read from a terminal or a pipe would not notice.
func (o *planOptions) readFiles(cmd *cobra.Command) ([]poolfile.Manifest, error) {
	var manifests []poolfile.Manifest
	read := make(chan error, 1)
	go func() {
		var err error
		manifests, err = poolfile.Read(o.files, o.recursive, cmd.InOrStdin())
		read <- err
	}()
	select {
	case err := <-read:
		return manifests, err
	case <-cmd.Context().Done():
		return nil, cmd.Context().Err()
	}
}
