package cli

import (
	"fmt"
	"reflect"
	"time"

	"github.com/spf13/cobra"

	"poolkeeper.io/poolkeeper/pkg/cli/inspect"
	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/settings"
)

type statusOptions struct {
	hubFlags

	format         string
	watch          bool
	leaseNamespace string
}

func newStatusCommand() *cobra.Command {
	o := &statusOptions{}
	cmd := &cobra.Command{
		Use:   "status [POOL]",
		Short: "Show the health of pools, worst first",
		Long: `Show the health of pools, worst first, as the hub has it.

For one pool, it shows the conditions, and from the pool's cluster the MachineSets, their
subnets and the Machines that are not ready. It warns if the controller's Lease is stale.
It writes nothing. It exits 0 whatever the pools' health, and 2 for an error.`,
		Example: `  # The whole fleet, kept up to date
  poolkeeper status -A --watch

  # One pool in detail
  poolkeeper status -n prod prod-worker

  # The pools that need attention, for a script
  poolkeeper status -A -o json | jq -r '.pools[] | select(.state != "Healthy") | .name'`,
		RunE: o.run,
	}
	o.attach(cmd)
	attachOutputFlag(cmd, &o.format)
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "show the status again whenever it changes")
	cmd.Flags().StringVar(&o.leaseNamespace, "leader-election-namespace", "",
		"`namespace` of the controller's Leases; else any")
	cmd.Flags().Var(settings.PositiveDuration(&o.grace, defaultRegistrationGrace),
		"registration-grace",
		"the controller's setting, by which to tell whether a named pool's status is stale")
	return cmd
}

func (o *statusOptions) run(cmd *cobra.Command, args []string) error {
	hub, err := o.connect(cmd, args)
	if err != nil {
		return err
	}
	if o.watch {
		return hub.Watch(cmd.Context(), hub.scope, o.leaseNamespace, o.watcher(cmd))
	}
	status, err := hub.Status(cmd.Context(), hub.scope, o.leaseNamespace)
	if err != nil {
		return err
	}
	return o.show(cmd, status)
}

// show puts the warnings last, where a long table does not scroll them away.
func (o *statusOptions) show(cmd *cobra.Command, status view.Status) error {
	err := write(cmd.OutOrStdout(), o.format, status, func(page *terminal.Page) {
		if o.watch {
			page.Clear()
		}
		status.Print(page, time.Now())
	})
	for _, warning := range status.Warnings {
		cmd.PrintErrln("warning:", terminal.Safe(warning.Message+" "+warning.Remedy))
	}
	return err
}

// watcher redraws a terminal. Elsewhere it adds each status that differs from the one before.
func (o *statusOptions) watcher(cmd *cobra.Command) inspect.Watcher {
	out := cmd.OutOrStdout()
	redraws := o.format == formatText && terminal.Detect(out).Redraws
	separator := map[string]string{formatText: "\n", formatYAML: "---\n"}[o.format]
	var last *view.Status
	interrupted := false
	return inspect.Watcher{
		Show: func(status view.Status) error {
			if last != nil && !redraws {
				if !interrupted && reflect.DeepEqual(*last, status) {
					return nil
				}
				fmt.Fprint(out, separator)
			}
			last, interrupted = &status, false
			return o.show(cmd, status)
		},
		Interrupted: func(err error) {
			if !interrupted {
				cmd.PrintErrln("warning: this may be out of date; trying again:", terminal.Safe(err.Error()))
			}
			interrupted = true
		},
	}
}
