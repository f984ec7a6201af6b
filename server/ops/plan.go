package ops

import (
	"cmp"
	"context"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/internal/loop"
)

// PlanJob returns the decision that submitting the request now would give, and changes nothing.
func (s *Service) PlanJob(ctx context.Context, caller Caller, stated client.Request) (client.JobPlan, error) {
	if err := require(caller, auth.Submit, "submit jobs"); err != nil {
		return client.JobPlan{}, err
	}
	caller, err := s.WithGroups(ctx, caller, cmp.Or(stated.User, caller.Name))
	if err != nil {
		return client.JobPlan{}, err
	}
	request, refusal := requestOf(caller, &stated, entries{})
	if refusal != nil {
		return client.JobPlan{}, refusal
	}
	return whatIf(ctx, s, caller, s.lanes.job, func(cluster *nodepool.Cluster, snapshot *loop.Snapshot) (client.JobPlan, error) {
		if err := s.quota.check(request.User, weightOf(request)); err != nil {
			return client.JobPlan{}, err
		}
		var finished []*nodepool.Job
		if ids := departed(cluster, []nodepool.Request{request}); len(ids) > 0 {
			stored, err := s.store.FinishedJobsByID(ctx, ids)
			if finished = stored; err != nil {
				return client.JobPlan{}, err
			}
		}
		plan, err := cluster.PlanJob(request, finished...)
		if err != nil {
			return client.JobPlan{}, err
		}
		facts, failed := s.factsFor(ctx, plan.After)
		why, err := viewExplanation(plan.Explain(facts), 0, snapshot.Config)
		return client.JobPlan{
			State: plan.Job.State, Allocations: viewAllocations(plan.Job), Deferral: why.Deferral, Explanation: &why, Preempts: viewIDs(plan.Preempts),
		}, cmp.Or(err, failed())
	})
}

// PlanConfig returns what applying a document in YAML or JSON would do, and changes nothing.
func (s *Service) PlanConfig(ctx context.Context, caller Caller, document []byte) (client.ConfigPlan, error) {
	if err := RequireConfigure(caller); err != nil {
		return client.ConfigPlan{}, err
	}
	resolved, err := config.Parse(document)
	if err != nil {
		return client.ConfigPlan{}, err
	}
	return whatIf(ctx, s, caller, s.lanes.cluster, func(cluster *nodepool.Cluster, snapshot *loop.Snapshot) (client.ConfigPlan, error) {
		cfg := snapshot.Config
		impact, err := cluster.Plan(func(fork *nodepool.Cluster) error { return fork.SetConfig(resolved) })
		return client.ConfigPlan{Version: cfg.Version, Changes: config.Diff(cfg.Document, resolved.Document), Impact: viewImpact(impact)}, err
	})
}

// PlanDrain returns what draining a machine would do, and changes nothing.
func (s *Service) PlanDrain(ctx context.Context, caller Caller, name string, request client.DrainRequest) (client.DrainPlan, error) {
	if err := require(caller, auth.Administer, "drain, resume or remove machines"); err != nil {
		return client.DrainPlan{}, err
	}
	return whatIf(ctx, s, caller, s.lanes.cluster, func(cluster *nodepool.Cluster, _ *loop.Snapshot) (client.DrainPlan, error) {
		impact, err := cluster.Plan(func(fork *nodepool.Cluster) error { return fork.Drain(name, drainOf(caller, request)) })
		if err != nil {
			return client.DrainPlan{}, err
		}
		machine, err := findMachine(cluster, caller, name)
		return client.DrainPlan{Running: machine.Jobs, Impact: viewImpact(impact)}, err
	})
}

func viewImpact(impact nodepool.Impact) client.Impact {
	return client.Impact{
		Starts: viewIDs(impact.Starts), Preempts: viewIDs(impact.Preempts),
		BecomesImpossible: viewIDs(impact.BecomesImpossible), BecomesPossible: viewIDs(impact.BecomesPossible),
	}
}
