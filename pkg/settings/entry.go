package settings

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

const (
	// maxValueBytes is what a standard SSM parameter holds.
	maxValueBytes = 4096

	commandLineOnly = "poolkeeper.io/command-line-only"
)

// entry is one setting as a source spells it.
type entry struct {
	name, value string
	// origin is where a person finds it: a file and line, or a parameter.
	origin string
	secret bool
}

// CommandLineOnly marks flags that are needed before any source can be read.
func CommandLineOnly(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flags.Lookup(name).Annotations = map[string][]string{commandLineOnly: nil}
	}
}

// checkName says why name cannot come from a source, if it cannot.
func checkName(flags *pflag.FlagSet, name string) error {
	flag := flags.Lookup(name)
	if flag == nil || name == "help" {
		return fmt.Errorf("unknown setting; %s", suggest(flags, name))
	}
	if _, only := flag.Annotations[commandLineOnly]; only {
		return fmt.Errorf("this is needed to start, so give it on the command line as --%s", name)
	}
	return nil
}

func suggest(flags *pflag.FlagSet, name string) string {
	letters := strings.NewReplacer("-", "", "_", "", " ", "", ".", "").Replace
	hint := "--help lists the names"
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != name && strings.EqualFold(letters(flag.Name), letters(name)) {
			hint = "did you mean " + flag.Name + "?"
		}
	})
	return hint
}

func (e entry) set(flag *pflag.Flag) error {
	if len(e.value) > maxValueBytes {
		return e.wrap(fmt.Errorf("longer than the limit of %d bytes", maxValueBytes))
	}
	value := strings.TrimSpace(e.value)
	isBool := flag.Value.Type() == "bool"
	if isBool {
		value = fromYAMLBool(value)
	}
	switch err := flag.Value.Set(value); {
	case err == nil:
		return nil
	case isBool:
		return e.wrap(errors.New("must be true or false"))
	case e.secret: // Parsers quote their input, whole or in part.
		return e.wrap(fmt.Errorf("not a valid value for --%s", flag.Name))
	default:
		return e.wrap(err)
	}
}

// fromYAMLBool accepts the spellings that Kubernetes manifests do.
func fromYAMLBool(value string) string {
	switch strings.ToLower(value) {
	case "yes", "on":
		return "true"
	case "no", "off":
		return "false"
	}
	return value
}

// wrap names the entry in err, quoted so that it stays text in a terminal.
func (e entry) wrap(err error) error {
	if e.secret {
		return fmt.Errorf("%s: %.100q (a SecureString): %w", e.origin, e.name, err)
	}
	return fmt.Errorf("%s: %.100q = %.200q: %w", e.origin, e.name, e.value, err)
}
