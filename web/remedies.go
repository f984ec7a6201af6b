package web

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/ops"
)

// An offer is a remedy as one person sees it.
type offer struct {
	client.Remedy
	// Key names what the remedy does, so that a click applies what was on the screen or nothing.
	Key string
	// Limit is the time limit of a remedy that fits a job into a gap. The gap shrinks each second, so it is no part of Key.
	Limit           quantity.Duration
	MayApply, First bool
	Confirm         string // the warning to give first, if any
}

func offers(caller ops.Caller, why client.Explanation) []offer {
	all := make([]offer, len(why.Remedies))
	for i, remedy := range why.Remedies {
		var calls []byte
		for _, request := range remedy.Requests {
			calls = fmt.Appendf(calls, "%q %q %q\n", request.Method, request.Path, request.Body)
		}
		byAdmin := nodepool.Actor(remedy.ActionBy) == nodepool.Admin
		all[i] = offer{Remedy: remedy, Key: digest(calls), MayApply: caller.IsAdmin() || !byAdmin && caller.ActsFor(why.User), First: i == 0}
		if remedy.Kind == "time_limit" && remedy.Evidence == nil {
			var patch client.Request
			_ = json.Unmarshal(remedy.Steps.Patch, &patch) // the server wrote it
			all[i].Key, all[i].Limit = fmt.Sprint("gap-", remedy.Steps.Job), patch.TimeLimit
		}
		switch {
		case remedy.Destructive:
			all[i].Confirm = "This ends running work, which cannot be undone."
		case byAdmin:
			all[i].Confirm = "This changes the cluster for everyone, not only for this job."
		}
	}
	return all
}

// Value is what the remedy's button sends.
func (o offer) Value() string {
	if o.Limit == 0 {
		return o.Key
	}
	return o.Key + " " + o.Limit.String()
}

// keepLimit makes the remedy set the time limit that was shown, and reports whether that still fits the gap.
func (o *offer) keepLimit(why client.Explanation, shown string) bool {
	if o.Steps.Job != why.Job {
		why = *why.Stuck
	}
	limit, err := quantity.ParseLength(shown)
	o.Steps.Patch = jsonOf(map[string]quantity.Duration{"time_limit": limit})
	return err == nil && why.LongestTimeLimit != nil && limit <= *why.LongestTimeLimit
}

// applyRemedy asks for the remedies afresh, so that what it sends has just been tried on the scheduler.
func (s *site) applyRemedy(v *visit) (answer, error) {
	return changeJob(v, func(id int64) (client.Job, error) {
		why, err := s.ops.Explain(v.Context(), v.caller, id)
		if err != nil {
			return client.Job{}, err
		}
		all := offers(v.caller, why)
		key, shown, _ := strings.Cut(v.PostForm.Get("remedy"), " ")
		i := slices.IndexFunc(all, func(o offer) bool { return o.Key == key })
		if i < 0 || all[i].Limit != 0 && !all[i].keepLimit(why, shown) {
			return client.Job{}, ops.Refuse(http.StatusConflict, "the cluster has changed and that remedy is no longer offered, so nothing was done: go back for the present ones")
		}
		return s.ops.ApplyRemedy(v.Context(), v.caller, all[i].Steps)
	})
}
