package ops

import (
	"cmp"
	"context"
	"sync"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/internal/loop"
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
		facts, failed := s.factsFor(ctx, cluster)
		view, err := viewExplanation(cluster.Explain(job, facts), id, snapshot.Config)
		return view, cmp.Or(err, failed())
	})
}

// viewExplanation takes an id of 0 for a job that is only planned.
func viewExplanation(e *nodepool.Explanation, id int64, cfg *loop.Config) (client.Explanation, error) {
	view := client.Explanation{Job: id, State: e.Job.State, Deferral: viewDeferral(e.Deferral), Findings: e.Findings}
	for i := range e.Also {
		view.Also = append(view.Also, *viewDeferral(&e.Also[i]))
	}
	if e.Stuck != nil {
		stuck, err := viewExplanation(e.Stuck, int64(e.Stuck.Job.ID), cfg)
		if view.Stuck = &stuck; err != nil {
			return view, err
		}
	}
	for _, remedy := range e.Remedies {
		subject := id
		if remedy.For.ID != e.Job.ID {
			subject = int64(remedy.For.ID)
		}
		steps, err := viewSteps(&remedy.Steps, remedy.For, subject, cfg.Version)
		if err != nil {
			return view, err
		}
		request, err := requestFor(steps)
		if err != nil {
			return view, err
		}
		outcome := client.BecomesPossible
		if remedy.StartsNow {
			outcome = client.StartsNow
		}
		view.Remedies = append(view.Remedies, client.Remedy{
			Kind: remedy.Kind, Text: remedy.Text, ActionBy: string(remedy.ActionBy), Outcome: outcome, Evidence: remedy.Evidence,
			Destructive: len(steps.Release)+len(steps.Cancel) > 0, Steps: steps, Requests: []client.RemedyRequest{request},
		})
	}
	return view, nil
}

func viewIDs(ids []nodepool.JobID) []int64 {
	view := make([]int64, len(ids))
	for i, id := range ids {
		view[i] = int64(id)
	}
	return view
}

// factsFor is what an explanation on a snapshot may ask for. Once it has, failed tells whether the database did.
func (s *Service) factsFor(ctx context.Context, cluster *nodepool.Cluster) (_ nodepool.Facts, failed func() error) {
	var failure error
	read := func(jobs []*nodepool.Job, err error) []*nodepool.Job {
		failure = cmp.Or(failure, err)
		return jobs
	}
	finished, like := map[nodepool.JobID]*nodepool.Job{}, map[[2]string][]*nodepool.Job{}
	recallRuns := sync.OnceFunc(func() { failure = cmp.Or(failure, s.runs.recall(ctx, s.store)) })
	return nodepool.Facts{
		Runs: func(user string) nodepool.Runs {
			recallRuns()
			return s.runs.of(user)
		},
		Standing: func(class, user string) *client.Standing {
			return surveyed(s, cluster, func(survey *nodepool.Survey) *client.Standing { return survey.Standing(class, user) })
		},
		Finished: func(id nodepool.JobID) *nodepool.Job {
			if _, asked := finished[id]; !asked {
				finished[id] = cmp.Or(read(s.store.FinishedJobsByID(ctx, []nodepool.JobID{id}))...)
			}
			return finished[id]
		},
		Like: func(job *nodepool.Job) []*nodepool.Job {
			key := [2]string{job.User, job.Name}
			if _, asked := like[key]; !asked && job.Name != "" {
				like[key] = read(s.store.LatestNamed(ctx, job.User, job.Name))
			}
			return like[key]
		},
	}, func() error { return failure }
}
