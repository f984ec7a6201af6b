package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/ops"
)

type servicesPage struct {
	MaySubmit bool
	Services  []serviceView
	Pager     pager
}

type serviceView struct {
	client.Service
	MayChange bool
	Rows      []endpointRow // a page of them
	Pager     pager
	Crash     []textRun // what the latest process to crash wrote
}

type endpointRow struct {
	client.Endpoint
	Label, Tone string
}

var conditionTones = map[client.Condition]string{
	client.ServiceReady: "good", client.ServiceHalted: "bad", client.ServiceCrashing: "bad", client.ServiceWaiting: "warn",
}

func (s serviceView) Tone() string { return cmp.Or(conditionTones[s.Condition], "info") }

func (s serviceView) Health() meter {
	m := meter{Label: "Healthy", Used: number(s.Healthy), Total: number(s.Processes), Width: percent(s.Healthy, s.Processes), Mark: "free"}
	if s.Healthy < s.Processes {
		m.Mark = "wanted"
	}
	return m
}

// Progress is that of its update, which it must have.
func (s serviceView) Progress() meter {
	return meter{Label: fmt.Sprint("On version ", s.Version), Used: number(s.Update.Updated), Total: number(s.Processes), Width: percent(s.Update.Updated, s.Processes), Mark: "used"}
}

func (s *site) services(v *visit) (answer, error) {
	list, err := s.ops.Services(v.Context(), v.caller, client.Page{Limit: pageSize, Cursor: v.query.Get("cursor")})
	p := servicesPage{MaySubmit: v.caller.May(auth.Submit), Pager: v.cursorPager("services", list.NextCursor)}
	for _, service := range list.Services {
		p.Services = append(p.Services, serviceView{Service: service})
	}
	return page{Template: "services", Title: "Services", Live: true, Data: p}, err
}

// service leads to the job that has the name now, so that the address outlasts a job.
func (s *site) service(v *visit) (answer, error) {
	service, err := s.ops.Service(v.Context(), v.caller, v.PathValue("name"))
	return redirect{to: jobURL(service.Job)}, err
}

// serviceOf is nil once the job has ended.
func (s *site) serviceOf(v *visit, job client.Job) (*serviceView, error) {
	service, err := s.ops.Service(v.Context(), v.caller, job.Name)
	if err != nil && ops.ProblemOf(err).Status != http.StatusNotFound {
		return nil, err
	} else if service.Job != job.ID {
		return nil, nil
	}
	view := &serviceView{Service: service, MayChange: v.caller.ActsFor(job.User)}
	for _, e := range service.Endpoints {
		row := endpointRow{e, "starting", "warn"}
		if e.Moving {
			row.Label, row.Tone = "moving", "info"
		} else if e.Healthy {
			row.Label, row.Tone = "healthy", "good"
		}
		view.Rows = append(view.Rows, row)
	}
	for _, e := range service.Leaving {
		view.Rows = append(view.Rows, endpointRow{e, "leaving", "plain"})
	}
	slices.SortStableFunc(view.Rows, func(a, b endpointRow) int { return cmp.Compare(a.Index, b.Index) })
	view.Rows, view.Pager = paged(v, "service", 20, view.Rows)
	if len(service.LastCrashes) > 0 {
		view.Crash = terminalRuns(service.LastCrashes[0].Output, false)
	}
	return view, nil
}

// steerService scales a service, or gives up its update, or tries that again.
func (s *site) steerService(v *visit) (answer, error) {
	f := v.typed()
	switch f.Get("update") {
	case "roll_back":
		return s.patchJob(v, `{"service": {"roll_back": true}}`)
	case "again":
		return s.patchJob(v, `{}`)
	}
	processes, err := wholeNumber(1)(f.text("processes"))
	if err != nil {
		return nil, ops.Invalid("processes", "%v", err)
	}
	return s.patchJob(v, fmt.Sprintf(`{"processes": %d}`, processes))
}
