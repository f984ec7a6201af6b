package web

import (
	"fmt"
	"strconv"
	"strings"
)

const pageSize = 50

// A pager says where one is in a list, and leads on.
type pager struct {
	Total                         int
	Position                      string
	Previous, PreviousLabel, Next string
	Anchor                        string // the id of the list, to scroll to
}

// offset is where the asked-for page begins.
func (v *visit) offset(size int) int {
	page, _ := strconv.ParseInt(v.query.Get("page"), 10, 32)
	return int(max(page, 1)-1) * size
}

func (v *visit) pager(anchor string, offset, size, total int) pager {
	p := pager{Total: total, Anchor: anchor, PreviousLabel: "Previous"}
	p.Position = fmt.Sprintf("%s–%s of %s", number(offset+1), number(min(offset+size, total)), number(total))
	page := offset/size + 1
	if page > 1 {
		p.Previous = v.with("page", strconv.Itoa(page-1))
	}
	if offset+size < total {
		p.Next = v.with("page", strconv.Itoa(page+1))
	}
	return p
}

// paged returns the asked-for page of a list, or its last if it has shrunk.
func paged[T any](v *visit, anchor string, size int, all []T) ([]T, pager) {
	offset := min(v.offset(size), max(len(all)-1, 0)/size*size)
	return all[offset:min(offset+size, len(all))], v.pager(anchor, offset, size, len(all))
}

// cursorPager is for a list that is too long to count.
func (v *visit) cursorPager(anchor, next string) pager {
	p := pager{Anchor: anchor, PreviousLabel: "Back to the start"}
	if v.query.Get("cursor") != "" {
		p.Previous = v.with()
	}
	if next != "" {
		p.Next = v.with("cursor", next)
	}
	return p
}

// filters is the form above a list.
type filters struct {
	Fields []field
	Clear  string // the address without them, if any is set
}

// filters fills the fields from the address. Hidden ones carry the rest of the view along.
func (v *visit) filters(fields ...field) filters {
	f := filters{Fields: newForm(v.query).fill(fields...)}
	var cleared []string
	for _, one := range f.Fields {
		if one.Value != "" && one.Type != "hidden" {
			cleared = append(cleared, one.Name, "")
		}
	}
	if cleared != nil {
		f.Clear = v.with(cleared...)
	}
	return f
}

func (v *visit) filter(name string) string { return strings.TrimSpace(v.query.Get(name)) }

// searched reports whether a name holds what was typed in the search field, in any letter case.
func (v *visit) searched(name string) bool {
	return strings.Contains(strings.ToLower(name), strings.ToLower(v.filter("name")))
}

var searchField = field{Name: "name", Label: "Search by name", Type: "search"}

func carried(name string) field { return field{Name: name, Type: "hidden"} }

// A tab is one of a page's views.
type tab struct {
	Label, URL string
	Current    bool
}

// tabs gives a view for each value of a parameter.
func (v *visit) tabs(name, current string, options ...option) []tab {
	tabs := make([]tab, len(options))
	for i, o := range options {
		tabs[i] = tab{o.Label, v.with(name, o.Value), o.Value == current}
	}
	return tabs
}

// A column is a heading that sorts its table.
type column struct {
	Label, URL, Class string
	Order             string // ascending or descending, if the table is sorted by it
}
