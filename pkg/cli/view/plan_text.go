package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// The indents of a pool's entries, and of their details.
const (
	entry  = 2
	detail = 6
)

// Print lays the plan out for people.
func (p Plan) Print(page *terminal.Page) {
	for _, each := range p.Pools {
		each.print(page)
		page.Blank()
	}
	for _, each := range p.Skipped {
		note := ""
		if each.Pruned {
			note = " (pruned: the files lack it)"
		}
		page.Linef(0, terminal.Plain, "Skipped %s/%s%s: %s", each.Namespace, each.Name, note, each.Reason)
	}
	printFindings(page, p.Problems, p.Warnings)
	p.Summary.print(page)
}

func (s PlanSummary) print(page *terminal.Page) {
	style, parts := terminal.Bold, []string{"no changes"}
	if s.Changes > 0 {
		parts = []string{fmt.Sprintf("%d to create, %d to update, %d to delete", s.Create, s.Update, s.Delete)}
	}
	if s.MachinesDeleted > 0 {
		style, parts[0] = terminal.Alarm, parts[0]+" (with "+phrase.Count(s.MachinesDeleted, "Machine")+")"
	}
	if s.Problems > 0 {
		style, parts = terminal.Alarm, append(parts, phrase.Count(s.Problems, "problem"))
	}
	if s.Warnings > 0 {
		parts = append(parts, phrase.Count(s.Warnings, "warning"))
	}
	page.Linef(0, style, "Plan for %s: %s.", phrase.Count(s.Pools, "pool"), strings.Join(parts, "; "))
	if s.Unchanged > 0 {
		page.Linef(0, terminal.Plain, "Left out: %s that the hub has as the files do.",
			phrase.Count(s.Unchanged, "pool"))
	}
	if s.Machines != (Machines{}) {
		page.Linef(0, style, "Machines in all: %d added, %d removed, %d replaced (from %d to %d).",
			s.MachinesAdded, s.MachinesRemoved, s.Machines.Replaced, s.Machines.Before, s.Machines.After)
	}
}

func (p PoolPlan) print(page *terminal.Page) {
	page.Linef(0, terminal.Bold, "%s/%s%s: %s", p.Namespace, p.Name, p.provenance(), p.outcome())
	sets := terminal.Table{Header: []string{"MACHINESET", "ROLE", "AUTOSCALING", "ZONE", "SUBNET", "FOUND BY"}}
	for _, set := range p.Sets {
		style := terminal.Plain
		if set.Role != plan.Paired {
			style = terminal.Yellow
		}
		// A filter is as long as the rest of the row, and would make every row wrap.
		foundBy, note := set.FoundBy, ""
		if filter, isFilter := strings.CutPrefix(foundBy, "filter "); isFilter {
			foundBy, note = "filter", filter
		}
		cells := []string{set.Name, string(set.Role), set.Autoscaling.text(), set.Zone, set.Subnet, foundBy}
		sets.Rows = append(sets.Rows, terminal.Row{Style: style, Cells: cells, Note: note})
	}
	page.Table(entry, sets)
	if len(p.Sets) > 0 && len(p.Changes) > 0 {
		page.Blank()
	}
	for i, change := range p.Changes {
		change.print(page, p.Changes[:i])
	}
	printFindings(page, p.Problems, p.Warnings)
	p.printDrift(page)
	if p.Waits != "" {
		page.Linef(entry, terminal.Yellow, "* %s", p.Waits)
	}
	p.Machines.print(page)
}

func (p PoolPlan) provenance() string {
	var notes []string
	if p.New {
		notes = append(notes, "new")
	}
	if p.Pruned {
		notes = append(notes, "pruned: the files lack it")
	} else if p.Deleting {
		notes = append(notes, "being deleted")
	}
	if p.Stage != "" {
		notes = append(notes, "stage "+p.Stage)
	}
	if p.Source != "" {
		notes = append(notes, "from "+p.Source)
	}
	if len(notes) == 0 {
		return ""
	}
	return " (" + strings.Join(notes, ", ") + ")"
}

func (p PoolPlan) outcome() string {
	outcome := "no changes"
	if len(p.Changes) > 0 {
		outcome = phrase.Count(len(p.Changes), "change")
	}
	if len(p.Problems) > 0 {
		outcome += ", " + phrase.Count(len(p.Problems), "problem")
	}
	return outcome
}

func (p PoolPlan) printDrift(page *terminal.Page) {
	for _, difference := range p.Differences {
		page.Linef(entry, terminal.Yellow, "* Not applied: %s", difference)
	}
	if len(p.Differences) > 0 {
		page.Linef(detail, terminal.Plain, "Annotate the pool %s=true to apply this.", annotations.Override)
	}
	if p.UnsyncedMachines > 0 {
		page.Linef(entry, terminal.Yellow, "* The pool's labels or taints do not reach %s. Annotate the pool %s=true.",
			phrase.Count(p.UnsyncedMachines, "running Machine"), annotations.SyncMachines)
	}
	if p.OutdatedMachines > 0 {
		page.Linef(entry, terminal.Yellow, "* %s. %s",
			phrase.Count(p.OutdatedMachines, "outdated Machine"), p.RolloutStalled)
	}
	for _, cause := range slices.Sorted(maps.Keys(p.Causes)) {
		page.Linef(entry, terminal.Plain, "* %s: %s to replace.", cause, phrase.Count(p.Causes[cause], "Machine"))
	}
}

func (m Machines) print(page *terminal.Page) {
	style := terminal.Plain
	if m.After < m.Before {
		style = terminal.Alarm
	}
	if m != (Machines{}) {
		page.Linef(entry, style, "Machines: %d before, %d after, %d replaced", m.Before, m.After, m.Replaced)
	}
}

func (b *Bounds) text() string {
	if b == nil {
		return ""
	}
	return fmt.Sprintf("%d-%d", b.Min, b.Max)
}

func printFindings(page *terminal.Page, problems, warnings []Problem) {
	for _, problem := range problems {
		problem.print(page, terminal.Red, "! Problem")
	}
	for _, warning := range warnings {
		warning.print(page, terminal.Yellow, "? Warning")
	}
}

func (p Problem) print(page *terminal.Page, style terminal.Style, lead string) {
	page.Linef(entry, style, "%s %s: %s", lead, p.Reason, p.Message)
	if p.Remedy != "" {
		page.Linef(detail, terminal.Plain, "%s", p.Remedy)
	}
}

func (c Change) print(page *terminal.Page, earlier []Change) {
	switch {
	case c.Action == model.Create:
		page.Linef(entry, terminal.Green, "+ Create %s %s: %s", c.Kind, c.Name, c.Why)
		c.printNewFields(page, earlier)
	case c.Action == model.Delete && c.Kind == model.KindMachineSet:
		page.Linef(entry, terminal.Alarm, "- DELETE %s %s and its %s: %s",
			c.Kind, c.Name, phrase.Count(c.MachinesDeleted, "Machine"), c.Why)
	case c.Action == model.Delete:
		page.Linef(entry, terminal.Alarm, "- DELETE %s %s: %s", c.Kind, c.Name, c.Why)
	default:
		page.Linef(entry, terminal.Yellow, "~ %s %s %s: %s", c.Action, c.Kind, c.Name, c.Why)
		for _, edit := range c.Edits {
			page.Linef(detail, terminal.Plain, "%s: %s -> %s",
				edit.Field, cmp.Or(edit.Before, "none"), cmp.Or(edit.After, "none"))
		}
	}
}

// printNewFields spells out a pool's first new MachineSet, and of the others their size and what sets them apart.
func (c Change) printNewFields(page *terminal.Page, earlier []Change) {
	first := slices.IndexFunc(earlier, func(other Change) bool {
		return other.Action == model.Create && other.Kind == model.KindMachineSet && c.Kind == other.Kind &&
			slices.EqualFunc(other.Edits, c.Edits, func(a, b Edit) bool { return a.Field == b.Field })
	})
	for i, edit := range c.Edits {
		if first < 0 || edit != earlier[first].Edits[i] || edit.Field == "replicas" {
			page.Linef(detail, terminal.Plain, "%s: %s", edit.Field, edit.After)
		}
	}
	if first >= 0 {
		page.Linef(detail, terminal.Plain, "(the rest as in %s)", earlier[first].Name)
	}
}
