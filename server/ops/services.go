package ops

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/server/auth"
)

const (
	crashesShown  = 10
	crashingAfter = 3       // crashes in a row
	crashOutput   = 2 << 10 // bytes shown of each
)

// Services returns a page of the live services.
func (s *Service) Services(_ context.Context, caller Caller, page client.Page) (client.ServiceList, error) {
	snapshot, err := s.Snapshot(caller)
	limit, limitErr := pageSize(page, 100)
	after, cursorErr := numericCursor(page)
	if err = cmp.Or(err, limitErr, cursorErr); err != nil {
		return client.ServiceList{}, err
	}
	list := client.ServiceList{Services: []client.Service{}}
	for job := range snapshot.Cluster.Services(nodepool.JobID(after)) {
		if len(list.Services) == limit {
			list.NextCursor = strconv.FormatInt(list.Services[limit-1].Job, 10)
			break
		}
		list.Services = append(list.Services, viewService(snapshot.Cluster, caller, job))
	}
	return list, nil
}

// Service returns the live service of a name, with the last output of its crashes for those who may read that.
func (s *Service) Service(ctx context.Context, caller Caller, name string) (client.Service, error) {
	if err := require(caller, auth.Read, "see services"); err != nil {
		return client.Service{}, err
	}
	snapshot, err := s.loop.Snapshot()
	if err != nil {
		return client.Service{}, err
	}
	job := snapshot.Cluster.Service(name)
	if job == nil {
		return client.Service{}, Refuse(http.StatusNotFound, "there is no live service named %s", prose.Quote(name))
	}
	view := viewService(snapshot.Cluster, caller, job)
	var crashes []*client.Crash
	for i := range view.LastCrashes {
		crashes = append(crashes, &view.LastCrashes[i])
	}
	if view.Update != nil && view.Update.Halted != nil {
		crashes = append(crashes, view.Update.Halted)
	}
	if len(crashes) > 0 && caller.ActsFor(job.User) {
		// Clients find the endpoints here, so they get them even when the database cannot give the rest.
		last, _ := s.store.LastOutput(ctx, job.ID, serialsOf(crashes), crashOutput)
		for _, crash := range crashes {
			crash.Output = strings.ToValidUTF8(string(last[crash.Serial]), "\uFFFD")
		}
	}
	return view, nil
}

func serialsOf(crashes []*client.Crash) (serials []int32) {
	for _, crash := range crashes {
		serials = append(serials, crash.Serial)
	}
	return serials
}

func viewService(cluster *nodepool.Cluster, caller Caller, job *nodepool.Job) client.Service {
	roster := job.Roster()
	view := client.Service{
		Name: job.Name, Job: int64(job.ID), User: job.User, State: job.State, Processes: job.Processes, Healthy: job.Healthy(), Version: roster.Version + 1,
		Endpoints: []client.Endpoint{}, Deferral: viewDeferral(cluster.Deferral(job)), Crashes: roster.Crashes,
	}
	update, updating, moving, steady := client.Update{CanRollBack: roster.Stable != nil}, roster.Stable != nil, false, map[int32]bool{}
	for _, p := range job.List(nodepool.Active, nodepool.Stopping) {
		endpoint := client.Endpoint{
			Machine: p.Machine, Ports: orEmpty(p.Ports), Healthy: p.Serves() && p.Initialized, Index: p.Index, Serial: p.Serial,
			Version: p.Version + 1, Moving: p.Moving, StartedAt: p.StartedAt.UTC(),
		}
		if updating, moving = updating || p.Version != roster.Version, moving || p.Moving; !p.Serves() {
			view.Leaving = append(view.Leaving, endpoint)
			continue
		}
		if view.Endpoints = append(view.Endpoints, endpoint); endpoint.Healthy && p.Version == roster.Version {
			update.Updated++
		}
		// One that has outlived a failed replacement says nothing of that.
		if last := roster.Replica(p.Index).Last; last != nil && p.Serial > last.Serial && p.Initialized {
			steady[p.Index] = time.Since(p.StartedAt.UTC()) >= time.Duration(model.SteadyAfter)
		}
	}
	slices.SortStableFunc(view.Endpoints, func(a, b client.Endpoint) int { return cmp.Compare(a.Index, b.Index) })

	viewCrash := func(c *model.Crash) client.Crash {
		crash := client.Crash{Index: c.Index, Serial: c.Serial, Version: c.Version + 1, Machine: c.Machine, At: c.At.UTC(), Cause: c.Cause}
		if !steady[c.Index] {
			crash.InARow = roster.Replica(c.Index).Streak
		}
		if !caller.ActsFor(job.User) { // an agent's account may quote the command
			crash.Cause = "process " + strconv.Itoa(int(c.Index)) + " on " + c.Machine + " failed"
		}
		return crash
	}
	for _, replica := range roster.Replicas[:min(len(roster.Replicas), job.Processes)] {
		if replica.Last != nil {
			view.LastCrashes = append(view.LastCrashes, viewCrash(replica.Last))
		}
	}
	if roster.Halted != nil {
		update.Halted = new(viewCrash(roster.Halted))
	}
	if updating {
		view.Update = &update
	}
	view.Condition = conditionOf(&view, moving)
	slices.SortStableFunc(view.LastCrashes, func(a, b client.Crash) int { return b.At.Compare(a.At) })
	view.LastCrashes = view.LastCrashes[:min(len(view.LastCrashes), crashesShown)]
	return view
}

func conditionOf(view *client.Service, moving bool) client.Condition {
	switch {
	case view.Update != nil && view.Update.Halted != nil:
		return client.ServiceHalted
	case slices.ContainsFunc(view.LastCrashes, func(c client.Crash) bool { return c.InARow >= crashingAfter }):
		return client.ServiceCrashing
	case view.Deferral != nil:
		return client.ServiceWaiting
	case view.Update != nil:
		return client.ServiceUpdating
	case moving:
		return client.ServiceMoving
	case view.Healthy < view.Processes:
		return client.ServiceStarting
	}
	return client.ServiceReady
}

// withoutCommand returns a request as anyone may see it. Of a service's settings, only its check is hidden.
func withoutCommand(r nodepool.Request) nodepool.Request {
	var shown *nodepool.Exec
	if r.IsService() {
		shown = &nodepool.Exec{Service: new(*r.Exec.Service)}
		shown.Service.Health = nil
	}
	r.SetExec(shown)
	return r
}
