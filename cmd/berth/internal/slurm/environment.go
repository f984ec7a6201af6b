package slurm

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/hostlist"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/quantity"
)

// variables is an environment.
type variables map[string]string

func environment() variables {
	env := variables{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	return env
}

func (env variables) get(name string) string { return env[name] }

// count is 0 for a variable that holds no number.
func (env variables) count(name string) int {
	n, _ := strconv.Atoi(env[name])
	return n
}

func (env variables) list() (all []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		all = append(all, name+"="+env[name])
	}
	return all
}

// set takes names with spaces between, and puts SLURM_ before each.
func (env variables) set(names string, value any) {
	for name := range strings.FieldsSeq(names) {
		env["SLURM_"+name] = fmt.Sprint(value)
	}
}

func (env variables) leaveJob() {
	maps.DeleteFunc(env, func(name, _ string) bool { return option.OfAJob(name) })
}

// grant is what a running job, or one task of an array, holds.
type grant struct {
	job        int64
	task       *int32
	name, user string
	nodes      []string // by process
	cpus, gpus int      // of each
	memory     int64
}

// describe sets the variables of an allocation. Its nodes stay in order, since scripts take the first for rank 0's.
func (env variables) describe(g grant) {
	id := g.job
	if g.task != nil {
		id = option.RawID(g.job, *g.task)
		env.set("ARRAY_JOB_ID", g.job)
		env.set("ARRAY_TASK_ID", *g.task)
	}
	nodes := len(g.nodes)
	tasks := cmp.Or(env.count("SLURM_NTASKS"), nodes*max(1, g.cpus/max(1, env.count("SLURM_CPUS_PER_TASK"))))
	env.set("JOB_ID JOBID", id)
	env.set("JOB_NAME", g.name)
	env.set("JOB_USER", g.user)
	env.set("JOB_NODELIST NODELIST", hostlist.Compress(g.nodes))
	env.set("JOB_NUM_NODES NNODES", nodes)
	env.set("JOB_CPUS_PER_NODE", runs(slices.Repeat([]int{g.cpus}, nodes)))
	env.set("TASKS_PER_NODE", runs(deal(tasks, nodes)))
	if env["SLURM_MEM_PER_NODE"]+env["SLURM_MEM_PER_CPU"]+env["SLURM_MEM_PER_GPU"] == "" {
		env.set("MEM_PER_NODE", g.memory/quantity.MiB)
	}
	env[sizeVariable] = fmt.Sprint(g.cpus, g.gpus, g.memory)
}

// sizeVariable has the CPUs, GPUs and memory of each node.
const sizeVariable = "BERTH_SLURM_NODE"

// enter sets the variables of a job that the caller is outside.
func (env variables) enter(job client.Job, task *int32) {
	for name, value := range job.Env {
		if option.OfAJob(name) && strings.HasPrefix(name, "SLURM_") {
			env[name] = value
		}
	}
	g := grant{job: job.ID, task: task, name: job.Name, user: job.User, cpus: math.MaxInt, gpus: math.MaxInt, memory: math.MaxInt64}
	for _, a := range workersOf(job, task) {
		g.nodes = append(g.nodes, a.Machine)
		g.cpus, g.gpus, g.memory = min(g.cpus, wholeCPUs(a.Resources)), min(g.gpus, len(a.GPUs)), min(g.memory, a.Resources.Get(quantity.Memory))
	}
	env.describe(g)
}

// workersOf returns the allocations of a job or one of its tasks, by index.
func workersOf(job client.Job, task *int32) []client.Allocation {
	workers := slices.DeleteFunc(slices.Clone(job.Allocations), func(a client.Allocation) bool {
		return a.Driver || task != nil && (a.Task == nil || *a.Task != *task)
	})
	slices.SortFunc(workers, func(a, b client.Allocation) int { return cmp.Compare(a.Index, b.Index) })
	return workers
}

func wholeCPUs(resources quantity.List) int {
	return max(1, option.Part(int(resources.Get(quantity.CPU)), 1000))
}

// arrive sets the variables of the job whose process this is, from those of its agent.
func (env variables) arrive() {
	cpu, _ := strconv.ParseFloat(env["BERTH_CPU"], 64)
	g := grant{
		job: int64(env.count("BERTH_JOB_ID")), name: env["BERTH_JOB_NAME"], user: env["BERTH_JOB_USER"],
		nodes: strings.Split(cmp.Or(env["BERTH_PEERS"], env["BERTH_MACHINE"]), ","),
		cpus:  max(1, int(math.Ceil(cpu))), gpus: len(env.ownGPUs()), memory: int64(env.count("BERTH_MEMORY_BYTES")),
	}
	if _, inArray := env["BERTH_ARRAY_INDEX"]; inArray {
		g.task = new(int32(env.count("BERTH_ARRAY_INDEX")))
	}
	env.describe(g)
	env.set("JOB_UID", os.Getuid())
	env.set("JOB_GID", os.Getgid())
	env.set("CPUS_ON_NODE", g.cpus)
	env.set("NODEID PROCID", env["BERTH_PROCESS_INDEX"])
	env.set("LOCALID GTIDS", 0)
	env["SLURMD_NODENAME"] = env["BERTH_MACHINE"]
	if g.gpus > 0 {
		env.set("GPUS_ON_NODE", g.gpus)
		env.set("JOB_GPUS", env["BERTH_GPUS"])
	}
	if attempt := env.count("BERTH_ATTEMPT"); attempt > 1 {
		env.set("RESTART_COUNT", attempt-1)
	}
	for _, name := range option.GangVariables {
		if !slices.Contains(strings.Fields(env[option.KeptVariable]), name) {
			delete(env, name)
		}
	}
}

func (env variables) ownGPUs() []string { return entriesOf([]string{env["BERTH_GPUS"]}) }

// deal returns how many each gets of a count, the first ones getting what is over.
func deal(count, among int) []int {
	each := make([]int, among)
	for i := range each {
		each[i] = option.Part(count-i, among)
	}
	return each
}

// runs spells counts as Slurm does: 2(x3),1.
func runs(counts []int) string {
	var all []string
	for len(counts) > 0 {
		length := 1
		for length < len(counts) && counts[length] == counts[0] {
			length++
		}
		if all = append(all, strconv.Itoa(counts[0])); length > 1 {
			all[len(all)-1] += fmt.Sprintf("(x%d)", length)
		}
		counts = counts[length:]
	}
	return strings.Join(all, ",")
}
