package view

import (
	"cmp"
	"strconv"
	"time"

	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Print lays the Machines out for people. A pool that was not read is a row, and is explained below the table.
func (i Inventory) Print(page *terminal.Page, now time.Time) {
	table := terminal.Table{Header: []string{
		"CLUSTER", "POOL", "MACHINE", "NODE", "ZONE", "TYPE", "SPOT", "IMAGE", "AGE", "STATE", "CAUSE",
	}}
	dashed := func(cells ...string) []string {
		return order.Map(cells, func(cell string) string { return cmp.Or(cell, "-") })
	}
	for _, m := range i.Machines {
		style := terminal.Plain
		if m.Why != "" || m.Cause != "" {
			style = terminal.Yellow
		}
		table.Rows = append(table.Rows, terminal.Row{Style: style, Cells: dashed(
			m.Cluster, m.Pool, m.Name, m.Node, m.Zone, m.Type, strconv.FormatBool(m.Spot), m.Image,
			age(m.Created, now), m.State, string(m.Cause))})
	}
	var unread []finding
	for _, u := range i.Unread {
		table.Rows = append(table.Rows, terminal.Row{
			Style: terminal.Red, Cells: dashed(u.Cluster, u.Name, "", "", "", "", "", "", "", string(u.Reason), ""),
		})
		unread = append(unread, finding{u.key(), u.Problem})
	}
	if len(table.Rows) == 0 {
		page.Linef(0, terminal.Plain, "No Machines found.")
	}
	page.Table(0, table)
	if len(unread) > 0 {
		heading(page, "The Machines of "+phrase.Count(len(unread), "pool")+" could not be read, or not compared")
		printProblems(page, unread)
	}
}

// Records has a header, and then the rows of the table.
func (i Inventory) Records() [][]string {
	records := [][]string{{
		"namespace", "cluster", "pool", "name", "set", "node", "zone", "type", "spot", "image", "created", "state",
		"cause", "why",
	}}
	for _, m := range i.Machines {
		records = append(records, []string{
			m.Namespace, m.Cluster, m.Pool, m.Name, m.Set, m.Node, m.Zone, m.Type, strconv.FormatBool(m.Spot), m.Image,
			m.Created.Format(time.RFC3339), m.State, string(m.Cause), m.Why,
		})
	}
	for _, u := range i.Unread {
		records = append(records,
			[]string{u.Namespace, u.Cluster, u.Name, "", "", "", "", "", "", "", "", string(u.Reason), "", u.Message})
	}
	return records
}
