package render

import (
	"cmp"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/nodepool/prose"
)

// Table aligns rows under a header. text/tabwriter would take longer over 100,000 rows than fetching them does.
type Table struct {
	out    io.Writer
	indent string
	rows   []string // each its cells with tabs between, which Text leaves in none
	widths []int    // of the columns, but for the last cell of each row
	edge   int      // where lines are cut; 0 for nowhere
	absent int      // a column after the first that is left out, or 0
}

// NewTable starts a table, with no header line if none is given. Nothing is printed until Flush.
func NewTable(w io.Writer, header ...string) *Table { return indentedTable(w, "", header...) }

func indentedTable(w io.Writer, indent string, header ...string) *Table {
	t := &Table{out: w, indent: indent}
	if len(header) > 0 {
		t.Row(header...)
	}
	return t
}

// Row adds a row. An empty cell shows as "-", so that columns can be counted.
func (t *Table) Row(cells ...string) {
	safe := make([]string, 0, 16)
	for i, cell := range cells {
		if safe = append(safe, cmp.Or(Text(cell), "-")); i < len(cells)-1 {
			if i == len(t.widths) {
				t.widths = append(t.widths, 0)
			}
			t.widths[i] = max(t.widths[i], utf8.RuneCountInString(safe[i])+2)
		}
	}
	t.rows = append(t.rows, strings.Join(safe, "\t"))
}

// Field adds a name and its value, unless the value is empty.
func (t *Table) Field(name, value string) {
	if value != "" {
		t.Row(name+":", value)
	}
}

// Flush prints the table.
func (t *Table) Flush() {
	const leastShown = 24 // of the last column: enough for any deferral code
	if t.absent > 0 {
		t.widths[t.absent] = 0
	}
	edge := leastShown
	for _, width := range t.widths {
		edge += width
	}
	var line []byte
	blank := strings.Repeat(" ", edge)
	for _, row := range t.rows {
		line = append(line[:0], t.indent...)
		for i := 0; ; i++ {
			cell, rest, more := strings.Cut(row, "\t")
			if row = rest; !more {
				line = append(line, cell...)
				break
			} else if t.widths[i] > 0 {
				line = append(append(line, cell...), blank[:t.widths[i]-utf8.RuneCountInString(cell)]...)
			}
		}
		if t.edge > 0 {
			line = []byte(prose.Clip(string(line), max(t.edge, edge)))
		}
		line = append(line, '\n')
		_, _ = t.out.Write(line)
	}
	t.rows, t.widths = nil, nil
}

// Screen is a writer that knows its terminal's width, 0 if it has none.
type Screen struct {
	io.Writer
	Width int
}

// fittedTable starts a table whose last column is a sentence, which is cut at the edge of a Screen.
func fittedTable(w io.Writer, header ...string) *Table {
	screen, _ := w.(Screen)
	t := NewTable(w, header...)
	t.edge = screen.Width
	return t
}

// heading starts a part of a longer answer.
func heading(w io.Writer, format string, args ...any) {
	Line(w, "")
	Line(w, format, args...)
}

// section starts a table under a heading.
func section(w io.Writer, title string, header ...string) *Table {
	heading(w, "%s", title)
	return indentedTable(w, "  ", header...)
}
