package option

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool/quantity"
)

// Commands is a set of those that take the table's options.
type Commands int

// The commands. Step is srun inside an allocation, where what only a new job can be given has no place.
const (
	Sbatch Commands = 1 << iota
	Salloc
	Srun
	Step

	jobs  = Sbatch | Salloc | Srun
	steps = Srun | Step
	every = jobs | Step
)

// Option is one row of the table.
type Option struct {
	Name     string
	Short    string
	Variable string // what follows SBATCH_, SALLOC_ or for srun SLURM_
	For      Commands
	Value    string // its placeholder: empty if it takes none, and in brackets if it may be left out
	Refusal  string // why it cannot be honoured, if it has no set

	set   func(*Settings, string) error
	group string // of options that exclude each other
}

// Table has every option of sbatch, salloc and srun that is known.
var Table = slices.Concat(honoured, harmless, refused)

var honoured = []Option{
	{Name: "job-name", Short: "J", Variable: "JOB_NAME", For: every, Value: "NAME", set: text(func(s *Settings) *string { return &s.Job.Name })},
	{Name: "partition", Short: "p", Variable: "PARTITION", For: jobs, Value: "CLASS", set: setPartition},
	{Name: "account", Short: "A", Variable: "ACCOUNT", For: jobs, Value: "TEAM", set: text(func(s *Settings) *string { return &s.Job.Team })},
	{Name: "time", Short: "t", Variable: "TIMELIMIT", For: every, Value: "TIME", set: parsed(func(s *Settings) *quantity.Duration { return &s.Job.TimeLimit }, ParseLength)},
	{Name: "comment", For: every, Value: "TEXT", set: text(func(s *Settings) *string { return &s.Comment })},

	{Name: "nodes", Short: "N", Variable: "NNODES", For: every, Value: "N[-MOST]", set: setNodes},
	{Name: "ntasks", Short: "n", Variable: "NTASKS", For: every, Value: "N", set: count(func(s *Settings) *int { return &s.Tasks })},
	{Name: "ntasks-per-node", Variable: "NTASKS_PER_NODE", For: every, Value: "N", set: count(func(s *Settings) *int { return &s.TasksPerNode })},
	{Name: "tasks-per-node", For: every, Value: "N", set: count(func(s *Settings) *int { return &s.TasksPerNode })},
	{Name: "ntasks-per-gpu", Variable: "NTASKS_PER_GPU", For: every, Value: "N", set: count(func(s *Settings) *int { return &s.TasksPerGPU })},
	{Name: "cpus-per-task", Short: "c", Variable: "CPUS_PER_TASK", For: every, Value: "N", group: "cpu", set: func(s *Settings, v string) (err error) {
		s.CPUsPerGPU = 0
		s.CPUsPerTask, err = parseCount(v)
		return err
	}},
	{Name: "cpus-per-gpu", Variable: "CPUS_PER_GPU", For: jobs, Value: "N", group: "cpu", set: func(s *Settings, v string) (err error) {
		s.CPUsPerTask = 0
		s.CPUsPerGPU, err = parseCount(v)
		return err
	}},
	{Name: "mincpus", For: jobs, Value: "N", set: count(func(s *Settings) *int { return &s.MinCPUs })},
	{Name: "mem", Variable: "MEM_PER_NODE", For: every, Value: "SIZE", group: "memory", set: memory(PerNode)},
	{Name: "mem-per-cpu", Variable: "MEM_PER_CPU", For: every, Value: "SIZE", group: "memory", set: memory(PerCPU)},
	{Name: "mem-per-gpu", Variable: "MEM_PER_GPU", For: every, Value: "SIZE", group: "memory", set: memory(PerGPU)},
	{Name: "gpus", Short: "G", Variable: "GPUS", For: every, Value: "[MODEL:]N", set: gpus(PerJob)},
	{Name: "gpus-per-node", Variable: "GPUS_PER_NODE", For: every, Value: "[MODEL:]N", set: gpus(PerNode)},
	{Name: "gpus-per-task", Variable: "GPUS_PER_TASK", For: every, Value: "[MODEL:]N", set: gpus(PerTask)},
	{Name: "gres", Variable: "GRES", For: every, Value: "NAME[:MODEL][:N],…", set: setGres},
	{Name: "gpu-bind", Variable: "GPU_BIND", For: every, Value: "none", set: func(s *Settings, v string) error {
		s.Unbound = true
		return only("a task sees its own GPUs with --gpus-per-task, and otherwise all of its node's", "none")(s, v)
	}},
	{Name: "tmp", For: jobs, Value: "SIZE", set: func(s *Settings, v string) error {
		size, err := ParseSize(v)
		s.Others = s.Others.With(quantity.Disk, size)
		return err
	}},
	{Name: "constraint", Short: "C", Variable: "CONSTRAINT", For: jobs, Value: "FEATURES", set: text(func(s *Settings) *string { return &s.Features })},
	{Name: "nodelist", Short: "w", For: every, Value: "NODES", set: parsed(func(s *Settings) *[]string { return &s.NodeList }, parseNodes)},
	{Name: "exclude", Short: "x", For: every, Value: "NODES", set: parsed(func(s *Settings) *[]string { return &s.Exclude }, parseNodes)},
	{Name: "exclusive", Variable: "EXCLUSIVE", For: every, set: flag(func(s *Settings) *bool { return &s.Exclusive })},
	{Name: "overcommit", Short: "O", Variable: "OVERCOMMIT", For: every, set: flag(func(s *Settings) *bool { return &s.Overcommit })},
	{Name: "distribution", Short: "m", Variable: "DISTRIBUTION", For: every, Value: "block|cyclic", set: func(s *Settings, v string) error {
		over, _, _ := strings.Cut(v, ":") // the rest is about sockets, to which nothing is bound
		s.Cyclic = strings.EqualFold(over, "cyclic")
		return only("tasks go to nodes in blocks or in turn", "block", "cyclic", "*")(s, over)
	}},

	{Name: "array", Short: "a", Variable: "ARRAY_INX", For: Sbatch, Value: "INDICES[%N]", set: setArray},
	{Name: "dependency", Short: "d", For: jobs, Value: "KIND:ID,…", set: setDependency},
	{Name: "hold", Short: "H", For: jobs, set: flag(func(s *Settings) *bool { return &s.Job.Paused })},
	{Name: "begin", Short: "b", For: jobs, Value: "TIME", set: func(s *Settings, v string) (err error) {
		s.Job.NotBefore, err = ParseTime(v, s.Now, Ahead)
		return err
	}},
	{Name: "nice", For: jobs, Value: "[100]", set: parsed(func(s *Settings) *int { return &s.Job.Nice }, func(v string) (int, error) {
		if nice, err := strconv.Atoi(v); err == nil {
			return nice, nil
		}
		return 0, errors.New("is not a whole number")
	})},
	{Name: "requeue", Variable: "REQUEUE", For: Sbatch, set: func(s *Settings, _ string) error {
		s.Job.Requeue, s.NoRequeue = true, false
		return nil
	}},
	{Name: "no-requeue", Variable: "NO_REQUEUE", For: Sbatch, set: func(s *Settings, _ string) error {
		s.Job.Requeue, s.NoRequeue = false, true
		return nil
	}},
	{Name: "signal", Variable: "SIGNAL", For: jobs, Value: "[B:]SIGNAL[@SECONDS]", set: setSignal},
	{Name: "mail-type", For: jobs, Value: "TYPES", set: setMailType},
	{Name: "mail-user", For: jobs, Value: "ADDRESS", set: text(func(s *Settings) *string { return &s.Job.NotifyTo })},

	{Name: "chdir", Short: "D", For: every, Value: "DIR", set: text(func(s *Settings) *string { return &s.Job.Workdir })},
	{Name: "export", Variable: "EXPORT", For: Sbatch | steps, Value: "ALL|NONE|NAME[=VALUE],…", set: setExport},
	{Name: "output", Short: "o", Variable: "OUTPUT", For: Sbatch | steps, Value: "FILE", set: text(func(s *Settings) *string { return &s.Output })},
	{Name: "error", Short: "e", Variable: "ERROR", For: Sbatch | steps, Value: "FILE", set: text(func(s *Settings) *string { return &s.Error })},
	{Name: "input", Short: "i", Variable: "INPUT", For: Sbatch | steps, Value: "FILE", set: text(func(s *Settings) *string { return &s.Input })},
	{Name: "open-mode", Variable: "OPEN_MODE", For: Sbatch | steps, Value: "append|truncate", set: func(s *Settings, v string) error {
		if s.OpenMode = map[string]string{"a": Append, "t": "truncate"}[strings.ToLower(v[:min(1, len(v))])]; s.OpenMode == "" {
			return errors.New("is not append or truncate")
		}
		return nil
	}},

	{Name: "wrap", For: Sbatch, Value: "COMMAND", set: func(s *Settings, v string) error {
		s.Wrap = &v
		return nil
	}},
	{Name: "wait", Short: "W", Variable: "WAIT", For: Sbatch, set: flag(func(s *Settings) *bool { return &s.Wait })},
	{Name: "parsable", For: Sbatch, set: flag(func(s *Settings) *bool { return &s.Parsable })},
	{Name: "test-only", For: Sbatch | Srun, set: flag(func(s *Settings) *bool { return &s.TestOnly })},
	{Name: "quiet", Short: "Q", For: every, set: flag(func(s *Settings) *bool { return &s.Quiet })},
	{Name: "ignore-pbs", Variable: "IGNORE_PBS", For: Sbatch, set: flag(func(s *Settings) *bool { return &s.IgnorePBS })},
	{Name: "no-shell", For: Salloc, set: flag(func(s *Settings) *bool { return &s.NoShell })},

	{Name: "jobid", For: steps, Value: "ID", set: text(func(s *Settings) *string { return &s.InJob })},
	{Name: "relative", Short: "r", For: Step, Value: "N", set: parsed(func(s *Settings) *int { return &s.Relative }, parseWhole)},
	{Name: "label", Short: "l", Variable: "LABELIO", For: steps, set: flag(func(s *Settings) *bool { return &s.Label })},
	{Name: "unbuffered", Short: "u", Variable: "UNBUFFEREDIO", For: steps, set: flag(func(s *Settings) *bool { return &s.Unbuffered })},
	{Name: "pty", For: steps, set: flag(func(s *Settings) *bool { return &s.PTY })},
	{Name: "overlap", Variable: "OVERLAP", For: steps, set: flag(func(s *Settings) *bool { return &s.Overlap })},
	{Name: "external-launcher", For: Step, set: flag(func(s *Settings) *bool { return &s.Overlap })},
	{Name: "kill-on-bad-exit", Short: "K", Variable: "KILL_BAD_EXIT", For: steps, Value: "[1]", set: func(s *Settings, v string) error {
		s.KillOnBad = v != "0"
		return nil
	}},
}

// Append is the OpenMode that keeps what a file holds.
const Append = "append"

const unbound = "tasks are bound to no core or memory, since CPU is a weight"

// harmless are the options, or the values of them, that ask for what happens anyway or only permit something.
var harmless = []Option{
	{Name: "wckey", Variable: "WCKEY", For: every, Value: "KEY", set: anything},
	{Name: "verbose", Short: "v", For: every, set: anything},
	{Name: "exact", For: steps, set: anything},
	{Name: "oversubscribe", Short: "s", For: every, set: anything},
	{Name: "use-min-nodes", For: jobs, set: anything},
	{Name: "time-min", For: jobs, Value: "TIME", set: anything},
	{Name: "no-bell", For: Salloc, set: anything},
	{Name: "wait-all-nodes", Variable: "WAIT_ALL_NODES", For: Sbatch | Salloc, Value: "0|1", set: anything},
	{Name: "qos", Short: "q", Variable: "QOS", For: every, Value: "normal", set: only("limits and priorities belong to classes: choose one with --partition", "normal")},
	{Name: "clusters", Short: "M", Variable: "CLUSTERS", For: every, Value: Cluster, set: only("BERTH_URL chooses the cluster", Cluster)},
	{Name: "cpu-bind", Variable: "CPU_BIND", For: steps, Value: "none", set: only(unbound, "none", "no", "q", "quiet", "v", "verbose")},
	{Name: "cpu_bind", For: steps, Value: "none", set: only(unbound, "none", "no", "q", "quiet", "v", "verbose")},
	{Name: "mem-bind", Variable: "MEM_BIND", For: every, Value: "none", set: only(unbound, "none", "no", "q", "quiet")},
	{Name: "mpi", Variable: "MPI_TYPE", For: steps, Value: "none", set: only("srun serves no PMI: start an MPI program with mpiexec", "none")},
	{Name: "kill-on-invalid-dep", For: jobs, Value: "no", set: only("such a job waits with dependency_failed, so that the other can be retried", "no")},
	{Name: "wait", Short: "W", For: steps, Value: "0", set: only("use --kill-on-bad-exit or --time", "0")},
}

// Cluster is the name by which Slurm's commands know the cluster.
const Cluster = "berth"

var refused = slices.Concat(
	refuse(unbound, "hint= ntasks-per-core= ntasks-per-socket= threads-per-core= cores-per-socket= sockets-per-node= extra-node-info/B= core-spec/S= thread-spec= gpus-per-socket= gres-flags= accel-bind= tres-bind="),
	refuse("ask an admin for a class with a guarantee, and choose it with --partition", "reservation= priority="),
	refuse("a machine's resources are asked for with --gres, and there are none of the whole cluster", "licenses/L= bb= bbf= tres-per-task="),
	refuse("'berth submit --together LABEL' keeps a job within a rack", "switches= contiguous network= spread-job"),
	refuse("use --constraint or --nodelist", "prefer= batch= cluster-constraint= nodefile/F="),
	refuse("a job waits until it can start, or is cancelled", "deadline= immediate/I"),
	refuse("Berth changes no machine's settings", "cpu-freq= gpu-freq= power= reboot delay-boot="),
	refuse("a job runs as its owner's account, with the agent's limits", "uid= gid= propagate"),
	refuse("a job gets its caller's environment: see --export", "get-user-env export-file= preserve-env/E"),
	refuse("a job does not go on without a machine that it has lost", "no-kill/k"),
	refuse("run that from the script", "prolog= epilog= task-prolog= task-epilog= multi-prog bcast container= x11 kill-command"),
	refuse("agents measure peak memory and CPU time only", "profile= acctg-freq="),
	refuse("submit separate jobs", "het-group="),
)

// refuse makes a row of each NAME[/LETTER][=], where = says that it takes a value.
func refuse(why, names string) (rows []Option) {
	for word := range strings.FieldsSeq(names) {
		row := Option{For: every, Refusal: why, Value: "[x]"}
		word, valued := strings.CutSuffix(word, "=")
		if row.Name, row.Short, _ = strings.Cut(word, "/"); valued {
			row.Value = "x"
		}
		row.Variable = cmp.Or(map[string]string{"switches": "REQ_SWITCH"}[row.Name], strings.ToUpper(strings.ReplaceAll(row.Name, "-", "_")))
		rows = append(rows, row)
	}
	return rows
}
