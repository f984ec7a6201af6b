package web

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/prose"
)

// A review is the way every change to the configuration is saved: first its plan is shown, and then
// exactly the document that was planned is stored, on exactly the version that it was planned on,
// if it would still do what was shown.
type review struct {
	Form    *form
	Version int64 // that the form is based on
	Sent    bool  // it has been sent for a plan, so its faults are known

	Overtaken *overtaking
	Plan      *client.ConfigPlan
	Effects   []effect
	// Document stands for what would be saved, and Digest for that with what it would do.
	Document, Digest string
	Shifted          bool // it was to be saved, but would no longer do what was shown

	resolved      *config.Resolved
	current, base config.Document
}

// An overtaking is what was saved after a form was opened.
type overtaking struct {
	Saves   string // who saved which version
	Changes []client.ConfigChange
}

// openReview starts from the present configuration. If a posted form was based on an older one, it
// says what has changed since, and the form must be previewed again.
func (s *site) openReview(v *visit) (*review, error) {
	snapshot, err := s.ops.Snapshot(v.caller)
	if err != nil {
		return nil, err
	}
	present := snapshot.Config
	r := &review{Form: newForm(map[string][]string{}), Version: present.Version, resolved: present.Resolved, current: present.Document, base: present.Document}
	if !v.posted() {
		return r, nil
	}
	r.Form = v.typed()
	r.Sent = !r.Form.previewing() || r.Form.Has("sent")
	if based, _ := strconv.ParseInt(r.Form.Get("version"), 10, 64); based != present.Version {
		old, err := s.ops.ConfigVersion(v.Context(), v.caller, based)
		if err != nil {
			return nil, err
		}
		r.base = *old.Document
		r.Overtaken = &overtaking{Changes: config.Diff(r.base, r.current)}
		if r.Overtaken.Saves, err = s.savesBetween(v, based, present.Version); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// savesBetween says who saved the versions after one and up to another: "zoe saved versions 3 and 5, and max saved version 4".
func (s *site) savesBetween(v *visit, after, last int64) (string, error) {
	list, err := s.ops.ConfigVersions(v.Context(), v.caller, client.Page{Limit: int(min(max(last-after, 1), client.MaxPage)), Cursor: strconv.FormatInt(last+1, 10)})
	var authors []string
	saved := map[string][]int64{}
	for _, version := range slices.Backward(list.Versions) {
		if saved[version.Author] == nil {
			authors = append(authors, version.Author)
		}
		saved[version.Author] = append(saved[version.Author], version.Version)
	}
	return prose.Join(authors, ", and ", func(author string) string {
		noun := "version"
		if len(saved[author]) > 1 {
			noun = prose.Plural(noun)
		}
		return author + " saved " + noun + " " + prose.List(prose.Numbers(saved[author]), "and")
	}), err
}

// rebase fills in the fields that this admin has not touched with what is stored now, so that a form
// carried over another admin's change does not undo it.
func (r *review) rebase(v *visit, fields []field, was, now map[string]string) {
	for _, one := range fields {
		if !v.posted() || r.Form.text(one.Name) == was[one.Name] {
			r.Form.Set(one.Name, now[one.Name])
		}
	}
}

func (r *review) status() int {
	if r.Overtaken != nil {
		return http.StatusPreconditionFailed
	}
	return r.Form.status()
}

// propose plans a document, or saves it if its plan is the one that was just shown. It returns an
// answer only when it has saved; otherwise the review holds the plan or the refusal.
func (s *site) propose(v *visit, r *review, document []byte, fieldOf func(string) string, then string) (answer, error) {
	if r.Form.previewing() { // each fault is found again, so that it stays in sight while another field is typed in
		_, err := s.ops.CheckConfig(v.Context(), v.caller, document)
		return nil, r.Form.absorb(err, fieldOf)
	}
	if r.Overtaken != nil || r.Form.Refused() {
		return nil, nil
	}
	plan, err := s.ops.PlanConfig(v.Context(), v.caller, document)
	if err != nil {
		return nil, r.Form.absorb(err, fieldOf)
	}
	r.Document = digest(document)
	r.Digest = r.Document + "." + digest(jsonOf(plan))
	// On a busy cluster the effect may never hold still, so an admin who has seen it shift may settle for the document.
	reviewed := r.Form.Get("reviewed")
	if reviewed == r.Digest || reviewed == r.Document {
		saved, err := s.ops.PutConfig(v.Context(), v.caller, document, r.Version)
		if err == nil {
			return redirect{then, fmt.Sprintf("Saved as version %d.", saved.Version)}, nil
		}
		return nil, r.Form.absorb(err, fieldOf)
	}
	r.Plan, r.Shifted = &plan, strings.HasPrefix(reviewed, r.Document)
	r.Effects, err = s.effects(v, effectsOf(plan.Impact)...)
	return nil, err
}

// proposeDocument is propose for a document that was built rather than typed.
func (s *site) proposeDocument(v *visit, r *review, doc config.Document, fieldOf func(string) string, then string) (answer, error) {
	text, err := doc.YAML()
	if err != nil {
		return nil, err
	}
	r.Form.unlined = true
	return s.propose(v, r, text, fieldOf, then)
}

type confirmPage struct {
	Title, Action, Back string
	Review              *review
}

// confirm shows the plan of a change that has nothing to type, such as a deletion.
func (s *site) confirm(v *visit, r *review, doc config.Document, title, back string) (answer, error) {
	if saved, err := s.proposeDocument(v, r, doc, among(), back); saved != nil || err != nil {
		return saved, err
	}
	return page{Template: "confirm", Title: title, Status: r.status(), Data: confirmPage{title, v.URL.RequestURI(), back, r}}, nil
}
