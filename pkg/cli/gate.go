package cli

import "github.com/spf13/cobra"

// nodeCommands are the commands that run inside a cluster whose Nodes are gated.
func nodeCommands() []*cobra.Command { return nil }
