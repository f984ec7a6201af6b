package ops

import (
	"cmp"
	"context"
	"maps"
	"slices"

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
		finished, err := s.store.FinishedJobsByID(ctx, departed(cluster, []nodepool.Request{request}))
		if err != nil {
			return client.JobPlan{}, err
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
		changes := config.Diff(cfg.Document, resolved.Document)
		return client.ConfigPlan{Version: cfg.Version, Changes: changes, Machines: poolMachines(cluster, resolved, changes), Impact: viewImpact(impact)}, err
	})
}

// poolMachines says where a new configuration would put machines, as far as its changes bear on that.
func poolMachines(cluster *nodepool.Cluster, next *config.Resolved, changes []config.Change) []client.PoolMachines {
	changed, all := map[string]bool{}, []client.PoolMachines{}
	for _, change := range changes {
		if change.Kind == "nodepool" || change.Field == "nodepools" {
			changed[change.Name] = true
		}
	}
	if len(changed) == 0 {
		return all
	}
	bySource := map[string]map[string][]string{}
	for machine := range cluster.Machines("") {
		if to := next.PoolOf(machine.Name, machine.Labels).Name; to != machine.Nodepool || changed[to] {
			if bySource[to] == nil {
				bySource[to] = map[string][]string{}
			}
			bySource[to][machine.Nodepool] = append(bySource[to][machine.Nodepool], machine.Name)
		}
	}
	for _, pool := range next.Pools {
		if changed[pool.Name] && bySource[pool.Name] == nil {
			all = append(all, client.PoolMachines{Nodepool: pool.Name, From: pool.Name, Machines: []string{}})
		}
		for _, from := range slices.Sorted(maps.Keys(bySource[pool.Name])) {
			all = append(all, client.PoolMachines{Nodepool: pool.Name, From: from, Machines: bySource[pool.Name][from]})
		}
	}
	return all
}

// PlanDrain returns what draining a machine would do, and changes nothing.
func (s *Service) PlanDrain(ctx context.Context, caller Caller, name string, request client.DrainRequest) (client.DrainPlan, error) {
	if err := require(caller, auth.Administer, "drain, resume or remove machines"); err != nil {
		return client.DrainPlan{}, err
	}
	return whatIf(ctx, s, caller, s.lanes.cluster, func(cluster *nodepool.Cluster, _ *loop.Snapshot) (client.DrainPlan, error) {
		plan, err := cluster.PlanDrain(name, drainOf(caller, request))
		moves := slices.DeleteFunc(slices.Clone(plan.Running), func(id nodepool.JobID) bool { return !cluster.Job(id).IsService() })
		return client.DrainPlan{At: plan.Begins.UTC(), Running: viewIDs(plan.Running), Moves: viewIDs(moves), Blocks: viewIDs(plan.Blocks), Impact: viewImpact(plan.Impact)}, err
	})
}

func viewImpact(impact nodepool.Impact) client.Impact {
	return client.Impact{
		Starts: viewIDs(impact.Starts), Preempts: viewIDs(impact.Preempts),
		BecomesImpossible: viewIDs(impact.BecomesImpossible), BecomesPossible: viewIDs(impact.BecomesPossible),
	}
}
