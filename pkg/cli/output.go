package cli

import (
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/settings"
)

const (
	formatText = "text"
	formatJSON = "json"
	formatYAML = "yaml"
)

func attachOutputFlag(cmd *cobra.Command, format *string) {
	formats := []string{formatText, formatJSON, formatYAML}
	cmd.Flags().VarP(settings.Parsed(format, formatText, "format", func(text string) (string, error) {
		if !slices.Contains(formats, text) {
			return "", errors.New("must be text, json or yaml")
		}
		return text, nil
	}), "output", "o", "text, json or yaml")
	completeFlag(cmd, "output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

// write puts out a document, which layOut does for people.
func write[T any](out io.Writer, format string, document T, layOut func(*terminal.Page)) error {
	var text string
	var err error
	switch format {
	case formatJSON:
		text, err = terminal.JSON(document)
	case formatYAML:
		text, err = terminal.YAML(document)
	default:
		page := terminal.Page{Screen: terminal.Detect(out)}
		layOut(&page)
		text = page.String()
	}
	if err == nil {
		_, err = io.WriteString(out, text)
	}
	return err
}
