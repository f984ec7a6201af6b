package ops

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/internal/loop"
)

// ApplyRemedy takes all of some steps or none, and returns the job that they are for.
func (s *Service) ApplyRemedy(ctx context.Context, caller Caller, stated client.Steps) (client.Job, error) {
	return afresh(func() (client.Job, error) { return s.applyRemedy(ctx, caller, stated) })
}

// remedy is some steps, with all that can be worked out off the loop.
type remedy struct {
	stated client.Steps
	steps  nodepool.Steps
	from   nodepool.Request // what a patch was merged with
	known  recollection
}

func (s *Service) applyRemedy(ctx context.Context, caller Caller, stated client.Steps) (client.Job, error) {
	r, err := s.prepareRemedy(ctx, caller, stated)
	if err != nil {
		return client.Job{}, err
	}
	ended := idsOf(slices.Concat(stated.Release, stated.Cancel))
	command := loop.Command{Weight: len(stated.Resume) + len(stated.Machines) + len(ended)}
	if r.steps.NeedsAdmin() {
		command.Cause = "a remedy applied by " + caller.Name
	}
	id, result, err := decide(ctx, s, caller, command, func(tx *loop.Tx) (nodepool.JobID, error) { return s.take(tx, caller, r) })
	if err != nil {
		return client.Job{}, err
	}
	commit, err := s.loop.Await(ctx, result.Commit, func(now *loop.Snapshot) bool { return now.Ended(ended) })
	if err != nil {
		return client.Job{}, err
	}
	jobs, err := s.jobsAfter(ctx, commit, id, 1)
	if err != nil {
		return client.Job{}, err
	}
	return viewJob(commit.Cluster, caller, jobs[0]), nil
}

func (s *Service) prepareRemedy(ctx context.Context, caller Caller, stated client.Steps) (r remedy, err error) {
	if r.stated = stated; stated.Submit != nil {
		if caller, err = s.WithGroups(ctx, caller, cmp.Or(stated.Submit.User, caller.Name)); err != nil {
			return r, err
		}
	}
	if r.steps, err = stepsOf(caller, stated); err != nil {
		return r, err
	}
	if stated.Patch != nil {
		r.steps.Request = new(nodepool.Request)
		if r.from, *r.steps.Request, err = s.revise(ctx, caller, stated.Job, stated.Patch); err != nil {
			return r, err
		}
	}
	if stated.Retry != 0 {
		r.steps.Retry = new(nodepool.Request)
		if *r.steps.Retry, r.steps.Retried, err = s.retryOf(ctx, caller, stated.Retry, stated.RetryPatch); err != nil {
			return r, err
		}
	}
	r.known, err = s.recollect(ctx, r.requests()...)
	return r, err
}

// requests returns those that the steps submit, or give to their job.
func (r *remedy) requests() (requests []nodepool.Request) {
	for _, request := range [...]*nodepool.Request{r.steps.Request, r.steps.Retry} {
		if request != nil {
			requests = append(requests, *request)
		}
	}
	return requests
}

// stepsOf makes the checks that need no state. It leaves out the jobs to end, which take has the loop do in slices.
func stepsOf(caller Caller, stated client.Steps) (nodepool.Steps, error) {
	steps := nodepool.Steps{Nodepool: stated.Nodepool, Classes: stated.Classes, Teams: stated.Teams, User: stated.User, Resume: stated.Resume}
	size := len(stated.Classes) + len(stated.Teams) + len(stated.Resume) + len(stated.Machines) + len(stated.Release) + len(stated.Cancel)
	if err := cmp.Or(require(caller, auth.Submit, "change jobs"), checkBatch("", size)); err != nil {
		return steps, err
	} else if (stated.Job == 0) == (stated.Submit == nil) || stated.Submit != nil && stated.Patch != nil {
		return steps, Invalid("job", "give either job, with any patch, or submit")
	}
	for _, machine := range stated.Machines {
		spec, refusal := SpecOf(machine)
		if steps.Machines = append(steps.Machines, spec); refusal != nil {
			return steps, refusal
		}
	}
	if stated.Submit != nil {
		request, refusal := requestOf(caller, stated.Submit, entries{})
		if steps.Request = &request; refusal != nil {
			return steps, refusal
		}
	}
	if steps.NeedsAdmin() {
		return steps, require(caller, auth.Administer, "change the configuration or machines")
	}
	return steps, nil
}

func (s *Service) take(tx *loop.Tx, caller Caller, r remedy) (nodepool.JobID, error) {
	stated, steps, id := r.stated, r.steps, nodepool.JobID(r.stated.Job)
	release, releaseErr := chooseByID(caller, stated.Release)(tx.Cluster)
	cancel, cancelErr := chooseByID(caller, stated.Cancel)(tx.Cluster)
	err := cmp.Or(releaseErr, cancelErr, requireVersion(tx, stated.ConfigVersion))
	if err != nil {
		return 0, err
	}
	more := map[string]weight{}
	if job := tx.Job(id); id != 0 && (job == nil || job.State.Ended()) {
		return 0, Refuse(http.StatusConflict, "there is no live job %d, so nothing was done", id)
	} else if id != 0 {
		if err := requireOwner(caller, job); err != nil {
			return 0, err
		} else if stated.Patch != nil && job.Request != r.from {
			return 0, loop.ErrStale
		} else if stated.Patch != nil {
			more[job.User] = weight{}.plus(weightOf(job.Request), -1)
		}
	}
	for _, request := range r.requests() {
		more[request.User] = more[request.User].plus(weightOf(request), 1)
		if err := cmp.Or(s.quota.check(request.User, more[request.User]), r.known.recall(tx, request)); err != nil {
			return 0, err
		}
	}
	steps.Machines = slices.Clone(steps.Machines)
	for i, spec := range steps.Machines {
		steps.Machines[i] = mergeSpec(tx.Cluster, caller, spec, stated.Machines[i].Login)
	}
	if id, err = tx.Apply(&steps, id, caller.Name); err != nil {
		return 0, err
	}
	tx.EndAll(release, nodepool.EndReleased, caller.Name)
	tx.EndAll(cancel, nodepool.EndCancelled, caller.Name)
	for user, added := range more {
		s.quota.grant(tx, user, added)
	}
	for _, name := range steps.Resume {
		s.agents.Forgive(name)
	}
	return id, nil
}

func idsOf(stated []int64) []nodepool.JobID {
	ids := make([]nodepool.JobID, len(stated))
	for i, id := range stated {
		ids[i] = nodepool.JobID(id)
	}
	return ids
}

// viewSteps is the reverse of stepsOf.
func viewSteps(steps *nodepool.Steps, job *nodepool.Job, id, configVersion int64) (view client.Steps, err error) {
	view = client.Steps{
		Job: id, Nodepool: steps.Nodepool, Classes: steps.Classes, Teams: steps.Teams, User: steps.User, Resume: steps.Resume, Release: viewIDs(steps.Release), Cancel: viewIDs(steps.Cancel),
	}
	if steps.Configures() {
		view.ConfigVersion = configVersion
	}
	for _, spec := range steps.Machines {
		view.Machines = append(view.Machines, client.MachineSpec{
			Name: spec.Name, Resources: spec.Resources, Labels: spec.Labels, Ports: viewPorts(spec.Ports), Volumes: spec.Volumes,
		})
	}
	if steps.Retry != nil {
		view.Retry = int64(steps.Retried.ID)
		if view.RetryPatch, err = patchBetween(steps.Retried.Again(), *steps.Retry); err != nil {
			return view, err
		}
	}
	if steps.Request != nil && id == 0 {
		view.Submit = new(viewRequest(*steps.Request))
	} else if steps.Request != nil {
		view.Patch, err = patchBetween(job.Request, *steps.Request)
	}
	return view, err
}

// patchBetween returns the merge patch that turns one request into another with the same command.
func patchBetween(from, to nodepool.Request) (jsontext.Value, error) {
	from, to = withoutCommand(from), withoutCommand(to)
	before, err := json.Marshal(viewRequest(from))
	if err != nil {
		return nil, err
	}
	after, err := json.Marshal(viewRequest(to))
	if err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(before, after)
}

// requestFor gives a single step as the call that anyone would make for it, and several as one call to ApplyRemedy.
func requestFor(steps client.Steps) (request client.RemedyRequest, err error) {
	type call struct {
		method, path, ifMatch string
		body                  any
	}
	var calls []call
	add := func(wanted bool, c call) {
		if wanted {
			calls = append(calls, c)
		}
	}
	version := client.Versioned{Version: steps.ConfigVersion}.ETag()
	add(steps.Submit != nil, call{http.MethodPost, "/jobs", "", steps.Submit})
	add(steps.Patch != nil, call{http.MethodPatch, fmt.Sprintf("/jobs/%d", steps.Job), "", steps.Patch})
	add(steps.Retry != 0, call{http.MethodPost, fmt.Sprintf("/jobs/%d/retry", steps.Retry), "", steps.RetryPatch})
	add(steps.Nodepool != nil, call{http.MethodPut, "/nodepools/" + url.PathEscape(cmp.Or(steps.Nodepool, new(config.Nodepool)).Name), version, steps.Nodepool})
	add(steps.User != nil, call{http.MethodPut, "/users/" + url.PathEscape(cmp.Or(steps.User, new(config.User)).Name), version, steps.User})
	add(len(steps.Machines) > 0, call{http.MethodPost, "/machines/batch", "", client.MachineBatch{Machines: steps.Machines}})
	add(len(steps.Release) > 0, call{http.MethodPost, "/jobs/release", "", client.Selection{IDs: steps.Release}})
	add(len(steps.Cancel) > 0, call{http.MethodPost, "/jobs/cancel", "", client.Selection{IDs: steps.Cancel}})
	for _, class := range steps.Classes {
		add(true, call{http.MethodPut, "/classes/" + url.PathEscape(class.Name), version, class})
	}
	for _, team := range steps.Teams {
		add(true, call{http.MethodPut, "/teams/" + url.PathEscape(team.Name), version, team})
	}
	for _, name := range steps.Resume {
		add(true, call{http.MethodPost, "/machines/" + url.PathEscape(name) + "/resume", "", struct{}{}})
	}
	c := calls[0]
	if len(calls) > 1 {
		c = call{http.MethodPost, "/remedies", "", steps}
	}
	request = client.RemedyRequest{Method: c.method, Path: client.Prefix + c.path, IfMatch: c.ifMatch}
	request.Body, err = json.Marshal(c.body, json.Deterministic(true))
	return request, err
}
