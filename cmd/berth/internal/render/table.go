package render

import (
	"cmp"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/berth/berth/nodepool/prose"
)

// Table aligns rows under a header.
type Table struct {
	out    *tabwriter.Writer
	indent string
	fit    func() // prints what Flush has aligned, in a fitted table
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
func (t *Table) Flush() {
	_ = t.out.Flush()
	if t.fit != nil {
		t.fit()
	}
}

// Screen is a writer that knows its terminal's width, 0 if it has none.
type Screen struct {
	io.Writer
	Width int
}

// fittedTable starts a table whose last column is a sentence, which is cut at the edge of a Screen.
func fittedTable(w io.Writer, header ...string) *Table {
	screen, _ := w.(Screen)
	if screen.Width == 0 {
		return NewTable(w, header...)
	}
	const leastShown = 24 // enough for any deferral code
	var aligned strings.Builder
	t := NewTable(&aligned, header...)
	t.fit = func() {
		width := max(screen.Width, strings.Index(aligned.String(), header[len(header)-1])+leastShown)
		for line := range strings.Lines(aligned.String()) {
			Line(w, "%s", prose.Clip(strings.TrimSuffix(line, "\n"), width))
		}
	}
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
