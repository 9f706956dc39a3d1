package cli

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/settings"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

type statusOptions struct {
	hubFlags

	screen         display[view.Status]
	states         []view.State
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
  poolkeeper status prod/prod-worker

  # What is broken, and why
  poolkeeper status -A --state NotReady,Halted -o wide

  # The pools that need attention, for a script
  poolkeeper status -A -o json | jq -r '.pools[] | select(.state != "Healthy") | .name'`,
		RunE: o.connected(o.run),
	}
	o.attach(cmd)
	o.screen.attach(cmd, formatWide)
	names := order.Map(view.States(), func(state view.State) string { return string(state) })
	cmd.Flags().Func("state", "take only the pools in these `states`, with commas between them; may be repeated",
		func(text string) error {
			for word := range strings.SplitSeq(text, ",") {
				i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, word) })
				if i < 0 {
					return errors.New("must be one of " + strings.Join(names, ", "))
				}
				o.states = append(o.states, view.State(names[i]))
			}
			return nil
		})
	completeFlag(cmd, "state", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().StringVar(&o.leaseNamespace, "leader-election-namespace", "",
		"`namespace` of the controller's Leases; else any")
	cmd.Flags().Var(settings.PositiveDuration(&o.grace, defaultRegistrationGrace),
		"registration-grace",
		"the controller's setting, by which to tell whether a named pool's status is stale")
	return cmd
}

func (o *statusOptions) run(cmd *cobra.Command, hub target) error {
	if o.screen.watch {
		return hub.Watch(cmd.Context(), hub.scope, o.leaseNamespace, o.show, o.screen.interrupted)
	}
	status, err := hub.Status(cmd.Context(), hub.scope, o.leaseNamespace)
	if err != nil {
		return err
	}
	return o.show(status)
}

func (o *statusOptions) show(status view.Status) error {
	status = status.Only(o.states)
	return o.screen.show(status, status.Warnings, func(page *terminal.Page) {
		status.Print(page, time.Now(), o.screen.format == formatWide)
	})
}
