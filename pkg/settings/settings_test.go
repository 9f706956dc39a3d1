package settings_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"poolkeeper.io/poolkeeper/pkg/settings"
)

type values struct {
	grace, wait time.Duration
	workers     int
	level       string
	elect       bool
	selector    string
}

func defaults() values { return values{grace: time.Hour, wait: time.Minute, workers: 4, level: "info"} }

// command returns a loader for a command line, and the values that it fills.
func command(t *testing.T, args ...string) (*settings.Loader, *values) {
	t.Helper()
	var v values
	flags, d := pflag.NewFlagSet("test", pflag.ContinueOnError), defaults()
	flags.Var(settings.PositiveDuration(&v.grace, d.grace), "long-grace", "")
	flags.Var(settings.NonNegativeDuration(&v.wait, d.wait), "wait", "")
	flags.Var(settings.IntBetween(&v.workers, d.workers, 1, 100), "workers", "")
	flags.Var(settings.OneOf(&v.level, d.level, "info", "debug"), "level", "")
	flags.BoolVar(&v.elect, "elect", false, "")
	flags.StringVar(&v.selector, "selector", "", "")
	flags.Float64("ratio", 1, "")
	loader := settings.NewLoader(flags)
	require.NoError(t, flags.Parse(args))
	return loader, &v
}

func configPath(t *testing.T) string { return filepath.Join(t.TempDir(), "config.yaml") }

func write(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// awaited loads once, and returns a line for each thing that is awaited.
func awaited(t *testing.T, loader *settings.Loader) string {
	t.Helper()
	missing, err := loader.Load(t.Context())
	require.NoError(t, err)
	var lines strings.Builder
	for _, m := range missing {
		fmt.Fprintf(&lines, "%s: %s\n", m.What, m.Detail)
	}
	return lines.String()
}

func TestFileSetsFlags(t *testing.T) {
	loader, got := command(t, "--config", write(t, configPath(t), "\uFEFF# comment\r\n---\r\n"+
		"long-grace: &grace 1h30m\r\nwait: *grace\r\n---\r\n---\r\n"+
		`{"workers": "8", level: DEBUG, elect: Yes, selector: "!canary"}`))

	assert.Empty(t, awaited(t, loader))
	assert.Equal(t, values{90 * time.Minute, 90 * time.Minute, 8, "debug", true, "!canary"}, *got)
}

func TestEveryWayOfSavingGivesTheSameSettings(t *testing.T) {
	const text = "workers: 8\r\nlevel: debug\r\n"
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	for name, saved := range map[string]string{
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"CR":              strings.ReplaceAll(text, "\n", ""),
		"joined with cat": "\uFEFFworkers: 8\n\uFEFF---\nlevel: debug\n",
	} {
		loader, got := command(t, "--config", write(t, configPath(t), saved))
		assert.Empty(t, awaited(t, loader), name)
		assert.Equal(t, values{grace: time.Hour, wait: time.Minute, workers: 8, level: "debug"}, *got, name)
	}
}

func TestEmptyFileHasArrived(t *testing.T) {
	loader, got := command(t, "--config", write(t, configPath(t), ""))

	assert.Empty(t, awaited(t, loader))
	assert.Equal(t, defaults(), *got)
}

func TestWrongFileIsAnErrorThatNamesTheCause(t *testing.T) {
	var manyUnknown strings.Builder
	for i := range 25 {
		fmt.Fprintf(&manyUnknown, "key%d: 1\n", i)
	}
	for name, test := range map[string]struct{ text, want string }{
		"malformed":       {"wait: 0\nlong-grace: soon-ish", `:2: "long-grace" = "soon-ish": must be a duration`},
		"no unit":         {"long-grace: 25", `"25": must be a duration with a unit`},
		"zero":            {"long-grace: 0s", "must be more than zero"},
		"negative":        {"wait: -1s", "must not be negative"},
		"out of range":    {"workers: 101", "from 1 to 100"},
		"not a choice":    {"level: loud", "one of info, debug"},
		"not a boolean":   {"elect: maybe", "must be true or false"},
		"unknown":         {"colour: blue", `:1: "colour" = "blue": unknown setting`},
		"misspelt":        {"longGrace: 1m", "did you mean long-grace?"},
		"needed to start": {"config: other.yaml", "command line as --config"},
		"repeated":        {"wait: 1s\n---\nwait: 2s", `:3: "wait" = "2s": already set on line 1`},
		"no value":        {"selector:", `"selector" has no value`},
		"a list":          {"selector: [a, b]", "a setting is one value"},
		"a tag":           {"selector: !canary", "put quotes around"},
		"not a map":       {"long-grace=1m", `expected lines of "name: value"`},
		"not YAML":        {"wait: 1s\n\tworkers: 2", "line 2"},
		"unmarked UTF-16": {"a\x00:\x00 \x00b\x00", "nor UTF-16 with a byte order mark"},
		"no-break space":  {"\u00a0wait: 1s", `"\u00a0wait"`},
		"one after a key": {"wait: 1s\nworkers:\u00a02\nelect: true", "line 2 has a no-break space"},
		"one alone":       {"wait:\u00a01s", "line 1 has a no-break space"},
		"Latin-1":         {"selector: Zo\xeb\n", "save it as UTF-8"},
		"pasted":          {"```yaml\nwait: 1s\n```", "remove the Markdown fence"},
		"escape codes":    {`level: "\e[2J"`, `"\x1b[2J"`},
		"a long value":    {"selector: " + strings.Repeat("a", 4097), "limit of 4096 bytes"},
		"a large file":    {strings.Repeat("#", 256<<10+1), "limit of 262144 bytes"},
		"many mistakes":   {manyUnknown.String(), "and 15 more"},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, configPath(t), test.text)
			loader, _ := command(t, "--config", path, "--config-require=ratio")

			_, err := loader.Load(t.Context())
			require.ErrorContains(t, err, test.want)
			assert.ErrorContains(t, err, path)
		})
	}
}

func TestWrongConfigFlagsAreErrors(t *testing.T) {
	for arg, want := range map[string]string{
		"--config-require=wait,colour": `--config-require "colour": unknown setting`,
		"--config-ssm-path=poolkeeper": "must start with a slash",
		"--config=" + t.TempDir():      "not a regular file",
	} {
		loader, _ := command(t, arg)
		_, err := loader.Load(t.Context())
		assert.ErrorContains(t, err, want)
	}
}

func TestFileAndRequiredSettingsAreAwaited(t *testing.T) {
	path := configPath(t)
	loader, got := command(t, "--config", path, "--config-require=long-grace, wait", "--wait=1s")
	const noGrace = "setting: required setting long-grace is not set\n"
	assert.Equal(t, "config-file: config file "+path+" does not exist\n"+noGrace, awaited(t, loader))

	write(t, path, "workers: 9")
	assert.Equal(t, noGrace, awaited(t, loader))

	write(t, path, "long-grace: 2m")
	assert.Empty(t, awaited(t, loader))
	assert.Equal(t, 2*time.Minute, got.grace)
	assert.Equal(t, defaults().workers, got.workers, "a setting withdrawn during the wait leaves no trace")
}

func FuzzFile(f *testing.F) {
	f.Add("long-grace: &a 1m\n---\nwait: *a\n")
	f.Add("{workers: 3, ? [a]: b}")
	f.Fuzz(func(t *testing.T, text string) {
		loader, got := command(t, "--config", write(t, configPath(t), text))
		missing, _ := loader.Load(t.Context())
		assert.Empty(t, missing, "a file that exists is right or wrong, never awaited")
		assert.Positive(t, got.grace)
		assert.Positive(t, got.workers)
	})
}
