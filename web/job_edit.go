package web

import (
	"net/http"
	"net/url"
	"slices"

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
	id, err := v.numbered("id")
	if err != nil {
		return nil, err
	}
	job, err := s.ops.Job(v.Context(), v.caller, id)
	if err != nil {
		return nil, err
	} else if !v.caller.ActsFor(job.User) {
		return nil, ops.Refuse(http.StatusForbidden, "only %s or an admin may change job %d", job.User, id)
	}
	snapshot, err := s.ops.Snapshot(v.caller)
	if err != nil {
		return nil, err
	}
	f := newForm(v.PostForm)
	if !v.posted() {
		f.Values = requestValues(job.Request)
		f.Set("opened", f.Encode())
	}
	fieldsets := editFields(submitFields(v.caller, snapshot.Config.Resolved, f.text("class")))
	if job.State.Ended() {
		f.refuse("", "the job has ended as "+string(job.State)+", so it cannot be changed")
	}
	if request := readRequest(f, v.zone()); v.posted() && !f.Refused() {
		opened, _ := url.ParseQuery(f.Get("opened")) // what cannot be read counts as having been empty
		patch, err := jsonpatch.CreateMergePatch(jsonOf(readRequest(newForm(opened), v.zone())), jsonOf(request))
		if err != nil {
			return nil, err
		}
		changed, err := s.ops.Patch(v.Context(), v.caller, id, patch)
		if err == nil {
			return redirect{jobURL(id), standing(changed)}, nil
		} else if err = f.absorb(err, requestField(fieldsets)); err != nil {
			return nil, err
		}
	}
	return page{Template: "job_edit", Title: "Edit job " + v.PathValue("id"), Status: f.status(), Data: editPage{job, f, f.fillSets(fieldsets)}}, nil
}

// editFields leaves out the user, which cannot change, and says why the environment is empty.
func editFields(sets []fieldset) []fieldset {
	for i := range sets {
		sets[i].Fields = slices.DeleteFunc(sets[i].Fields, func(f field) bool { return f.Name == "user" })
		if at := slices.IndexFunc(sets[i].Fields, func(f field) bool { return f.Name == "env" }); at >= 0 {
			sets[i].Fields[at].Hint = "Variables to add or replace, one NAME=value a line. The others stay, and are not shown, since they may be secrets."
		}
	}
	return sets
}
