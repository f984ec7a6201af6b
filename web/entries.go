package web

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// A section is one of the document's lists of entries, with the pages that list, edit and delete them.
type section[E config.Entry] struct {
	key, noun, home string
	entries         func(*config.Document) *[]E
	fields          func(config.Document) []fieldset
	// inherited gives the text of what each key is when the entry leaves it unset.
	inherited func(*config.Resolved, E) map[string]string
	columns   []option // a key and its heading
}

var (
	classSection = section[config.Class]{
		"classes", "class", "/admin", func(d *config.Document) *[]config.Class { return &d.Classes }, classFields,
		func(r *config.Resolved, class config.Class) map[string]string {
			return config.Values(r.Inherited(class))
		},
		[]option{{"policy", "Policy"}, {"nodepool", "Nodepool"}, {"priority", "Priority"}, {"extends", "Extends"}, {"limit", "Limit"}, {"guarantee", "Guarantee"}},
	}
	nodepoolSection = section[config.Nodepool]{
		"nodepools", "nodepool", "/admin/nodepools", func(d *config.Document) *[]config.Nodepool { return &d.Nodepools }, nodepoolFields,
		func(r *config.Resolved, pool config.Nodepool) map[string]string {
			if parent := r.Pool(pool.Parent); parent != nil {
				return map[string]string{"quantum": quantity.Size(parent.Quantum).String()}
			}
			return map[string]string{"quantum": config.Default().Nodepools[0].Quantum.String()}
		},
		[]option{{"parent", "Parent"}, {"quantum", "Quantum"}, {"hosts", "Hosts"}, {"host_pattern", "Host pattern"}, {"selector", "Selector"}},
	}
	teamSection = section[config.Team]{
		"teams", "team", "/admin/teams", func(d *config.Document) *[]config.Team { return &d.Teams }, teamFields,
		func(*config.Resolved, config.Team) map[string]string {
			return config.Values(config.Team{Weight: new(config.DefaultWeight)})
		},
		[]option{{"parent", "Parent"}, {"weight", "Weight"}, {"limit", "Limit"}, {"users", "Users"}},
	}
	userSection = section[config.User]{
		"users", "allotment", "/admin/users", func(d *config.Document) *[]config.User { return &d.Users }, userFields,
		func(r *config.Resolved, _ config.User) map[string]string {
			return config.Values(config.User{Allotment: r.Document.Allotment, Limit: r.Document.UserLimit})
		},
		[]option{{"allotment", "Allotment"}, {"limit", "Limit"}},
	}
)

func configurationTabs(current string) []tab {
	tabs := []tab{{Label: "Classes", URL: "/admin"}, {Label: "Nodepools", URL: "/admin/nodepools"}, {Label: "Teams", URL: "/admin/teams"}, {Label: "Allotments", URL: "/admin/users"}, {Label: "Document", URL: "/admin/document"}}
	for i := range tabs {
		tabs[i].Current = tabs[i].URL == current
	}
	return tabs
}

type configurationPage struct {
	Section, Noun string
	Version       int64
	Allotment     *quantity.Size
	Uncovered     []client.UncoveredGuarantee
	Tabs          []tab
	Filters       filters
	Columns       []string
	Rows          []entryRow
	Pager         pager
}

type entryRow struct {
	Name  string
	Flags []flag
	Cells []cell
}

type flag struct {
	Label, Tone string
}

// flags are the keys that show as a badge when they are true.
var flags = []flag{{"default", "info"}, {"abstract", "plain"}, {"paused", "warn"}}

type cell struct {
	Text      string
	Inherited bool
}

func (sec section[E]) list(s *site, v *visit) (answer, error) {
	snapshot, err := s.ops.Snapshot(v.caller)
	if err != nil {
		return nil, err
	}
	doc := snapshot.Config.Document
	p := configurationPage{
		Section: sec.key, Noun: sec.noun, Version: snapshot.Config.Version, Allotment: doc.Allotment,
		Tabs: configurationTabs(sec.home), Filters: v.filters(searchField),
	}
	for _, c := range sec.columns {
		p.Columns = append(p.Columns, c.Label)
	}
	entries := *sec.entries(&doc)
	var found []int
	for i, name := range config.Names(entries) {
		if v.searched(name) {
			found = append(found, i)
		}
	}
	found, p.Pager = paged(v, "entries", pageSize, found)
	for _, i := range found {
		own, inherited := entryTexts(entries[i]), sec.inherited(snapshot.Config.Resolved, entries[i])
		row := entryRow{Name: own["name"]}
		for _, f := range flags {
			if cmp.Or(own[f.Label], inherited[f.Label]) == "true" {
				row.Flags = append(row.Flags, f)
			}
		}
		for _, c := range sec.columns {
			row.Cells = append(row.Cells, cell{cmp.Or(own[c.Value], inherited[c.Value]), own[c.Value] == ""})
		}
		p.Rows = append(p.Rows, row)
	}
	p.Uncovered, err = s.uncovered(v)
	return page{Template: "configuration", Title: "Configuration", Live: true, Data: p}, err
}

type entryPage struct {
	Title, Action, Back, Delete string
	Review                      *review
	Fieldsets                   []fieldset
}

// edit serves the form of the entry that the address names, or of a new one.
func (sec section[E]) edit(s *site, v *visit) (answer, error) {
	r, err := s.openReview(v)
	if err != nil {
		return nil, err
	}
	name, doc, f := v.query.Get("name"), r.current, r.Form
	stored, exists := config.Find(*sec.entries(&doc), name)
	p := entryPage{Title: "New " + sec.noun, Action: v.URL.RequestURI(), Back: sec.home, Review: r, Fieldsets: sec.fields(doc)}
	if exists {
		p.Title, p.Delete = "Edit "+sec.noun+" "+name, address("/admin/"+sec.key+"/delete", url.Values{"name": {name}})
		p.Fieldsets[0].Fields[0].ReadOnly = true
		f.Set("name", name)
	} else if name != "" && !v.posted() {
		return nil, missing("there is no %s for %.80q", sec.noun, name)
	}
	fields := fieldsOf(p.Fieldsets)

	if exists {
		opened, _ := config.Find(*sec.entries(&r.base), name)
		r.rebase(v, fields, entryTexts(opened), entryTexts(stored))
	}

	entry := readEntry(f, fields, stored)
	if r.Sent {
		if _, taken := config.Find(*sec.entries(&doc), f.text("name")); taken && !exists {
			f.refuse("name", "there is one of that name already: edit it, or choose another name")
		}
		entries := config.Put(*sec.entries(&doc), entry)
		*sec.entries(&doc) = entries
		place := fmt.Sprintf("%s[%d].", sec.key, slices.Index(config.Names(entries), f.text("name")))
		listed := among(fields...)
		fieldOf := func(path string) string {
			if key, own := strings.CutPrefix(path, place); own {
				return listed(key)
			}
			return ""
		}
		if saved, err := s.proposeDocument(v, r, doc, fieldOf, sec.home); saved != nil || err != nil {
			return saved, err
		}
	}
	showInherited(f.fillSets(p.Fieldsets), sec.inherited(r.resolved, entry), f.text("extends"))
	return page{Template: "entry", Title: p.Title, Status: r.status(), Data: p}, nil
}

// showInherited tells each field what applies when it is empty.
func showInherited(sets []fieldset, inherited map[string]string, extends string) {
	for _, set := range sets {
		for i := range set.Fields {
			one := &set.Fields[i]
			value := prose.Clip(inherited[one.Name], 200)
			if value == "" {
				continue
			}
			if one.Options == nil {
				one.Placeholder = value
			}
			if keySyntax[one.Name] == asBoolean {
				value = map[string]string{"true": "yes", "false": "no"}[value]
			}
			switch {
			case one.Value != "":
				one.Inherited = "If unset: " + value
			case extends != "":
				one.Inherited = "Inherits " + value
			case one.Options != nil:
				one.Inherited = "By default: " + value
			}
		}
	}
}

func (sec section[E]) remove(s *site, v *visit) (answer, error) {
	r, err := s.openReview(v)
	if err != nil {
		return nil, err
	}
	name, doc := v.query.Get("name"), r.current
	entry, found := config.Find(*sec.entries(&doc), name)
	if !found {
		return nil, missing("there is no %s for %.80q", sec.noun, name)
	}
	if err := config.CheckUnused(doc, entry); err != nil {
		r.Form.refuse("", sec.noun+" "+err.Error())
	}
	*sec.entries(&doc), _ = config.Delete(*sec.entries(&doc), name)
	return s.confirm(v, r, doc, "Delete "+sec.noun+" "+name, sec.home)
}
