package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/ops"
)

type editPage struct {
	Job       client.Job
	Form      *form
	Fieldsets []fieldset
}

// editJob patches a job with what differs between its form as opened and as sent. So whatever the form has no field
// for stays, and so does what was changed elsewhere in the meantime.
func (s *site) editJob(v *visit) (answer, error) {
	job, err := s.addressedJob(v)
	if err != nil {
		return nil, err
	} else if !v.caller.ActsFor(job.User) {
		return nil, ops.Refuse(http.StatusForbidden, "only %s or an admin may change job %d", job.User, job.ID)
	}
	snapshot, err := s.ops.Snapshot(v.caller)
	if err != nil {
		return nil, err
	}
	f := newForm(v.PostForm)
	if !v.posted() {
		f.Values = requestValues(job.Request)
	}
	fieldsets := editFields(submitFields(v.caller, snapshot.Config.Resolved, f.text("class")), f)
	if !v.posted() {
		f.Set("opened", untouched(f, fieldsets).Encode())
	}
	if job.State.Ended() {
		f.refuse("", "the job has ended as "+string(job.State)+", so it cannot be changed")
	}
	if request := readRequest(f, v.zone()); v.posted() && !f.Refused() {
		opened, _ := url.ParseQuery(f.Get("opened")) // what cannot be read counts as having been empty
		patch, err := jsonpatch.CreateMergePatch(jsonOf(readRequest(newForm(opened), v.zone())), jsonOf(request))
		if err != nil {
			return nil, err
		}
		changed, err := s.ops.Patch(v.Context(), v.caller, job.ID, patch)
		if err == nil {
			return redirect{jobURL(job.ID), standing(changed)}, nil
		} else if err = f.absorb(err, requestField(fieldsets)); err != nil {
			return nil, err
		}
	}
	return page{Template: "job_edit", Title: "Edit job " + v.PathValue("id"), Status: f.status(), Data: editPage{job, f, f.fillSets(fieldsets)}}, nil
}

// untouched returns what a browser sends of a form in which nothing is changed: only its fields, with one kind of line end.
func untouched(f *form, sets []fieldset) url.Values {
	values, lineEnds := url.Values{}, strings.NewReplacer("\r\n", "\n", "\r", "\n")
	for _, one := range fieldsOf(sets) {
		values.Set(one.Name, lineEnds.Replace(f.Get(one.Name)))
	}
	return values
}

// editFields leaves out the user, which cannot change, and says why the environment is empty.
func editFields(sets []fieldset, f *form) []fieldset {
	for i := range sets {
		sets[i].Fields = slices.DeleteFunc(sets[i].Fields, func(f field) bool { return f.Name == "user" })
		for at := range sets[i].Fields {
			if one := &sets[i].Fields[at]; one.Name == "env" {
				one.Hint = "Variables to add or replace, one NAME=value a line. The others stay, and are not shown, since they may be secrets."
			} else if strings.ContainsAny(f.Get(one.Name), "\r\n") { // which an <input> would drop
				one.Rows = max(one.Rows, 2)
			}
		}
	}
	return sets
}
