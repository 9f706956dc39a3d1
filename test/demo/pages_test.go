package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"poolkeeper.io/poolkeeper/test/lab"
)

const (
	checkout = "../../"
	// anything stands for part of a line of output or, alone, for any number of lines.
	anything = "..."
	// commandTimeout ends a command that would wait for as long as a real cluster needs.
	commandTimeout = 2 * time.Minute
)

var slowly = flag.Bool("slowly", false, "follow the pages at the pace of `make lab`")

// instruction is a command of a page, with what the page shows below it.
type instruction struct {
	command, shown string
}

// instructionsOf reads a page's code blocks, by their language:
//
//	console   "$ " begins a command, which a backslash continues. Any lines below are its whole output
//	yaml      a file to save, named by a comment in its first line
//	sh        commands that build or install, and so cannot run in the lab
func instructionsOf(t *testing.T, page []byte) (all []instruction) {
	document := goldmark.DefaultParser().Parse(text.NewReader(page))
	require.NoError(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		block, fenced := node.(*ast.FencedCodeBlock)
		if !fenced || !entering {
			return ast.WalkContinue, nil
		}
		switch code := string(block.Lines().Value(page)); string(block.Language(page)) {
		case "console":
			require.Regexp(t, `^\$ `, code)
			for each := range strings.SplitSeq(code[len("$ "):], "\n$ ") {
				command, shown, _ := strings.Cut(strings.ReplaceAll(each, "\\\n", ""), "\n")
				all = append(all, instruction{command, shown})
			}
		case "yaml":
			name := regexp.MustCompile(`^# (\S+\.yaml)\n`).FindStringSubmatch(code)
			require.NotNil(t, name, "no file is named in:\n%s", code)
			all = append(all, instruction{command: "printf %s " + quote(code) + " > " + name[1]})
		default:
			require.Regexp(t, `^((make|skopeo|helm|  ).*\n)+$`, code, "only a console block is run")
		}
		return ast.WalkContinue, nil
	}))
	return all
}

// onlyLooks tells a command that a reader repeats until it shows what the page does.
func (i instruction) onlyLooks() bool {
	return regexp.MustCompile(`^(poolkeeper (status|machines|rollout status)|kubectl (--kubeconfig \S+ )?get)\b`).
		MatchString(i.command)
}

// check compares what the command did with the page. Each plan there has changes, and so exits 1.
func (i instruction) check(output string, exitCode int) error {
	wantCode := 0
	if strings.Contains(i.command, "poolkeeper plan") {
		wantCode = 1
	}
	if exitCode != wantCode {
		return fmt.Errorf("it exited %d, not %d:\n%s", exitCode, wantCode, output)
	}
	var pattern strings.Builder
	for line := range strings.Lines(squeeze(i.shown)) {
		if line == anything+"\n" {
			pattern.WriteString(`(.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), regexp.QuoteMeta(anything), ".*"))
		}
	}
	if pattern.Len() > 0 && !regexp.MustCompile("^"+pattern.String()+"$").MatchString(squeeze(output)) {
		return fmt.Errorf("the page shows:\n%s\nbut it printed:\n%s", i.shown, output)
	}
	return nil
}

// squeeze drops empty lines and the padding of columns, whose widths follow from what a page leaves out.
func squeeze(output string) string {
	var squeezed strings.Builder
	for line := range strings.Lines(output) {
		if words := strings.Fields(line); len(words) > 0 {
			squeezed.WriteString(strings.Join(words, " ") + "\n")
		}
	}
	return squeezed.String()
}

// follow does what a page says, in an empty directory. With -v it logs each command's whole output.
func (v visitor) follow(t *testing.T, page string) {
	source, err := os.ReadFile(checkout + page)
	require.NoError(t, err)
	instructions := instructionsOf(t, source)
	require.NotEmpty(t, instructions)

	// Each command has a shell of its own, and this file carries variables and functions from one to the next.
	dir, variables := t.TempDir(), filepath.Join(t.TempDir(), "variables")
	require.NoError(t, os.WriteFile(variables, []byte(strings.Join(v.setup, "\n")), 0o600))
	const script = `set -a; . "$1"; trap '{ export -p; declare -f; } > "$1"' EXIT; eval "$2"`
	for _, each := range instructions {
		var output []byte
		try := func(ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, commandTimeout)
			defer cancel()
			shell := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", script, "bash", variables,
				each.command)
			shell.Dir, shell.WaitDelay = dir, time.Second
			if output, err = shell.CombinedOutput(); shell.ProcessState == nil {
				return err
			}
			return each.check(string(output), shell.ProcessState.ExitCode())
		}
		began := time.Now()
		if each.onlyLooks() {
			require.NoError(t, lab.Await(t.Context(), try), each.command)
		} else {
			require.NoError(t, try(t.Context()), each.command)
		}
		t.Logf("%.1f s\n$ %s\n%s", time.Since(began).Seconds(), each.command, output)
	}
}

func TestAPageHasToShowWhatACommandPrints(t *testing.T) {
	page := "```console\n$ poolkeeper \\\nplan\nNAME  AGE\na.b   ...\n...\nend\n$ quiet\n```\n"
	instructions := instructionsOf(t, []byte(page))
	require.Len(t, instructions, 2)
	plan, quiet := instructions[0], instructions[1]
	assert.Equal(t, "poolkeeper plan", plan.command)

	const printed = "NAME AGE\na.b 5s\n\nend\n"
	assert.NoError(t, plan.check(printed, 1))
	assert.NoError(t, plan.check("NAME AGE\na.b 5s\nc 1s\nd 2s\nend\n", 1))
	assert.NoError(t, quiet.check(printed, 0))
	assert.Error(t, plan.check(printed, 0))
	assert.Error(t, quiet.check("", 2))
	for _, wrong := range []string{"", "first\n" + printed, printed + "more\n", "NAME AGE\naxb 5s\nend\n"} {
		assert.Error(t, plan.check(wrong, 1), wrong)
	}
}
