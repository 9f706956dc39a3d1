package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"poolkeeper.io/poolkeeper/pkg/cli"
)

// commandsPage describes the commands by their own help and flags.
func commandsPage() string {
	root := cli.NewCommand()
	root.InitDefaultCompletionCmd()
	var page strings.Builder
	page.WriteString(notice("pkg/cli") + "# Commands\n\n" +
		"Every command also takes `-h` or `--help`. [JSON output](generated/json.md) has the fields of `-o json`,\n" +
		"and [Operations](operations.md#using-the-commands) the permissions that each command needs.\n\n" +
		"| Command | What it does |\n|---|---|\n")
	for _, cmd := range root.Commands() {
		fmt.Fprintf(&page, "| [`%s`](#%s) | %s |\n",
			cmd.Name(), strings.ReplaceAll(cmd.CommandPath(), " ", "-"), cmd.Short)
	}
	for _, cmd := range root.Commands() {
		describe(&page, cmd, "##")
	}
	return page.String()
}

func describe(page *strings.Builder, cmd *cobra.Command, heading string) {
	// Cobra's own help for each shell is laid out for a terminal, and is left to --help.
	text := cmd.Long
	if text == "" || cmd.Parent().Name() == "completion" {
		text = cmd.Short + "."
	}
	usage := cmd.UseLine()
	if cmd.HasSubCommands() {
		usage += " COMMAND"
	}
	fmt.Fprintf(page, "\n%s %s\n\n%s\n\n```\n%s\n```\n", heading, cmd.CommandPath(), strings.TrimSpace(text), usage)
	if cmd.Example != "" {
		fmt.Fprintf(page, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
	}
	if cmd.HasAvailableFlags() {
		page.WriteString("\n| Flag | Default | Meaning |\n|---|---|---|\n")
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { page.WriteString(flagRow(flag)) })
	}
	for _, child := range cmd.Commands() {
		describe(page, child, heading+"#")
	}
}

func flagRow(flag *pflag.Flag) string {
	if flag.Hidden {
		return ""
	}
	value, usage := pflag.UnquoteUsage(flag)
	spelling := strings.TrimSpace("--" + flag.Name + " " + value)
	if flag.Shorthand != "" {
		spelling = "-" + flag.Shorthand + ", " + spelling
	}
	fallback := ""
	if flag.DefValue != "" && flag.DefValue != "[]" {
		fallback = "`" + flag.DefValue + "`"
	}
	return row("`"+spelling+"`", fallback, usage)
}
