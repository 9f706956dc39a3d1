// Package settings fills a command's flags from a YAML file and from AWS SSM Parameter Store.
//
// Every setting is a flag. The command line beats the file, and the file beats SSM.
// What has not arrived yet is awaited; only what is wrong is an error.
package settings

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
)

// Awaited is something that start-up waits for.
type Awaited struct {
	// What comes from a small fixed set, so that it can label a metric.
	What string
	// Detail tells a person what exactly is missing.
	Detail string
}

// Loader reads the sources that its own flags name.
type Loader struct {
	flags    *pflag.FlagSet
	file     string
	ssmPath  string
	required []string
	// applied is what the last Load set, so that the next can undo what has been withdrawn since.
	applied map[string]entry
}

// NewLoader adds --config, --config-ssm-path and --config-require to flags.
// The flags that it fills must each hold one value, and accept their own default.
func NewLoader(flags *pflag.FlagSet) *Loader {
	l := &Loader{flags: flags}
	flags.StringVar(&l.file, "config", "", "YAML `file` of settings, keyed by flag name; awaited until it exists")
	flags.StringVar(&l.ssmPath, "config-ssm-path", "",
		"AWS SSM `path` whose parameters are settings, named as the flags; awaited until it holds one")
	flags.StringSliceVar(&l.required, "config-require", nil, "`names` of settings to wait for, separated by commas")
	CommandLineOnly(flags, "config", "config-ssm-path", "config-require")
	return l
}

// Pending is what is awaited before the first Load returns, which SSM can hold up.
func (l *Loader) Pending() []Awaited {
	if l.ssmPath == "" {
		return nil
	}
	return []Awaited{{What: "ssm", Detail: "SSM has not answered for path " + l.ssmPath + " yet"}}
}

// Load reads every source afresh and sets the flags that the command line left alone. Call it until it awaits nothing:
// only then do the flags hold their final values. An error means that a setting is wrong, and waiting will not help.
func (l *Loader) Load(ctx context.Context) ([]Awaited, error) {
	if err := l.checkOwnFlags(); err != nil {
		return nil, err
	}
	entries, awaited, err := l.read(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.apply(entries); err != nil {
		return nil, err
	}
	for _, name := range l.required {
		if _, found := l.applied[name]; !found && !l.flags.Changed(name) {
			awaited = append(awaited, Awaited{What: "setting", Detail: "required setting " + name + " is not set"})
		}
	}
	if len(awaited) == 0 {
		for _, name := range slices.Sorted(maps.Keys(l.applied)) {
			logr.FromContextOrDiscard(ctx).Info("Read a setting", "name", name, "from", l.applied[name].origin)
		}
	}
	return awaited, nil
}

func (l *Loader) checkOwnFlags() error {
	if l.ssmPath != "" && !strings.HasPrefix(l.ssmPath, "/") {
		return fmt.Errorf("--config-ssm-path %q must start with a slash", l.ssmPath)
	}
	for i, name := range l.required {
		l.required[i] = strings.TrimSpace(name)
		if err := checkName(l.flags, l.required[i]); err != nil {
			return fmt.Errorf("--config-require %q: %w", name, err)
		}
	}
	return nil
}

// read returns the entries of the sources that have arrived, the weaker source first.
func (l *Loader) read(ctx context.Context) (entries []entry, awaited []Awaited, err error) {
	if l.file != "" {
		entries, err = readFile(l.file)
		if errors.Is(err, fs.ErrNotExist) {
			awaited = append(awaited, Awaited{What: "config-file", Detail: "config file " + l.file + " does not exist"})
		} else if err != nil {
			return nil, nil, err
		}
	}
	if l.ssmPath == "" {
		return entries, awaited, nil
	}

	switch parameters, err := readSSM(ctx, l.ssmPath); {
	case err != nil:
		awaited = append(awaited,
			Awaited{What: "ssm", Detail: fmt.Sprintf("SSM path %s cannot be read: %v", l.ssmPath, err)})
	case len(parameters) == 0:
		awaited = append(awaited,
			Awaited{What: "ssm", Detail: "SSM path " + l.ssmPath + " is empty in this account and region"})
	case len(awaited) == 0: // Until the file is there, nobody knows which parameters it overrides.
		entries = append(parameters, entries...)
	}
	return entries, awaited, nil
}

// apply sets each flag from its last entry.
// An overridden value is never parsed, so a stronger source can cure a bad one.
func (l *Loader) apply(entries []entry) error {
	var wrong []error
	winners := map[string]entry{}
	for _, e := range entries {
		if err := checkName(l.flags, e.name); err != nil {
			wrong = append(wrong, e.wrap(err))
		} else if !l.flags.Changed(e.name) {
			winners[e.name] = e
		}
	}
	for name := range l.applied {
		if _, stays := winners[name]; !stays {
			flag := l.flags.Lookup(name)
			wrong = append(wrong, flag.Value.Set(flag.DefValue))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(winners)) {
		wrong = append(wrong, winners[name].set(l.flags.Lookup(name)))
	}
	l.applied = winners
	return joinFirst(wrong)
}

// joinFirst keeps the message short when the file is not a config file at all.
func joinFirst(errs []error) error {
	const shown = 10
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	if more := len(errs) - shown; more > 0 {
		errs = append(errs[:shown], fmt.Errorf("and %d more", more))
	}
	return errors.Join(errs...)
}
