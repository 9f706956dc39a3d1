// Package cli is poolkeeper's command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// exitCode ends a command that has already said all there is to say.
type exitCode int

const (
	exitChanges exitCode = 1
	exitError   exitCode = 2
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// Main runs the command that args name, args[0] being the program, and returns its exit code.
// SIGINT and SIGTERM end the command's context.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	root := newRootCommand()
	root.SetArgs(args[1:])
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	root.PrintErrln("error:", err)
	return int(exitError)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "poolkeeper",
		Short:         "Keep OpenShift MachineSets in step with Hive MachinePools",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newRunCommand())
	root.AddCommand(nodeCommands()...)
	root.AddCommand(newVersionCommand())
	return root
}
