package view

import (
	"fmt"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// code keeps anyone's text as text in a table's cell: within a code span, nothing is a link, a mention or markup.
func code(text string) string {
	const longest = 700
	// A backtick would end the span, and a backslash would undo the escape of a bar.
	escape := strings.NewReplacer("`", "'", `\|`, `\ \|`, "|", `\|`).Replace
	if text = strings.TrimSpace(phrase.Clip(text, longest)); text == "" {
		return "none"
	}
	return "`" + escape(text) + "`"
}

// markdown is a document of bounded length.
type markdown struct{ strings.Builder }

// table adds a titled table of no more than room bytes, unless it has no rows. It counts the rows that do not fit.
func (m *markdown) table(title string, room int, header []string, rows [][]string) {
	const ending = 120
	if len(rows) == 0 {
		return
	}
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
	end := m.Len() + room - ending
	if title != "" {
		m.WriteString("\n#### " + title + "\n")
	}
	m.WriteString("\n" + line(header) + strings.Repeat("|---", len(header)) + "|\n")
	for i, row := range rows {
		if m.Len()+len(line(row)) > end {
			fmt.Fprintf(m, "\nThere is no room for %s. The plan as text has them all.\n",
				phrase.Count(len(rows)-i, "more row"))
			return
		}
		m.WriteString(line(row))
	}
}

// examples names the first few, and counts the rest.
func examples(names []string, shown int) string {
	list := strings.Join(order.Map(names[:min(shown, len(names))], code), ", ")
	if more := len(names) - shown; more > 0 {
		return fmt.Sprintf("%s and %d more", list, more)
	}
	return list
}
