package web

import (
	"strconv"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

func (s *site) editAllotment(v *visit) (answer, error) {
	r, err := s.openReview(v)
	if err != nil {
		return nil, err
	}
	f, doc := r.Form, r.current
	fields := []field{{Name: "allotment", Label: "Allotment", Placeholder: "No cap", Hint: "For each user who has none of their own, such as 512GiB."}}
	r.rebase(v, fields, config.Values(config.User{Allotment: r.base.Allotment}), config.Values(config.User{Allotment: doc.Allotment}))
	doc.Allotment = parsed(f, "allotment", func(text string) (*quantity.Size, error) {
		size, err := quantity.ParseSize(text)
		return &size, err
	})
	if r.Sent {
		if saved, err := s.proposeDocument(v, r, doc, among(fields...), userSection.home); saved != nil || err != nil {
			return saved, err
		}
	}
	const title = "Edit the default allotment"
	return page{Template: "entry", Title: title, Status: r.status(), Data: entryPage{
		Title: title, Action: v.URL.Path, Back: userSection.home, Review: r, Fieldsets: []fieldset{{Heading: "Everyone else", Fields: f.fill(fields...)}},
	}}, nil
}

type editorPage struct {
	Tabs    []tab
	Review  *review
	Entries int // set if there are so many that the document is opened only on request
}

const manyEntries = 1000

func (s *site) editDocument(v *visit) (answer, error) {
	r, err := s.openReview(v)
	if err != nil {
		return nil, err
	}
	p := editorPage{Tabs: configurationTabs(v.URL.Path), Review: r}
	switch entries := countEntries(r.current); {
	case v.posted():
		if saved, err := s.propose(v, r, []byte(r.Form.Get("document")), among(), v.URL.Path); saved != nil || err != nil {
			return saved, err
		}
	case entries > manyEntries && !v.query.Has("whole"):
		p.Entries = entries
	default:
		text, err := r.current.YAML()
		if err != nil {
			return nil, err
		}
		r.Form.Set("document", string(text))
	}
	return page{Template: "editor", Title: "Configuration", Status: r.status(), Data: p}, nil
}

func countEntries(doc config.Document) int {
	entries := len(doc.Nodepools) + len(doc.Classes) + len(doc.Teams) + len(doc.Users)
	for _, pool := range doc.Nodepools {
		entries += len(pool.Hosts)
	}
	for _, class := range doc.Classes {
		entries += len(class.Users)
	}
	for _, team := range doc.Teams {
		entries += len(team.Users)
	}
	return entries
}

func (s *site) downloadDocument(v *visit) (answer, error) {
	current, err := s.ops.Config(v.Context(), v.caller)
	if err != nil {
		return nil, err
	}
	doc := &current.Document
	if v.query.Has("version") {
		number, _ := strconv.ParseInt(v.query.Get("version"), 10, 64)
		old, err := s.ops.ConfigVersion(v.Context(), v.caller, number)
		if err != nil {
			return nil, err
		}
		doc = old.Document
	}
	text, err := doc.YAML()
	return file{kind: "application/yaml", content: text}, err
}
