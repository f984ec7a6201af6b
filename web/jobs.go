package web

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/ops"
)

type jobsPage struct {
	jobList
	Narrowed bool
	Tabs     []tab
	Filters  filters
	Jobs     []client.Job
	Pager    pager
}

// A jobList is what both lists of jobs have: the job whose id is searched for, and the means to act on many.
type jobList struct {
	Found            *client.Job
	MaySubmit, Admin bool
	Own              string // the user whose jobs the caller may change
	Address          string
	Deeds            []string
}

func (s *site) jobList(v *visit, deeds ...string) (jobList, error) {
	list := jobList{MaySubmit: v.caller.May(auth.Submit), Admin: v.caller.IsAdmin(), Address: v.with(), Deeds: deeds}
	if list.MaySubmit {
		list.Own = v.caller.Name
	}
	if id, err := strconv.ParseInt(strings.TrimPrefix(v.filter("name"), "#"), 10, 64); err == nil {
		if job, err := s.ops.Job(v.Context(), v.caller, id); err == nil {
			list.Found = &job
		} else if ops.ProblemOf(err).Status != http.StatusNotFound {
			return list, err
		}
	}
	return list, nil
}

var stateOptions = []option{
	{"", "All"}, {string(client.Live), "Live"}, {string(nodepool.Deferred), "Deferred"}, {string(nodepool.Running), "Running"},
	{string(nodepool.Succeeded), "Succeeded"}, {string(nodepool.Failed), "Failed"}, {string(nodepool.Cancelled), "Cancelled"},
}

func (s *site) jobs(v *visit) (answer, error) {
	filter, filterErr := s.jobFilter(v)
	class, classErr := s.classFilter(v)
	common, err := s.jobList(v, "Cancel", "Pause", "Resume", "Retry")
	if err := cmp.Or(filterErr, classErr, err); err != nil {
		return nil, err
	}
	list, err := s.ops.Jobs(v.Context(), v.caller, client.JobQuery{
		JobFilter: filter, Descending: true, Page: client.Page{Limit: pageSize, Cursor: v.query.Get("cursor")},
	})
	return page{Template: "jobs", Title: "All jobs", Live: true, Data: jobsPage{
		jobList: common, Narrowed: filter != client.JobFilter{},
		Tabs:    v.tabs("state", string(filter.State), stateOptions...),
		Filters: v.filters(jobSearch, class, userFilter, reasonFilter, mineFilter, carried("state")),
		Jobs:    list.Jobs, Pager: v.cursorPager("jobs", list.NextCursor),
	}}, err
}

func (s *site) jobFilter(v *visit) (f client.JobFilter, err error) {
	f = client.JobFilter{State: nodepool.State(v.filter("state")), Class: v.filter("class"), Code: nodepool.Code(v.filter("code")), Name: v.filter("name")}
	if v.filter("mine") != "" {
		f.User = v.caller.Name
	} else {
		f.User, err = s.ops.SpellUser(v.Context(), v.caller, v.filter("user"))
	}
	return f, err
}

var (
	jobSearch    = field{Name: "name", Label: "Search by name or id", Type: "search"}
	mineFilter   = field{Name: "mine", Label: "Mine", Type: "checkbox"}
	userFilter   = field{Name: "user", Label: "User"}
	reasonFilter = func() field {
		f := field{Name: "code", Label: "Reason", Options: []option{{"", "Any reason"}}}
		for _, code := range nodepool.Codes {
			f.Options = append(f.Options, option{string(code), reasonLabel(string(code))})
		}
		return f
	}()
)

func (s *site) classFilter(v *visit) (field, error) {
	current, err := s.ops.Config(v.Context(), v.caller)
	return field{Name: "class", Label: "Class", Options: choices("Any class", config.Names(current.Classes))}, err
}
