package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

const (
	// The rooms of the tables add up to less than 60,000 bytes, which a pull request's comment can hold.
	problemsRoom, changesRoom, warningsRoom, smallRoom = 18_000, 24_000, 8_000, 3_000
	// variants is how many different values one field, or messages one reason, gets a row for.
	variants = 5
	// A row names that many pools, and more of them if it loses Machines.
	named, namedIfGrave = 3, 20
)

// Markdown fits a pull request's comment. Its length follows the kinds of change, and not the number of pools.
func (p Plan) Markdown() string {
	var m markdown
	s, count := p.Summary, strconv.Itoa
	fmt.Fprintf(&m, "### poolkeeper plan: %s\n", s.verdict())
	m.table("", smallRoom, []string{"Machines before", "After", "Added", "Removed", "Replaced"}, [][]string{{
		count(s.Machines.Before), count(s.Machines.After),
		count(s.MachinesAdded), count(s.MachinesRemoved), count(s.Machines.Replaced),
	}})
	problems, warnings := p.findings()
	header := []string{"Reason", "Pools", "What, and the remedy"}
	m.table("Problems", problemsRoom, header, findingRows(problems, variants))
	m.table("Changes", changesRoom, []string{"Change", "Pools", "Which"}, p.changeRows())
	m.table("Stages", smallRoom, []string{"Stage", "Pools", "Added", "Removed", "Replaced"}, p.stageRows())
	m.table("Warnings", warningsRoom, header, findingRows(warnings, 1))
	m.table("Skipped", smallRoom, []string{"Reason", "Pools", "Which"}, p.skippedRows())
	return m.String()
}

func (s PlanSummary) verdict() string {
	verdict := "no changes"
	if s.Changes > 0 {
		verdict = phrase.Count(s.Changes, "change")
	}
	if s.Problems > 0 {
		verdict = phrase.Count(s.Problems, "problem") + " and " + verdict
	}
	verdict += " in " + phrase.Count(s.Pools, "pool")
	if s.Unchanged > 0 {
		verdict += fmt.Sprintf(" (%d more unchanged)", s.Unchanged)
	}
	return verdict
}

func (p Plan) findings() (problems, warnings []finding) {
	problems, warnings = findingsOf("", p.Problems), findingsOf("", p.Warnings)
	for _, pool := range p.Pools {
		problems = append(problems, findingsOf(pool.key(), pool.Problems)...)
		warnings = append(warnings, findingsOf(pool.key(), pool.Warnings)...)
	}
	return problems, warnings
}

func subjectsOf(findings []finding) []string {
	return order.Distinct(order.Map(findings, func(f finding) string { return f.subject }))
}

// findingRows spells out the first messages of each reason.
func findingRows(findings []finding, shown int) (rows [][]string) {
	for _, ofReason := range groupBy(findings, reasonOf) {
		reason := code(string(ofReason[0].Reason))
		alike := groupBy(ofReason, func(f finding) Problem { return f.Problem })
		for _, group := range alike[:min(shown, len(alike))] {
			pools, text := examples(subjectsOf(group), named), code(group[0].Message)
			if group[0].subject == "" {
				pools = "All"
			}
			if group[0].Remedy != "" {
				text += " " + code(group[0].Remedy)
			}
			rows = append(rows, []string{reason, pools, text})
		}
		if len(alike) > shown {
			rest := subjectsOf(slices.Concat(alike[shown:]...))
			rows = append(rows, []string{reason, examples(rest, named), "Likewise"})
		}
	}
	return rows
}

// effect is one thing that a plan does to a pool. Both texts are Markdown, and neither has what sets pools apart.
type effect struct {
	pool, topic, value string
	// grave ones lose Machines.
	grave bool
}

func (p PoolPlan) effects() (effects []effect) {
	add := func(grave bool, topic, value string) { effects = append(effects, effect{p.key(), topic, value, grave}) }
	machines := func(n int) string { return phrase.Count(n, "Machine") + " each" }
	switch m := p.Machines; {
	case p.Deleting:
		add(true, "**The pool is deleted**", "")
	case p.New:
		add(false, "The pool is new", "")
	case m.After < m.Before:
		add(true, "**Shrinks**", "by "+machines(m.Before-m.After))
	case m.After > m.Before:
		add(false, "Grows", "by "+machines(m.After-m.Before))
	}
	if p.Machines.Replaced > 0 {
		add(false, "Machines are replaced", "")
	} else if p.OutdatedMachines > 0 {
		add(false, "Outdated Machines stay", "")
	}
	if len(p.Differences) > 0 {
		add(false, "Not applied: the sets differ from the pool, and stay so", "")
	}
	if p.UnsyncedMachines > 0 {
		add(false, "Running Machines lack the pool's labels or taints", "")
	}
	for _, c := range p.Changes {
		if c.Action != model.Update {
			add(c.Action == model.Delete, fmt.Sprintf("%s %s", c.Action, c.Kind), "")
		}
		for _, edit := range c.Edits {
			switch {
			case c.Action == model.Create && edit.isType():
				add(false, "New "+string(c.Kind)+" "+code(edit.Field), code(edit.After))
			case c.Action != model.Create && !isOwnRecord(edit) && edit.Field != "replicas":
				add(false, string(c.Kind)+" "+code(edit.Field), code(edit.Before)+" → "+code(edit.After))
			}
		}
	}
	if len(effects) == 0 && len(p.Changes) > 0 {
		add(false, "Only poolkeeper's records change, or how Machines are spread", "")
	}
	return order.Distinct(effects)
}

func (e Edit) isType() bool {
	return slices.Contains([]string{"instanceType", "vmSize", "machineType", "flavor", "profile"},
		strings.TrimPrefix(e.Field, "providerSpec."))
}

// changeRows puts first what loses Machines.
func (p Plan) changeRows() (rows [][]string) {
	var effects []effect
	for _, pool := range p.Pools {
		effects = append(effects, pool.effects()...)
	}
	slices.SortStableFunc(effects, func(a, b effect) int { return order.TrueFirst(a.grave, b.grave) })
	add := func(group []effect, value string) {
		pools, shown := order.Distinct(order.Map(group, func(e effect) string { return e.pool })), named
		if group[0].grave {
			shown = namedIfGrave
		}
		rows = append(rows,
			[]string{strings.TrimSpace(group[0].topic + " " + value), strconv.Itoa(len(pools)), examples(pools, shown)})
	}
	for _, ofTopic := range groupBy(effects, func(e effect) string { return e.topic }) {
		alike := groupBy(ofTopic, func(e effect) string { return e.value })
		slices.SortStableFunc(alike, func(a, b []effect) int { return cmp.Compare(len(b), len(a)) })
		for _, group := range alike[:min(variants, len(alike))] {
			add(group, group[0].value)
		}
		if len(alike) > variants {
			add(slices.Concat(alike[variants:]...), "in "+phrase.Count(len(alike)-variants, "other way"))
		}
	}
	return rows
}

func (p Plan) stageRows() (rows [][]string) {
	changed := slices.DeleteFunc(slices.Clone(p.Pools),
		func(pool PoolPlan) bool { return pool.Stage == "" || len(pool.Changes)+pool.Machines.Replaced == 0 })
	slices.SortStableFunc(changed,
		func(a, b PoolPlan) int { return cmp.Compare(p.stageRank(a.Stage), p.stageRank(b.Stage)) })
	for _, pools := range groupBy(changed, func(pool PoolPlan) string { return pool.Stage }) {
		s := Plan{Pools: pools}.summed().Summary
		rows = append(rows, append([]string{code(pools[0].Stage)},
			order.Map([]int{s.Pools, s.MachinesAdded, s.MachinesRemoved, s.Machines.Replaced}, strconv.Itoa)...))
	}
	return rows
}

// stageRank puts last the stage that the policy does not list: its index is -1, which is the largest when unsigned.
func (p Plan) stageRank(stage string) uint { return uint(slices.Index(p.Stages, stage)) }

func (p Plan) skippedRows() (rows [][]string) {
	type kind struct {
		reason problem.Reason
		pruned bool
	}
	for _, group := range groupBy(p.Skipped, func(s Skipped) kind { return kind{s.Reason, s.Pruned} }) {
		reason := code(string(group[0].Reason))
		if group[0].Pruned {
			reason += ", and **the pool is deleted**"
		}
		rows = append(rows, []string{reason, strconv.Itoa(len(group)), examples(order.Map(group, Skipped.key), named)})
	}
	return rows
}
