package cli

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/settings"
)

const (
	formatText = "text"
	formatJSON = "json"
	formatYAML = "yaml"

	formatWide     = "wide"
	formatMarkdown = "markdown"
	formatCSV      = "csv"
)

// attachOutputFlag offers the formats that write knows, and any more.
func attachOutputFlag(cmd *cobra.Command, format *string, more ...string) {
	formats := append([]string{formatText, formatJSON, formatYAML}, more...)
	choice := strings.Join(formats[:len(formats)-1], ", ") + " or " + formats[len(formats)-1]
	cmd.Flags().VarP(settings.Parsed(format, formatText, "format", func(text string) (string, error) {
		if !slices.Contains(formats, text) {
			return "", errors.New("must be " + choice)
		}
		return text, nil
	}), "output", "o", choice)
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
