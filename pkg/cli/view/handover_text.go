package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/hub/predecessor"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

func (h Handover) nextStep(partial bool) string {
	switch {
	case h.Summary.Pools == 0 && partial:
		return "Check the selector: no ClusterDeployment with a pool has these labels."
	case h.Verdict == VerdictProblems:
		return "Settle the problems above, and run this again."
	case h.Verdict == VerdictChanges:
		return "Accept the changes above, or edit the pools to avoid them. Then " + h.move(partial) + "."
	default:
		return "To go ahead, " + h.move(partial) + "."
	}
}

func (h Handover) move(partial bool) string {
	const pause, takeOver = annotations.SyncSetPause, annotations.TakeOver
	switch stopped := h.Hive.State == HiveStopped; {
	case h.To == Hive && h.Hive.State == HiveNotStopped:
		return "remove " + takeOver + " from each ClusterDeployment that has it, and then " + pause
	case h.To == Hive && partial:
		return "run this without -l, since starting Hive's controller gives it every cluster that is not taken over"
	case h.To == Hive:
		return "stop poolkeeper, and only then remove machinepool from HiveConfig's " +
			"spec.controllersConfig.controllers and spec.disabledControllers"
	case stopped:
		return "run poolkeeper and check `poolkeeper status -A`: Hive's controller is already stopped"
	}
	one := "move one cluster: run poolkeeper with --alongside-hive, and annotate the ClusterDeployment " +
		pause + "=true, then " + takeOver + "=true. "
	switch {
	case partial:
		return one + "Before you move all, run this without -l"
	case h.Hive.State == HiveNotStopped:
		return one + "To move all: " + h.Hive.Message
	default:
		return one + "To move all: " + predecessor.StopInstruction
	}
}

// Print lays the verdict out for people. Its length depends on what is wrong, and not on the size of the fleet.
func (h Handover) Print(page *terminal.Page) {
	h.printSummary(page)
	var problems, warnings []finding
	for _, p := range h.Pools {
		problems = append(problems, findingsOf(p.key(), p.Problems)...)
		warnings = append(warnings, findingsOf(p.key(), p.Warnings)...)
	}
	h.printChanges(page)
	if len(problems) > 0 {
		heading(page, "Problems")
		printProblems(page, problems)
	}
	h.printUnchecked(page)
	h.printWarnings(page, warnings)
	page.Blank()
	page.Linef(0, terminal.Bold, "Next: %s", h.NextStep)
}

func heading(page *terminal.Page, title string) {
	page.Blank()
	page.Linef(0, terminal.Bold, "%s", title)
}

func (h Handover) printSummary(page *terminal.Page) {
	to, quiet := "poolkeeper", "would get only poolkeeper's labels and annotations, or nothing"
	if h.To == Hive {
		to, quiet = "Hive", "would stay unchanged"
	}
	s := h.Summary
	page.Linef(0, terminal.Bold, "Handover to %s: %s in %s",
		to, phrase.Count(s.Pools, "pool"), phrase.Count(s.Clusters, "cluster"))
	page.Linef(entry, terminal.Green, "%s %s", phrase.Count(s.LabelsOnly, "pool"), quiet)
	if s.WithChanges > 0 {
		page.Linef(entry, terminal.Yellow, "%s would change", phrase.Count(s.WithChanges, "pool"))
	}
	if s.WithProblems > 0 {
		page.Linef(entry, terminal.Red, "%s would have a problem", phrase.Count(s.WithProblems, "pool"))
	}
	if s.Unchecked > 0 {
		page.Linef(entry, terminal.Plain, "%s could not be checked", phrase.Count(s.Unchecked, "pool"))
	}
}

func (h Handover) printChanges(page *terminal.Page) {
	if slices.ContainsFunc(h.Pools, HandoverPool.changes) {
		heading(page, "Changes")
	}
	for _, p := range h.Pools {
		for _, c := range p.Changes {
			style := terminal.Yellow
			if c.Action == model.Delete {
				style = terminal.Alarm
			}
			page.Linef(entry, style, "%s/%s: %s %s %s%s: %s.",
				p.Namespace, p.Name, c.Action, c.Kind, c.Name, c.gist(), c.Why)
		}
		if p.Later != "" {
			page.Linef(entry, terminal.Yellow, "%s/%s: %s", p.Namespace, p.Name, p.Later)
		}
	}
}

// gist is a change's edits in brackets. Of a new object it gives only the size.
func (c Change) gist() string {
	var parts []string
	if c.MachinesDeleted > 0 {
		parts = append(parts, phrase.Count(c.MachinesDeleted, "Machine"))
	}
	for _, edit := range c.Edits {
		switch {
		case c.Action == model.Create &&
			slices.Contains([]string{"replicas", "minReplicas", "maxReplicas"}, edit.Field):
			parts = append(parts, edit.Field+" "+edit.After)
		case c.Action != model.Create && !isOwnRecord(edit):
			parts = append(parts, model.Edit(edit).String())
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + phrase.List(parts) + ")"
}

// finding is a problem or a warning, and the pool or cluster that has it.
type finding struct {
	subject string
	Problem
}

func findingsOf(subject string, found []Problem) []finding {
	return order.Map(found, func(each Problem) finding { return finding{subject, each} })
}

// groupBy keeps the order in which keys first appear.
func groupBy[T any, Key comparable](items []T, keyOf func(T) Key) [][]T {
	var groups [][]T
	index := map[Key]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], item)
	}
	return groups
}

func reasonOf(f finding) problem.Reason { return f.Reason }

// subjects names all, unless that would fill a screen.
func subjects(page *terminal.Page, findings []finding) string {
	names := slices.Compact(order.Map(findings, func(f finding) string { return f.subject }))
	if page.Screen.Columns > 0 {
		return phrase.List(names)
	}
	return strings.Join(names, ", ")
}

// printProblems gives a remedy once, below all the problems that it cures.
func printProblems(page *terminal.Page, problems []finding) {
	for _, group := range groupBy(problems,
		func(f finding) Problem { return Problem{Reason: f.Reason, Remedy: f.Remedy} }) {
		for _, f := range group {
			page.Linef(entry, terminal.Red, "%s: %s: %s", f.subject, f.Reason, f.Message)
		}
		if remedy := group[0].Remedy; remedy != "" {
			page.Linef(detail, terminal.Plain, "%s", remedy)
		}
	}
}

func (h Handover) printUnchecked(page *terminal.Page) {
	var faulty, inactive []finding
	for _, c := range h.Unchecked {
		if f := (finding{c.Namespace + "/" + c.Name, c.Problem}); c.Inactive {
			inactive = append(inactive, f)
		} else {
			faulty = append(faulty, f)
		}
	}
	if len(faulty) > 0 {
		heading(page, "Clusters that could not be checked, which is a problem")
		printProblems(page, faulty)
	}
	if len(inactive) > 0 {
		heading(page, "Clusters that are not checked until they are active")
	}
	for _, group := range groupBy(inactive, reasonOf) {
		page.Linef(entry, terminal.Plain, "%s (%d): %s", group[0].Reason, len(group), subjects(page, group))
	}
}

// printWarnings only counts those that `poolkeeper plan` shows.
func (h Handover) printWarnings(page *terminal.Page, warnings []finding) {
	if len(warnings) == 0 && h.Hive.State != HiveUnknown {
		return
	}
	heading(page, "Warnings")
	if h.Hive.State == HiveUnknown {
		page.Linef(entry, terminal.Yellow, "It is not known whether Hive's controller is stopped: %s", h.Hive.Message)
	}
	if h.To == Hive {
		for _, group := range groupBy(warnings, func(f finding) Problem { return f.Problem }) {
			page.Linef(entry, terminal.Yellow, "%s: %s",
				subjects(page, group), (*problem.Problem)(&group[0].Problem).Error())
		}
		return
	}
	groups := groupBy(warnings, reasonOf)
	slices.SortStableFunc(groups, func(a, b []finding) int { return cmp.Compare(len(b), len(a)) })
	counts := order.Map(groups, func(group []finding) string { return fmt.Sprint(len(group), " ", group[0].Reason) })
	if len(counts) > 0 {
		page.Linef(entry, terminal.Yellow, "%s. They stop nothing, and `poolkeeper plan -A` shows each.",
			strings.Join(counts, ", "))
	}
}
