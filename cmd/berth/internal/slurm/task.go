package slurm

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/berth/berth/cmd/berth/internal/hostlist"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/prose"
)

// task is one of a step's processes.
type task struct {
	rank, node int
	env        variables
	devices    []int // positions among its node's GPUs; nil for all
}

// tasks returns those of a step that has been placed, by rank.
func (st *step) tasks() []task {
	shared := st.variables()
	all, first := make([]task, st.Tasks), 0
	for i, sh := range st.shares {
		ranks := make([]int, sh.tasks)
		for local := range ranks {
			if ranks[local] = first + local; st.Cyclic {
				ranks[local] = i + local*len(st.shares)
			}
		}
		first += sh.tasks
		for local, rank := range ranks {
			env := maps.Clone(shared)
			env.set("PROCID", rank)
			env.set("LOCALID", local)
			env.set("NODEID", i)
			env.set("GTIDS", prose.Join(ranks, ",", strconv.Itoa))
			env["SLURMD_NODENAME"] = st.nodes[sh.node]
			// The agent's default is for one process with all the node's CPUs.
			if threads := env["OMP_NUM_THREADS"]; sh.tasks > 1 && (threads == "" || threads == st.env["BERTH_CPU"]) {
				env["OMP_NUM_THREADS"] = strconv.Itoa(max(1, sh.cpus/sh.tasks))
			}
			all[rank] = task{rank: rank, node: sh.node, env: env, devices: st.devicesOf(sh, local)}
		}
	}
	return all
}

// variables returns what all the tasks get.
func (st *step) variables() variables {
	env := variables(st.Exported(st.env.list()))
	delete(env, ledgerVariable)
	counts := runs(each(st.shares, func(sh share) int { return sh.tasks }))
	env.set("STEP_ID STEPID", st.id)
	env.set("STEP_NODELIST", hostlist.Compress(prose.Each(st.shares, func(sh share) string { return st.nodes[sh.node] })))
	env.set("STEP_NUM_NODES NNODES", len(st.shares))
	env.set("STEP_NUM_TASKS NTASKS NPROCS", st.Tasks)
	env.set("STEP_TASKS_PER_NODE TASKS_PER_NODE", counts)
	env.set("CPUS_ON_NODE", st.cpus)
	if env[sizeVariable] = st.env[sizeVariable]; st.CPUsPerTask > 0 {
		env.set("CPUS_PER_TASK", st.CPUsPerTask)
	}
	if st.gpus > 0 {
		env.set("GPUS_ON_NODE", cmp.Or(st.shares[0].gpus, st.gpus))
	}
	return env
}

func (st *step) devicesOf(sh share, local int) []int {
	switch perTask := st.GPUs[option.PerTask]; {
	case len(st.GPUs) == 0 && st.TasksPerGPU == 0:
		return nil
	case st.Unbound || sh.gpus == 0:
	case perTask > 0:
		return sh.devices[local*perTask:][:perTask]
	case st.TasksPerGPU > 0:
		return sh.devices[local/st.TasksPerGPU%sh.gpus:][:1]
	}
	return append([]int{}, sh.devices...)
}

// visible spells a task's devices for CUDA_VISIBLE_DEVICES, given those of its node.
func (t task) visible(gpus []string) string {
	return prose.Join(t.devices, ",", func(position int) string { return gpus[position] })
}

// fileName fills in a pattern for the script or the task whose environment this is.
func (env variables) fileName(pattern string) string {
	if strings.EqualFold(pattern, "none") {
		return "/dev/null"
	}
	return option.FillPattern(pattern, func(text string) string { return text }, func(field byte, width int) (string, bool) {
		number := func(names ...string) (string, bool) {
			value := cmp.Or(cmp.Or(prose.Each(names, func(name string) string { return env["SLURM_"+name] })...), "0")
			return strings.Repeat("0", max(0, width-len(value))) + value, true
		}
		step, inStep := env["SLURM_STEP_ID"]
		switch {
		case field == 'J' && inStep:
			return fmt.Sprint(env["SLURM_JOB_ID"], ".", step), true
		case field == 's' && !inStep:
			return "batch", true
		case field == 'A':
			return number("ARRAY_JOB_ID", "JOB_ID")
		}
		if name := map[byte]string{'j': "JOB_ID", 'J': "JOB_ID", 'a': "ARRAY_TASK_ID", 't': "PROCID", 'n': "NODEID", 's': "STEP_ID"}[field]; name != "" {
			return number(name)
		}
		name := map[byte]string{'x': "SLURM_JOB_NAME", 'u': "SLURM_JOB_USER", 'N': "SLURMD_NODENAME"}[field]
		return strings.ReplaceAll(env[name], "/", "_"), name != ""
	})
}

func each[T, U any](items []T, of func(T) U) []U {
	all := make([]U, len(items))
	for i, item := range items {
		all[i] = of(item)
	}
	return all
}
