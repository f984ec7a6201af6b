package ops

import (
	"cmp"
	"context"
	"net/http"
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

// Patch applies a JSON merge patch to a job's request.
func (s *Service) Patch(ctx context.Context, caller Caller, id int64, patch []byte) (client.Job, error) {
	view, err := afresh(func() (client.Job, error) {
		from, to, err := s.revise(ctx, caller, id, patch)
		if err != nil {
			return client.Job{}, err
		}
		known, err := s.recollect(ctx, to)
		if err != nil {
			return client.Job{}, err
		}
		return s.changeJob(ctx, caller, id, false, func(tx *loop.Tx, job *nodepool.Job) error {
			if job.Request != from {
				return loop.ErrStale
			}
			more := weightOf(to).plus(weightOf(from), -1)
			if err := cmp.Or(s.quota.check(job.User, more), known.recall(tx, to)); err != nil {
				return err
			} else if err := tx.Patch(job.ID, to); err != nil {
				return err
			}
			s.quota.grant(tx, job.User, more)
			return nil
		})
	})
	s.warn(&view)
	return view, err
}

// revise returns a job's request before and after a patch. Both are zero unless the job is in the snapshot and is the caller's.
func (s *Service) revise(ctx context.Context, caller Caller, id int64, patch []byte) (from, to nodepool.Request, _ error) {
	snapshot, err := s.loop.Snapshot()
	if err != nil {
		return from, to, err
	}
	job := snapshot.Cluster.Job(nodepool.JobID(id))
	if job == nil || !owns(caller, job) {
		return from, to, nil
	}
	// Groups have no say in what may change of a running job, so that needs no directory.
	if job.State != nodepool.Running {
		if caller, err = s.WithGroups(ctx, caller, job.User); err != nil {
			return from, to, err
		}
	}
	to, err = patched(caller, job.Request, patch)
	return job.Request, to, err
}

// openToOneJob is what a credential for one job may patch. Other users' jobs can get at such a credential, and with a
// new command or environment they could run as its user on a machine that has that user's own account.
var openToOneJob = []string{"name", "time_limit", "paused", "nice", "retries", "notify", "processes", "max_running", "max_failures", "not_before", "resources"}

// patched returns a request after a merge patch.
func patched(caller Caller, request nodepool.Request, patch []byte) (nodepool.Request, error) {
	var members map[string]jsontext.Value
	if err := Decode(patch, &members); err != nil {
		return request, err
	}
	if members == nil {
		return request, Invalid("", "the body must be an object")
	}
	// The merge drops whatever is null, so a misspelt name would go unnoticed.
	for name := range members {
		probe, _ := json.Marshal(map[string]*int{name: nil})
		if err := Decode(probe, new(client.Request)); err != nil {
			return request, err
		} else if caller.OnlyJob != 0 && !slices.Contains(openToOneJob, name) {
			return request, Refuse(http.StatusForbidden, "%v, so it cannot change %s: only %s", requireWholeUser(caller), name, either(openToOneJob))
		}
	}
	caller.OnlyJob = 0 // the request is of a job that it owns

	before := viewRequest(request)
	// A class and a policy must agree, so the one that the patch leaves alone follows the other.
	_, class := members["class"]
	_, policy := members["policy"]
	if class && members["class"].Kind() != 'n' {
		before.Policy = ""
	}
	document, err := json.Marshal(before)
	if err != nil {
		return request, err
	}
	if document, err = jsonpatch.MergePatch(document, patch); err != nil {
		return request, Invalid("", "the body is not a merge patch: %v", err)
	}
	var after client.Request
	if err := Decode(document, &after); err != nil {
		return request, err
	}
	if after.User != request.User {
		return request, Invalid("user", "a job's user cannot be changed: cancel it and submit another")
	}
	result, refusal := requestOf(caller, &after, entries{})
	if refusal != nil {
		return request, refusal
	}
	if _, known := caller.GroupsOf(request.User); !known {
		result.Groups = request.Groups
	}
	if stated, _ := config.ParsePolicy(string(result.Policy)); policy && !class && stated != request.Policy {
		result.Class = ""
	}
	if old := request.StatedBatch().RetryOf; old != 0 {
		result.Batch = new(*result.StatedBatch())
		result.Batch.RetryOf = old
	}
	return result, nil
}

// Initialized records that a process is ready.
func (s *Service) Initialized(ctx context.Context, caller Caller, id int64, serial int32) (client.Job, error) {
	return s.changeJob(ctx, caller, id, true, func(tx *loop.Tx, job *nodepool.Job) error { return tx.Initialized(job.ID, serial) })
}

// GiveBack returns one process of a fair-share plain allocation.
func (s *Service) GiveBack(ctx context.Context, caller Caller, id int64, serial int32) (client.Job, error) {
	return s.changeJob(ctx, caller, id, true, func(tx *loop.Tx, job *nodepool.Job) error { return tx.GiveBack(job.ID, serial) })
}

// changeJob changes one of the caller's live jobs, and returns it as the pass left it.
func (s *Service) changeJob(ctx context.Context, caller Caller, id int64, urgent bool, change func(*loop.Tx, *nodepool.Job) error) (client.Job, error) {
	job, found, err := s.withJob(ctx, caller, id, urgent, change)
	if err == nil && !found {
		return client.Job{}, Refuse(http.StatusConflict, "job %d has ended (%s), so it cannot be changed", id, job.State)
	}
	return job, err
}

// withJob is changeJob, but only reports it if the job had already left the cluster.
func (s *Service) withJob(ctx context.Context, caller Caller, id int64, urgent bool, change func(*loop.Tx, *nodepool.Job) error) (view client.Job, found bool, err error) {
	if err := require(caller, auth.Submit, "change jobs"); err != nil {
		return view, false, err
	}
	jobID := nodepool.JobID(id)
	found, result, err := decide(ctx, s, caller, loop.Command{Urgent: urgent}, func(tx *loop.Tx) (bool, error) {
		job := tx.Job(jobID)
		if job == nil {
			if !tx.WasGiven(jobID) {
				return false, noJob(tx.Cluster, jobID)
			}
			return false, nil
		}
		if err := requireOwner(caller, job); err != nil {
			return false, err
		}
		return true, change(tx, job)
	})
	if err != nil {
		return view, false, err
	}
	jobs, err := s.jobsAfter(ctx, result.Commit, jobID, 1)
	if err != nil {
		return view, false, err
	}
	if err := requireOwner(caller, jobs[0]); err != nil {
		return view, false, err
	}
	return viewJob(result.Cluster, caller, jobs[0]), found, nil
}
