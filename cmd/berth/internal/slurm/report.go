package slurm

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool/prose"
)

// reportField is something that sacct or sacctmgr can show of a T.
type reportField[T any] struct {
	name  string
	width int // negative to align it left
	of    func(T) string
}

// report is a table in their style: ruled, or for programs with a delimiter.
type report[T any] struct {
	columns  []column[T]
	ruled    bool
	noHeader bool
}

// newReport reads fields such as JobName%30, whose names may be cut short.
func newReport[T any](fields []reportField[T], format []string, options stated) (*report[T], error) {
	r := &report[T]{ruled: !options.has("parsable") && !options.has("parsable2"), noHeader: options.has("noheader")}
	for n, entry := range format {
		name, sized, _ := strings.Cut(entry, "%")
		i := slices.IndexFunc(fields, func(f reportField[T]) bool { return strings.EqualFold(f.name, name) })
		if i < 0 && name != "" {
			i = slices.IndexFunc(fields, func(f reportField[T]) bool { return strings.HasPrefix(strings.ToLower(f.name), strings.ToLower(name)) })
		}
		if i < 0 {
			return nil, fmt.Errorf("Invalid field requested: %s: there are %s", prose.Quote(name), prose.Join(fields, " ", func(f reportField[T]) string { return f.name })) //nolint:staticcheck // Slurm's words
		}
		width, _ := strconv.Atoi(sized)
		width = cmp.Or(width, fields[i].width)
		c := column[T]{field: &field[T]{header: fields[i].name, of: fields[i].of}, width: min(max(width, -width), widest), right: width > 0, after: " "}
		if !r.ruled {
			if c.width, c.after = 0, cmp.Or(options.last("delimiter"), "|"); n == len(format)-1 && options.has("parsable2") {
				c.after = ""
			}
		}
		r.columns = append(r.columns, c)
	}
	return r, nil
}

// begin, like add, leaves a failed write for the flush to report.
func (r *report[T]) begin(out *bufio.Writer) {
	if r.noHeader {
		return
	} else if _, _ = out.Write(header(r.columns)); r.ruled {
		_, _ = out.WriteString(prose.Join(r.columns, "", func(c column[T]) string { return strings.Repeat("-", c.width) + " " }) + "\n")
	}
}

func (r *report[T]) add(out *bufio.Writer, item T) {
	line := out.AvailableBuffer()
	for i := range r.columns {
		c := &r.columns[i]
		value := render.Text(c.of(item))
		if r.ruled && c.width > 0 && utf8.RuneCountInString(value) > c.width {
			value = string([]rune(value)[:c.width-1]) + "+"
		}
		line = c.appendCell(line, value)
	}
	_, _ = out.Write(append(line, '\n'))
}
