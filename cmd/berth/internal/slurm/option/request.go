package option

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sort"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Request returns the job that the settings ask for, with nothing to run yet. A node is one process, on a machine of its own.
func (s *Settings) Request(ctx context.Context, site *Site) (r client.Request, err error) {
	r = s.Job
	class, err := s.class(site)
	if err != nil {
		return r, err
	}
	r.Class = class.Name
	least, most, err := s.nodeRange(class)
	if err != nil {
		return r, err
	}
	if r.Workdir, err = filepath.Abs(r.Workdir); err != nil {
		return r, err
	}
	spread := func(nodes int) (client.Request, error) {
		r := r
		r.Processes, r.DistinctHosts, r.Resources = nodes, nodes > 1, s.eachOf(nodes, class)
		return r, s.chooseMachines(ctx, site, class, &r)
	}
	if err := s.noteUnknownExclusions(ctx, site); err != nil {
		return r, err
	}
	// Where the number is left open, the job gets the fewest nodes that could ever hold their part.
	holds := func(nodes int) bool {
		trial, failure := spread(nodes)
		var plan client.JobPlan
		if failure == nil {
			trial = client.Request{Class: r.Class, Team: r.Team, Resources: trial.Resources, Constraints: trial.Constraints, Machines: trial.Machines, Paused: true}
			plan, failure = site.PlanJob(ctx, trial)
		}
		err = cmp.Or(err, failure)
		return err != nil || plan.Deferral == nil || plan.Deferral.Code != model.NoHostLargeEnough
	}
	nodes := least
	if least < most && !holds(least) && holds(most) {
		nodes += 1 + sort.Search(most-least-1, func(i int) bool { return holds(least + 1 + i) })
	}
	if err != nil {
		return r, err
	}
	if r, err = spread(nodes); err == nil && s.Singleton {
		err = afterNamesakes(ctx, site, &r)
	}
	r.Env = s.variables(r)
	return r, err
}

// class is the partition, or for whole machines a RESERVE class on the same ones.
func (s *Settings) class(site *Site) (*config.Rules, error) {
	class, err := site.Partition(s.Job.Class)
	switch {
	case err != nil:
		return nil, err
	case class.Policy == config.Reserve:
		return class, nil
	case s.Exclusive || s.Memory.Per != 0 && s.Memory.Value == 0: // which is all of a node's
		for _, other := range slices.Concat([]*config.Rules{site.Config.DefaultClass(config.Reserve)}, site.Config.Classes) {
			if other != nil && other.Policy == config.Reserve && other.Pool == class.Pool {
				return other, nil
			}
		}
		return nil, fmt.Errorf("--exclusive and --mem=0 are not supported in partition %s: whole machines are for a RESERVE class, and nodepool %s has none", class.Name, class.Pool.Name)
	case class.Policy == config.FairShare && s.NoRequeue:
		return nil, fmt.Errorf("--no-requeue is not supported in partition %s, whose jobs can be preempted and then run again", class.Name)
	}
	return class, nil
}

func (s *Settings) nodeRange(class *config.Rules) (least, most int, _ error) {
	least, most = cmp.Or(s.Nodes, len(s.NodeList), 1), cmp.Or(s.MostNodes, len(s.NodeList), max(1, s.Tasks, s.GPUs[PerJob]))
	if gpus, each := s.GPUs[PerJob], s.GPUs[PerNode]; gpus > 0 && each > 0 {
		least = max(least, Part(gpus, each))
	}
	if s.Tasks > 0 && s.TasksPerNode > 0 {
		least = max(least, Part(s.Tasks, s.TasksPerNode))
	}
	switch {
	case least > most:
		return 0, 0, fmt.Errorf("what is asked for each node makes %d nodes, and --nodes or --nodelist allows %d", least, most)
	case len(s.NodeList) > 0 && least > len(s.NodeList):
		return 0, 0, fmt.Errorf("--nodelist with fewer names than --nodes is not supported: name all %d, or more to choose among", least)
	case s.Tasks > 0 && s.Tasks < least:
		s.Notes = append(s.Notes, fmt.Sprintf("can't run %d processes on %d nodes, setting nnodes to %[1]d", s.Tasks, least))
		least = s.Tasks
	case (s.CPUsPerGPU > 0 || s.Memory.Per == PerGPU || s.TasksPerGPU > 0 && s.Tasks == 0) && s.GPUsOf(least, 1) == 0:
		return 0, 0, errors.New("--cpus-per-gpu, --mem-per-gpu and --ntasks-per-gpu need a number of GPUs: add --gpus")
	}
	if class.Policy != config.FairShare {
		return least, min(most, cmp.Or(s.Tasks, most), model.MaxProcesses), nil
	} else if least > 1 {
		return 0, 0, fmt.Errorf("--nodes above 1 is not supported in partition %s, whose processes do not start together", class.Name)
	}
	return 1, 1, nil
}

// Part returns the most that one gets when a count is dealt out among several.
func Part(count, among int) int { return (count + among - 1) / among }

// tasksOver returns how many tasks the job has on so many nodes, or 0 if nothing says.
func (s *Settings) tasksOver(nodes int) int {
	gpus := cmp.Or(s.GPUs[PerJob], s.GPUs[PerNode]*nodes)
	if each := s.GPUs[PerTask]; each > 0 && s.Tasks+s.TasksPerNode == 0 {
		return gpus / each
	}
	return cmp.Or(s.Tasks, s.TasksPerNode*nodes, s.TasksPerGPU*gpus)
}

// GPUsOf returns how many GPUs one of so many nodes needs for its tasks.
func (s *Settings) GPUsOf(nodes, tasks int) int {
	gpus := max(s.GPUs[PerNode], s.GPUs[PerTask]*tasks, Part(s.GPUs[PerJob], nodes))
	if gpus == 0 && s.TasksPerGPU > 0 && s.Tasks > 0 {
		return Part(tasks, s.TasksPerGPU)
	}
	return gpus
}

// MemoryOf returns what a node with so many CPUs and GPUs needs, or 0 if nothing says.
func (s *Settings) MemoryOf(cpus, gpus int) int64 {
	return times(s.Memory.Value, map[Unit]int{PerNode: 1, PerCPU: cpus, PerGPU: gpus}[s.Memory.Per])
}

// eachOf returns the resources of each of so many nodes.
func (s *Settings) eachOf(nodes int, class *config.Rules) quantity.List {
	tasks := max(1, Part(s.tasksOver(nodes), nodes))
	gpus, cpus := s.GPUsOf(nodes, tasks), max(1, s.CPUsPerTask)
	if !s.Overcommit {
		cpus *= tasks
	}
	cpus = max(cpus, s.CPUsPerGPU*gpus, s.MinCPUs)
	each, memory := slices.Clone(s.Others), s.MemoryOf(cpus, gpus)
	if s.Memory.Per == 0 && tasks > 1 && class.Policy != config.Reserve { // the class's default is for one task
		memory = times(class.DefaultResources.Get(quantity.Memory), tasks)
	}
	if cpus == 1 && class.Policy == config.Reserve {
		cpus = 0 // a stated number would be its OMP_NUM_THREADS
	}
	for name, amount := range map[string]int64{quantity.Memory: memory, quantity.CPU: times(1000, cpus), quantity.GPU: times(quantity.WholeGPU, gpus)} {
		if amount > 0 {
			each = each.With(name, amount)
		}
	}
	return each
}

// times stops at an amount that the server refuses as too large.
func times(amount int64, count int) int64 {
	if count > 0 && amount > quantity.Max/int64(count) {
		return quantity.Max
	}
	return amount * int64(count)
}

// afterNamesakes has a job wait for the end of its user's live jobs of the same name.
func afterNamesakes(ctx context.Context, site *Site, r *client.Request) error {
	me, err := site.WhoAmI(ctx)
	if err != nil {
		return err
	}
	r.After = slices.Clone(r.After)
	q := client.TableQuery{JobQuery: client.JobQuery{JobFilter: client.JobFilter{State: client.Live, User: me.Name, Name: r.Name}}}
	return site.EachJobRow(ctx, q, func(row *client.JobRow) error {
		if row.Name == r.Name {
			r.After = append(r.After, client.Dependency{Job: row.ID, On: model.OnEnd})
		}
		return nil
	})
}
