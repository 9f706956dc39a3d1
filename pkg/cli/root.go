// Package cli is poolkeeper's command line.
package cli

//go:generate go run ../../hack/refdocs ../..

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// exitCode ends a command that has already said all there is to say.
type exitCode int

const (
	// exitUnfinished is for changes that are still to be made, and for a wait that has timed out.
	exitUnfinished exitCode = 1
	exitError      exitCode = 2
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// outcome is nil if neither holds.
func outcome(failed, unfinished bool) error {
	switch {
	case failed:
		return exitError
	case unfinished:
		return exitUnfinished
	default:
		return nil
	}
}

// Main runs the command that args name, args[0] being the program, and returns its exit code.
// SIGINT and SIGTERM end the command's context.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	root := NewCommand()
	root.SetArgs(adaptToPlugin(root, args))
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
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	printError(stderr, err)
	return int(exitError)
}

// printError gives each of several joined errors a line. Their text may come from a file or a server.
func printError(stderr io.Writer, err error) {
	const mostLines, longestLine = 50, 2000
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	_, joined := err.(interface{ Unwrap() []error })
	for i, line := range lines[:min(len(lines), mostLines)] {
		if i == 0 || joined {
			line = "error: " + line
		}
		fmt.Fprintln(stderr, phrase.Clip(line, longestLine))
	}
	if len(lines) > mostLines {
		fmt.Fprintf(stderr, "... and %d more\n", len(lines)-mostLines)
	}
}

// adaptToPlugin makes the help speak of kubectl or oc if the program is installed as their plugin,
// and returns the arguments to run with.
func adaptToPlugin(root *cobra.Command, args []string) []string {
	switch host, _, _ := strings.Cut(filepath.Base(args[0]), "-"+root.Name()); host {
	case "kubectl_complete", "oc_complete":
		return append([]string{cobra.ShellCompRequestCmd}, args[1:]...)
	case "kubectl", "oc":
		name := root.Name()
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: host + " " + name}
		for commands := root.Commands(); len(commands) > 0; {
			cmd := commands[0]
			commands = slices.Concat(commands[1:], cmd.Commands())
			cmd.Example = strings.ReplaceAll(cmd.Example, "  "+name+" ", "  "+root.DisplayName()+" ")
		}
	}
	return args[1:]
}

// NewCommand returns the tree of commands.
func NewCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "poolkeeper",
		Short:         "Keep OpenShift MachineSets in step with Hive MachinePools",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newRunCommand(), newPlanCommand(), newStatusCommand(), newWaitCommand(), newMachinesCommand(),
		newRolloutCommand(), newHandoverCommand(), newGateCommand(), newReportCommand(), newVersionCommand())
	return root
}
