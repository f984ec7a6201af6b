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
	caller, err := s.WithGroups(ctx, caller, s.ownerIn(caller, stated)...)
	if err != nil {
		return client.Job{}, err
	}
	steps, err := stepsOf(caller, stated)
	if err != nil {
		return client.Job{}, err
	}
	if stated.Retry != 0 {
		steps.Retry = new(nodepool.Request)
		if *steps.Retry, steps.Retried, err = s.retryOf(ctx, caller, stated.Retry, stated.RetryPatch); err != nil {
			return client.Job{}, err
		}
	}
	command := loop.Command{Weight: len(steps.Resume) + len(steps.Machines) + len(steps.Release) + len(steps.Cancel)}
	if steps.NeedsAdmin() {
		command.Cause = "a remedy applied by " + caller.Name
	}
	id, result, err := decide(ctx, s, command, func(tx *loop.Tx) (nodepool.JobID, error) { return s.take(tx, caller, stated, steps) })
	if err != nil {
		return client.Job{}, err
	}
	jobs, err := s.jobsAfter(ctx, result.Commit, id, 1)
	if err != nil {
		return client.Job{}, err
	}
	return viewJob(result.Cluster, caller, jobs[0]), nil
}

// ownerIn returns the user whose job the steps submit or patch, if they do.
func (s *Service) ownerIn(caller Caller, steps client.Steps) []string {
	if steps.Submit != nil {
		return []string{cmp.Or(steps.Submit.User, caller.Name)}
	} else if snapshot, err := s.loop.Snapshot(); err == nil && steps.Patch != nil {
		if job := snapshot.Cluster.Job(nodepool.JobID(steps.Job)); job != nil {
			return []string{job.User}
		}
	}
	return nil
}

// stepsOf makes the checks that need no state.
func stepsOf(caller Caller, stated client.Steps) (nodepool.Steps, error) {
	steps := nodepool.Steps{
		Nodepool: stated.Nodepool, Classes: stated.Classes, Teams: stated.Teams, User: stated.User, Resume: stated.Resume, Release: idsOf(stated.Release), Cancel: idsOf(stated.Cancel),
	}
	size := len(stated.Classes) + len(stated.Teams) + len(stated.Resume) + len(stated.Machines) + len(stated.Release) + len(stated.Cancel)
	if err := cmp.Or(require(caller, auth.Submit, "change jobs"), checkBatch("", size)); err != nil {
		return steps, err
	} else if (stated.Job == 0) == (stated.Submit == nil) || stated.Submit != nil && stated.Patch != nil {
		return steps, Invalid("job", "give either job, with any patch, or submit")
	}
	for _, machine := range stated.Machines {
		spec, refusal := specOf(machine)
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

func (s *Service) take(tx *loop.Tx, caller Caller, stated client.Steps, steps nodepool.Steps) (nodepool.JobID, error) {
	id := nodepool.JobID(stated.Job)
	_, err := chooseByID(caller, slices.Concat(stated.Release, stated.Cancel))(tx.Cluster)
	if err = cmp.Or(err, requireVersion(tx, stated.ConfigVersion)); err != nil {
		return 0, err
	}
	more := map[string]weight{}
	if job := tx.Job(id); id != 0 && (job == nil || job.State.Ended()) {
		return 0, Refuse(http.StatusConflict, "there is no live job %d, so nothing was done", id)
	} else if id != 0 {
		if err := requireOwner(caller, job); err != nil {
			return 0, err
		} else if stated.Patch != nil {
			request, err := patched(caller, job.Request, stated.Patch)
			if err != nil {
				return 0, err
			}
			steps.Request, more[job.User] = &request, weight{}.plus(weightOf(job.Request), -1)
		}
	}
	for _, request := range [...]*nodepool.Request{steps.Request, steps.Retry} {
		if request == nil {
			continue
		}
		more[request.User] = more[request.User].plus(weightOf(*request), 1)
		if err := cmp.Or(s.quota.check(request.User, more[request.User]), recollection{}.recall(tx, *request)); err != nil {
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
