package terminal

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	gap      = 2
	ellipsis = "..."
	// narrowest is the least that is left of a column that is cut.
	narrowest = 12
)

// Table is aligned columns. A column that is empty in every row is left out.
type Table struct {
	Header []string
	Rows   []Row
	// MaxWidth, if set, is met by cutting the middle out of the longest cells of the Elastic columns, and then of any.
	MaxWidth int
	Elastic  []int
}

// Row has a cell for each column.
type Row struct {
	Style Style
	Cells []string
	// Note, if set, goes on a line of its own below the row.
	Note string
}

// cells measures text the same in every locale.
func cells() *runewidth.Condition { return &runewidth.Condition{StrictEmojiNeutral: true} }

func width(text string) int { return cells().StringWidth(text) }

// Table adds a table, unless it has no rows.
func (p *Page) Table(indent int, t Table) {
	if len(t.Rows) == 0 {
		return
	}
	widths := t.widths(t.MaxWidth - indent)
	for _, row := range slices.Concat([]Row{{Cells: t.Header}}, t.Rows) {
		var line strings.Builder
		for i, cell := range row.Cells {
			if widths[i] > 0 {
				line.WriteString(cells().FillRight(shorten(Safe(cell), widths[i]), widths[i]+gap))
			}
		}
		p.put(indent, p.paint(row.Style, strings.TrimRight(line.String(), " ")))
		if row.Note != "" {
			p.Linef(indent+2*gap, row.Style, "%s", row.Note)
		}
	}
}

func (t Table) widths(room int) []int {
	widths := make([]int, len(t.Header))
	var shown []int
	total := -gap
	for i, title := range t.Header {
		for _, row := range t.Rows {
			widths[i] = max(widths[i], width(Safe(row.Cells[i])))
		}
		if widths[i] > 0 {
			widths[i] = max(widths[i], width(title))
			shown, total = append(shown, i), total+widths[i]+gap
		}
	}
	for _, columns := range [][]int{t.Elastic, shown} {
		for t.MaxWidth > 0 && total > room && len(columns) > 0 {
			widest := slices.MaxFunc(columns, func(a, b int) int { return widths[a] - widths[b] })
			if widths[widest] <= narrowest {
				break
			}
			widths[widest]--
			total--
		}
	}
	return widths
}

// shorten keeps both ends, since names tend to differ at one or the other.
func shorten(text string, limit int) string {
	if width(text) <= limit {
		return text
	}
	head := cells().Truncate(text, (limit-len(ellipsis))/2, "") + ellipsis
	return head + cells().TruncateLeft(text, width(text)-(limit-width(head)), "")
}
