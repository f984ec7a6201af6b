package web

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
)

// A review is the way every change to the configuration is saved: first its plan is shown, and then
// exactly the document that was planned is stored, on exactly the version that it was planned on.
type review struct {
	Form    *form
	Version int64 // that the form is based on

	Overtaken *overtaking
	Plan      *client.ConfigPlan
	Effects   []effect
	Digest    string

	resolved      *config.Resolved
	current, base config.Document
}

// An overtaking is what was saved after a form was opened.
type overtaking struct {
	Author  string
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
	if based, _ := strconv.ParseInt(r.Form.Get("version"), 10, 64); based != present.Version {
		old, err := s.ops.ConfigVersion(v.Context(), v.caller, based)
		if err != nil {
			return nil, err
		}
		r.base = *old.Document
		r.Overtaken = &overtaking{present.Author, config.Diff(r.base, r.current)}
	}
	return r, nil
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
	if r.Overtaken != nil || r.Form.Refused() {
		return nil, nil
	}
	if r.Digest = digest(document); r.Form.Get("reviewed") == r.Digest {
		saved, err := s.ops.PutConfig(v.Context(), v.caller, document, r.Version)
		if err == nil {
			return redirect{then, fmt.Sprintf("Saved as version %d.", saved.Version)}, nil
		}
		return nil, r.Form.absorb(err, fieldOf)
	}
	plan, err := s.ops.PlanConfig(v.Context(), v.caller, document)
	if err == nil {
		r.Plan, r.Effects = &plan, s.effects(v, plan.Impact, nil)
	}
	return nil, r.Form.absorb(err, fieldOf)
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

// An effect is one thing that a change would do, and to which jobs.
type effect struct {
	Verb, Tone  string
	Count, More int
	Jobs        []jobName
}

func (s *site) effects(v *visit, impact client.Impact, undisturbed []int64) (effects []effect) {
	const named = 12
	add := func(ids []int64, verb, tone string) {
		if len(ids) == 0 {
			return
		}
		e := effect{Verb: verb, Tone: tone, Count: len(ids), More: max(len(ids)-named, 0)}
		for _, id := range ids[:len(ids)-e.More] {
			job, _ := s.ops.Job(v.Context(), v.caller, id) // without its name, it is shown by its number
			e.Jobs = append(e.Jobs, jobName{id, job.Name})
		}
		effects = append(effects, e)
	}
	add(impact.BecomesImpossible, "would become impossible", "bad")
	add(impact.Preempts, "would be preempted", "warn")
	add(impact.Starts, "would start", "good")
	add(impact.BecomesPossible, "would then only need time", "info")
	add(undisturbed, "would carry on running there", "plain")
	return effects
}
