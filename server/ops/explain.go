package ops

import (
	"context"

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
		return viewExplanation(cluster.Explain(job, s.standingIn(cluster)), job, id, snapshot.Config)
	})
}

// viewExplanation takes an id of 0 for a job that is only planned.
func viewExplanation(e *nodepool.Explanation, job *nodepool.Job, id int64, cfg *loop.Config) (client.Explanation, error) {
	view := client.Explanation{Job: id, State: job.State, Deferral: viewDeferral(e.Deferral), Findings: e.Findings}
	for i := range e.Also {
		view.Also = append(view.Also, *viewDeferral(&e.Also[i]))
	}
	for _, remedy := range e.Remedies {
		steps, err := viewSteps(&remedy.Steps, job, id, cfg.Version)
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
			Kind: remedy.Kind, Text: remedy.Text, ActionBy: string(remedy.ActionBy), Outcome: outcome,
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
