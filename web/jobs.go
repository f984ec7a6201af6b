package web

import (
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/server/auth"
)

type jobsPage struct {
	MaySubmit, Narrowed bool
	Tabs                []tab
	Filters             filters
	Jobs                []client.Job
	Pager               pager
}

var stateOptions = []option{
	{"", "All"}, {string(client.Live), "Live"}, {string(nodepool.Deferred), "Deferred"}, {string(nodepool.Running), "Running"},
	{string(nodepool.Succeeded), "Succeeded"}, {string(nodepool.Failed), "Failed"}, {string(nodepool.Cancelled), "Cancelled"},
}

func (s *site) jobs(v *visit) (answer, error) {
	filter := v.jobFilter()
	list, err := s.ops.Jobs(v.Context(), v.caller, client.JobQuery{
		JobFilter: filter, Descending: true, Page: client.Page{Limit: pageSize, Cursor: v.query.Get("cursor")},
	})
	if err != nil {
		return nil, err
	}
	class, err := s.classFilter(v)
	return page{Template: "jobs", Title: "All jobs", Live: true, Data: jobsPage{
		MaySubmit: v.caller.May(auth.Submit), Narrowed: filter != client.JobFilter{},
		Tabs:    v.tabs("state", string(filter.State), stateOptions...),
		Filters: v.filters(searchField, class, userFilter, reasonFilter, carried("state")),
		Jobs:    list.Jobs, Pager: v.cursorPager("jobs", list.NextCursor),
	}}, err
}

func (v *visit) jobFilter() client.JobFilter {
	return client.JobFilter{
		State: nodepool.State(v.filter("state")), Class: v.filter("class"), User: v.filter("user"),
		Code: nodepool.Code(v.filter("code")), Name: v.filter("name"),
	}
}

var (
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
