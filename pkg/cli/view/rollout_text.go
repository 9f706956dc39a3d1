package view

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Print lays the rollout out for people. Pools that wait for the same are named together.
func (r Rollout) Print(page *terminal.Page, now time.Time) {
	r.printHeadline(page)
	table := terminal.Table{
		Header: []string{"STAGE", "POOLS", "DONE", "UNDER WAY", "FAILING", "WAITING", "PASSED OVER"},
	}
	for _, s := range r.Stages {
		counts := order.Map([]int32{s.Pools, s.Done, s.UnderWay, s.Failing, s.Waiting, s.PassedOver},
			func(count int32) string { return strconv.Itoa(int(count)) })
		row := terminal.Row{Style: terminal.Green, Cells: append([]string{s.Name}, counts...)}
		if s.Failing > 0 {
			row.Style = terminal.Red
		} else if s.Done < s.Pools {
			row.Style = terminal.Yellow
		}
		table.Rows = append(table.Rows, row)
	}
	if len(table.Rows) > 0 {
		page.Blank()
		page.Table(0, table)
	}
	r.printEach(page, "Failing", stagedFailing, terminal.Red, now)
	r.printEach(page, "Under way", stagedUnderWay, terminal.Yellow, now)
	r.printTogether(page, "Waiting", stagedWaiting)
	r.printTogether(page, "Passed over", stagedPassedOver)
	page.Blank()
	page.Linef(0, terminal.Bold, "Next: %s", r.NextStep)
}

func (r Rollout) printHeadline(page *terminal.Page) {
	switch {
	case !r.Policy:
		page.Linef(0, terminal.Bold, "There is no RolloutPolicy.")
	case r.Fault != "":
		page.Linef(0, terminal.Alarm, "The RolloutPolicy cannot be followed: %s.", r.Fault)
	case r.Paused:
		page.Linef(0, terminal.Alarm, "The RolloutPolicy is paused.")
	case len(r.Stages) == 0 || r.ByFlags:
		page.Linef(0, terminal.Bold, "The RolloutPolicy has no stages.")
	default:
		page.Linef(0, terminal.Bold, "The RolloutPolicy is in force.")
	}
	if r.Deleting {
		page.Linef(0, terminal.Yellow, "It is being deleted, and stays until no change waits.")
	}
	if r.ByFlags {
		page.Linef(0, terminal.Plain, "The pools with max-surge are shown as the stage of --max-concurrent-rollouts.")
	}
}

func (r Rollout) inState(page *terminal.Page, title, state string) []StagedPool {
	pools := slices.DeleteFunc(slices.Clone(r.Pools), func(p StagedPool) bool { return p.State != state })
	if len(pools) > 0 {
		heading(page, title)
	}
	return pools
}

func (r Rollout) printEach(page *terminal.Page, title, state string, style terminal.Style, now time.Time) {
	for _, p := range r.inState(page, title, state) {
		page.Linef(entry, style, "%s in %s: %s (%s)", p.key(), p.Stage, p.Reason, age(p.Since, now))
		page.Linef(detail, terminal.Plain, "%s", p.Message)
	}
}

func (r Rollout) printTogether(page *terminal.Page, title, state string) {
	pools := r.inState(page, title, state)
	for _, group := range groupBy(pools, func(p StagedPool) [2]string { return [2]string{p.Stage, p.Reason} }) {
		first := group[0]
		page.Linef(entry, terminal.Plain, "%s in %s, %s: %s", phrase.Count(len(group), "pool"),
			cmp.Or(first.Stage, "no stage"), first.Reason, phrase.List(order.Map(group, StagedPool.key)))
		if !slices.ContainsFunc(group, func(p StagedPool) bool { return p.Message != first.Message }) {
			page.Linef(detail, terminal.Plain, "%s", first.Message)
		}
	}
}
