package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/cmd/berth/internal/hostlist"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/quantity"
)

// step is the tasks that one srun starts in an allocation.
type step struct {
	*option.Settings
	grant
	env   variables // srun's
	words []string

	candidates []int   // the nodes that it may use
	shares     []share // one for each node that it does
	id         int64
}

// share is a step's part of one node.
type share struct {
	tasks, cpus, gpus int
	node              int   // once it has been chosen
	devices           []int // likewise: positions among the node's GPUs
}

// newStep lays out what the options ask for. What they leave open follows the job.
func newStep(s, job *option.Settings, env variables, words []string) (*step, error) {
	ref, refErr := option.ParseRef(env["SLURM_JOB_ID"])
	nodes, nodesErr := hostlist.Expand(env["SLURM_JOB_NODELIST"])
	st := &step{Settings: s, env: env, words: words, grant: grant{job: ref.Job, task: taskOf(ref), nodes: nodes}}
	_, sizeErr := fmt.Sscan(env[sizeVariable], &st.cpus, &st.gpus, &st.memory)
	if err := cmp.Or(refErr, nodesErr, sizeErr); err != nil {
		return nil, fmt.Errorf("its variables have been changed: %w", err)
	}
	for node, name := range nodes {
		if node >= s.Relative && !slices.Contains(s.Exclude, name) && (len(s.NodeList) == 0 || slices.Contains(s.NodeList, name)) {
			st.candidates = append(st.candidates, node)
		}
	}
	if i := slices.IndexFunc(s.NodeList, func(name string) bool { return !slices.Contains(nodes, name) }); i >= 0 {
		return nil, fmt.Errorf("--nodelist has %s, and the job's nodes are %s", s.NodeList[i], env["SLURM_JOB_NODELIST"])
	} else if len(st.candidates) < max(1, s.Nodes) {
		return nil, fmt.Errorf("it needs %d of the job's nodes, and may use %d", max(1, s.Nodes), len(st.candidates))
	} else if len(s.Others) > 0 {
		return nil, errors.New("--gres is not supported in a step for anything but gpu: the steps share the job's")
	}
	count := min(len(st.candidates), cmp.Or(s.MostNodes, len(nodes)))
	tasks := cmp.Or(s.Tasks, cmp.Or(s.TasksPerNode, job.TasksPerNode)*count, min(job.Tasks, option.Part(job.Tasks, len(nodes))*count), count)
	if s.TasksPerNode > 0 && tasks > s.TasksPerNode*count {
		return nil, fmt.Errorf("%d tasks at %d for each node need more than its %d", tasks, s.TasksPerNode, count)
	} else if s.TasksPerNode > 0 && s.Nodes == 0 {
		count = option.Part(tasks, s.TasksPerNode)
	}
	if len(s.GPUs) == 0 && !s.Unbound {
		s.GPUs, s.TasksPerGPU = map[option.Unit]int{option.PerTask: job.GPUs[option.PerTask]}, cmp.Or(s.TasksPerGPU, job.TasksPerGPU)
		if s.GPUs[option.PerTask] == 0 {
			s.GPUs = nil
		}
	}
	s.Tasks = tasks
	return st, st.share(min(count, tasks), job.CPUsPerTask)
}

// share deals the tasks out over so many nodes.
func (st *step) share(nodes, jobCPUsPerTask int) error {
	for _, tasks := range deal(st.Tasks, nodes) {
		each := cmp.Or(st.CPUsPerTask, max(1, min(jobCPUsPerTask, st.cpus/tasks)))
		sh := share{tasks: tasks, cpus: tasks * each, gpus: st.GPUsOf(nodes, tasks)}
		if st.Overcommit {
			sh.cpus = min(sh.cpus, st.cpus)
		}
		switch memory := st.MemoryOf(sh.cpus, sh.gpus); {
		case sh.cpus > st.cpus:
			return fmt.Errorf("More processors requested than permitted: %d on a node where the job has %d", sh.cpus, st.cpus) //nolint:staticcheck // Slurm's words
		case sh.gpus > st.gpus:
			return fmt.Errorf("it needs %d GPUs on a node where the job has %d", sh.gpus, st.gpus)
		case memory > st.memory:
			return fmt.Errorf("it needs %s of memory on a node where the job has %s", quantity.Size(memory), quantity.Size(st.memory))
		}
		st.shares = append(st.shares, sh)
	}
	return nil
}

// place waits until other steps have left room for this one, and takes it.
func (st *step) place(steps *ledger, waiting func()) error {
	if st.Overlap {
		steps = nil
	}
	return steps.inTurn(func() {
		for tries := 0; !st.tryToPlace(steps); tries++ {
			if tries == 0 {
				waiting()
			}
			time.Sleep(20 * time.Millisecond)
		}
	})
}

func (st *step) tryToPlace(steps *ledger) bool {
	placed := 0
	for _, node := range st.candidates {
		sh := &st.shares[placed]
		sh.node, sh.devices = node, steps.take(node, gpuSlot, sh.gpus, st.gpus)
		if len(sh.devices) < sh.gpus || len(steps.take(node, cpuSlot, sh.cpus, st.cpus)) < sh.cpus {
			steps.giveBack(node, 1)
		} else if placed++; placed == len(st.shares) {
			return true
		}
	}
	steps.giveBack(0, len(st.nodes))
	return false
}
