package render

import (
	"cmp"
	"io"
	"strings"
	"text/tabwriter"
)

// Table aligns rows under a header.
type Table struct {
	out    *tabwriter.Writer
	indent string
}

// NewTable starts a table, with no header line if none is given. Nothing is printed until Flush.
func NewTable(w io.Writer, header ...string) *Table { return indentedTable(w, "", header...) }

func indentedTable(w io.Writer, indent string, header ...string) *Table {
	t := &Table{out: tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), indent: indent}
	if len(header) > 0 {
		t.Row(header...)
	}
	return t
}

// Row adds a row. An empty cell shows as "-", so that columns can be counted.
func (t *Table) Row(cells ...string) {
	safe := make([]string, len(cells))
	for i, cell := range cells {
		safe[i] = cmp.Or(Text(cell), "-")
	}
	_, _ = io.WriteString(t.out, t.indent+strings.Join(safe, "\t")+"\n")
}

// Field adds a name and its value, unless the value is empty.
func (t *Table) Field(name, value string) {
	if value != "" {
		t.Row(name+":", value)
	}
}

// Flush prints the table.
func (t *Table) Flush() { _ = t.out.Flush() }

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
