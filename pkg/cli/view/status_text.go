package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

const (
	tableWidth = 100
	// longestReason leaves room for the names.
	longestReason = 32
)

// Print lays the status out for people: in detail if the pools' spokes were looked at, and else as a table.
// A wide table has more columns, and cuts nothing.
func (s Status) Print(page *terminal.Page, now time.Time, wide bool) {
	if len(s.Pools) == 0 {
		page.Linef(0, terminal.Plain, "No MachinePools found.")
		return
	}
	if s.Pools[0].Spoke == nil {
		s.printTable(page, now, wide)
		return
	}
	for i, each := range s.Pools {
		if i > 0 {
			page.Blank()
		}
		each.printDetail(page, now)
	}
}

func (s Status) printTable(page *terminal.Page, now time.Time, wide bool) {
	table := terminal.Table{
		Header:   []string{"NAMESPACE", "NAME", "STATE", "READY", "REASON", "SINCE", "TURN"},
		MaxWidth: max(tableWidth, page.Screen.Columns), Elastic: []int{0, 1},
	}
	for _, p := range s.Pools {
		table.Rows = append(table.Rows, terminal.Row{Style: p.State.style(), Cells: []string{
			p.Namespace, p.Name, string(p.State), fraction(p.ReadyReplicas, p.Replicas),
			phrase.Clip(p.Reason, longestReason), age(p.Since, now), p.turn(),
		}})
	}
	if wide {
		table.Header, table.MaxWidth = append(table.Header, "CLUSTER", "SETS", "SYNCED", "UP-TO-DATE", "MESSAGE"), 0
		for i, p := range s.Pools {
			table.Rows[i].Cells = append(table.Rows[i].Cells, p.Cluster, strconv.Itoa(len(p.Sets)),
				string(cmp.Or(p.condition(model.Synced).Status, "-")),
				string(cmp.Or(p.condition(model.UpToDate).Status, "-")), p.Message)
		}
	}
	page.Table(0, table)

	var counts []string
	for _, state := range States() {
		if n := s.Summary.States[state]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, state))
		}
	}
	page.Blank()
	page.Linef(0, terminal.Bold, "%s in %s, %d of %s ready",
		phrase.Count(s.Summary.Pools, "pool"), phrase.Count(s.Summary.Clusters, "cluster"),
		s.Summary.ReadyReplicas, phrase.Count(s.Summary.Replicas, "Machine"))
	const perLine = 5
	for line := range slices.Chunk(counts, perLine) {
		page.Linef(0, terminal.Plain, "%s", strings.Join(line, ", "))
	}
	s.printTurns(page)
	page.Linef(0, terminal.Plain,
		"READY is the MachineSets' own count, as last reported. Name a pool to count as Ready does.")
}

func (s PoolStatus) turn() string {
	if s.RolloutTurn == nil {
		return ""
	}
	return phrase.Clip(s.RolloutTurn.Reason, longestReason)
}

func (s Status) printTurns(page *terminal.Page) {
	var holding, waiting int
	for _, p := range s.Pools {
		if p.RolloutTurn != nil {
			holding++
		} else if p.condition(model.Progressing).Reason == model.AwaitingTurn ||
			p.condition(model.UpToDate).Reason == model.ChangePending {
			waiting++
		}
	}
	if holding+waiting > 0 {
		page.Linef(0, terminal.Plain, "Rollouts: %d holding a turn, %d waiting for one", holding, waiting)
	}
}

func (s PoolStatus) condition(conditionType string) Condition {
	if i := slices.IndexFunc(s.Conditions, func(c Condition) bool { return c.Type == conditionType }); i >= 0 {
		return s.Conditions[i]
	}
	return Condition{}
}

func (s PoolStatus) printHeadline(page *terminal.Page) {
	count := fmt.Sprintf("%d of %s ready, as last reported", s.ReadyReplicas, phrase.Count(int(s.Replicas), "Machine"))
	if s.Machines != nil {
		count = fmt.Sprintf("%d of %s ready", s.Machines.Ready, phrase.Count(s.Machines.Wanted, "Machine"))
	}
	if !s.Stale {
		page.Linef(0, s.State.style(), "%s/%s: %s (%s), %s", s.Namespace, s.Name, s.State, s.Reason, count)
		return
	}
	stored, seen := s.condition(model.Ready), s.Spoke.Ready
	page.Linef(0, terminal.Red, "%s/%s: the status is stale, %s", s.Namespace, s.Name, count)
	page.Linef(entry, terminal.Red, "The hub has Ready=%s (%s), but the cluster shows %s (%s): %s",
		stored.Status, stored.Reason, seen.Status, seen.Reason, seen.Message)
	page.Linef(entry, terminal.Plain,
		"If this lasts, check that the controller runs, and that it can reach the cluster.")
}

func (c *Count) text() string {
	if c == nil {
		return "-"
	}
	return fmt.Sprintf("%d/%d", c.Ready, c.Wanted)
}

func (s PoolStatus) printDetail(page *terminal.Page, now time.Time) {
	s.printHeadline(page)

	section(page, "Conditions", len(s.Conditions))
	for _, c := range s.Conditions {
		since := ""
		if !c.Since.IsZero() {
			since = ", for " + age(c.Since, now)
		}
		page.Linef(entry, terminal.Plain, "%s=%s (%s%s): %s", c.Type, c.Status, c.Reason, since, c.Message)
	}

	section(page, "MachineSets", len(s.Sets))
	sets := terminal.Table{Header: []string{"NAME", "READY", "AUTOSCALING", "ROLE", "ZONE", "SUBNET", "ERROR"}}
	for _, set := range s.Sets {
		ready := fraction(set.ReadyReplicas, set.Replicas)
		if s.Machines != nil {
			ready = set.Machines.text()
		}
		sets.Rows = append(sets.Rows, terminal.Row{Cells: []string{
			set.Name, ready, set.Autoscaling.text(), string(set.Role), set.Zone, set.Subnet, set.ErrorReason,
		}})
	}
	page.Table(entry, sets)

	if s.Spoke.Problem != nil {
		page.Blank()
		page.Linef(0, terminal.Bold,
			"The sets are as last reported. Subnets and Machines are missing, because the cluster was not read:")
		s.Spoke.Problem.print(page, terminal.Red, "! Problem")
		return
	}
	printMachines(page, "Machines that are not ready", s.Spoke.MachinesNotReady, now)
	if len(s.Spoke.MachinesReleased) > 0 {
		printMachines(page, "Machines that a rollout has released, and deletes once they are replaced",
			s.Spoke.MachinesReleased, now)
	}
}

func printMachines(page *terminal.Page, title string, machines []Machine, now time.Time) {
	section(page, title, len(machines))
	for _, machine := range machines {
		page.Linef(entry, terminal.Yellow, "%s (%s old): %s", machine.Name, age(machine.Created, now), machine.Why)
	}
}

func section(page *terminal.Page, title string, entries int) {
	page.Blank()
	if entries == 0 {
		page.Linef(0, terminal.Bold, "%s: none", title)
	} else {
		page.Linef(0, terminal.Bold, "%s:", title)
	}
}

func (s State) style() terminal.Style {
	switch s {
	case notReady, unreachable, notSynced, halted:
		return terminal.Red
	case healthy:
		return terminal.Green
	default:
		return terminal.Yellow
	}
}

func fraction(ready, all int32) string { return fmt.Sprintf("%d/%d", ready, all) }

func age(since, now time.Time) string {
	if since.IsZero() {
		return "-"
	}
	return duration.ShortHumanDuration(max(0, now.Sub(since)))
}
