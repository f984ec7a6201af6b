package ops

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/loop"
)

// Explain says why a job waits and what would start it. It holds nothing of any job's command.
func (s *Service) Explain(ctx context.Context, caller Caller, id int64) (client.Explanation, error) {
	if err := require(caller, auth.Read, "see jobs"); err != nil {
		return client.Explanation{}, err
	}
	return whatIf(ctx, s, caller, s.lanes.job, func(cluster *nodepool.Cluster, snapshot *loop.Snapshot) (client.Explanation, error) {
		if cluster.Job(nodepool.JobID(id)) == nil {
			cluster = snapshot.Cluster // the next pass may end it, but the store does not have it yet
		}
		job, err := s.findJob(ctx, cluster, nodepool.JobID(id))
		if err != nil {
			return client.Explanation{}, err
		}
		view, err := viewExplanation(cluster.Explain(job, s.standingIn(cluster)), job, snapshot.Config, func(request nodepool.Request) (call, error) {
			patch, err := patchBetween(job.Request, request)
			return call{http.MethodPatch, fmt.Sprintf("/jobs/%d", id), patch}, err
		})
		view.Job = id
		return view, err
	})
}

// patchBetween returns the merge patch that turns one request into another with the same command.
func patchBetween(from, to nodepool.Request) (jsontext.Value, error) {
	from.SetExec(nil)
	to.SetExec(nil)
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

// call is a request of the API whose body is yet to be encoded.
type call struct {
	method, path string
	body         any
}

// viewExplanation takes the call by which the job would be given another request.
func viewExplanation(e *nodepool.Explanation, job *nodepool.Job, cfg *loop.Config, request func(nodepool.Request) (call, error)) (client.Explanation, error) {
	view := client.Explanation{State: job.State, Deferral: viewDeferral(e.Deferral), Findings: e.Findings}
	for i := range e.Also {
		view.Also = append(view.Also, *viewDeferral(&e.Also[i]))
	}
	for _, remedy := range e.Remedies {
		requests, err := requestsOf(&remedy.Steps, cfg.Version, request)
		if err != nil {
			return view, err
		}
		outcome := client.BecomesPossible
		if remedy.StartsNow {
			outcome = client.StartsNow
		}
		view.Remedies = append(view.Remedies, client.Remedy{
			Kind: remedy.Kind, Text: remedy.Text, ActionBy: string(remedy.ActionBy), Outcome: outcome, Destructive: len(remedy.End) > 0, Requests: requests,
		})
	}
	return view, nil
}

// requestsOf gives one request for each command that was tried, in the same order. Each edit of the
// configuration is made only on the version that the one before it leaves.
func requestsOf(steps *nodepool.Steps, version int64, request func(nodepool.Request) (call, error)) (requests []client.RemedyRequest, err error) {
	add := func(c call, ifMatch string) {
		r := client.RemedyRequest{Method: c.method, Path: client.Prefix + c.path, IfMatch: ifMatch}
		if err == nil {
			r.Body, err = json.Marshal(c.body, json.Deterministic(true))
		}
		requests = append(requests, r)
	}
	configure := func(section, name string, entry any) {
		add(call{http.MethodPut, section + url.PathEscape(name), entry}, client.Versioned{Version: version}.ETag())
		version++
	}
	if steps.Request != nil {
		c, err := request(*steps.Request)
		if err != nil {
			return nil, err
		}
		add(c, "")
	}
	if pool := steps.Nodepool; pool != nil {
		configure("/nodepools/", pool.Name, pool)
	}
	for _, class := range steps.Classes {
		configure("/classes/", class.Name, class)
	}
	if user := steps.User; user != nil {
		configure("/users/", user.Name, user)
	}
	for _, name := range steps.Resume {
		add(call{http.MethodPost, "/machines/" + url.PathEscape(name) + "/resume", struct{}{}}, "")
	}
	if len(steps.Machines) > 0 {
		var batch client.MachineBatch
		for _, spec := range steps.Machines {
			batch.Machines = append(batch.Machines, client.MachineSpec{
				Name: spec.Name, Resources: spec.Resources, Labels: spec.Labels, Ports: viewPorts(spec.Ports), Volumes: spec.Volumes,
			})
		}
		add(call{http.MethodPost, "/machines/batch", batch}, "")
	}
	if len(steps.End) > 0 {
		path := "/jobs/release"
		if steps.EndAs == nodepool.EndCancelled {
			path = "/jobs/cancel"
		}
		add(call{http.MethodPost, path, client.Selection{IDs: viewIDs(steps.End)}}, "")
	}
	return requests, err
}

func viewIDs(ids []nodepool.JobID) []int64 {
	view := make([]int64, len(ids))
	for i, id := range ids {
		view[i] = int64(id)
	}
	return view
}
