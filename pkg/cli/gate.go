package cli

import (
	"github.com/spf13/cobra"

	"poolkeeper.io/poolkeeper/pkg/controllers/gate"
)

func newGateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gate",
		Short: "Keep Nodes tainted until they meet their NodeReadinessRules",
		Long: `Keep Nodes tainted until they meet their NodeReadinessRules.

It runs in the cluster whose Nodes it gates, in place of node-readiness-controller,
and waits for as long as that controller holds its Lease, or another gate its own.`,
	}
	gate.Operator().Attach(cmd)
	return cmd
}
