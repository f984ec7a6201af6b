package option

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Withheld reports whether a variable is one that is never passed into a job: a secret, a way to the server,
// or one that its agent sets.
func Withheld(name string) bool {
	return Secret(name) || slices.Contains(model.OwnVariables, name) || slices.Contains([]string{"BERTH_URL", "BERTH_CA_CERT", "BERTH_HOSTFILE"}, name)
}

// Secret reports whether a variable is one in which Berth is given a credential.
func Secret(name string) bool {
	return slices.Contains([]string{"BERTH_TOKEN", "BERTH_ADMIN_TOKEN", "BERTH_DATABASE_URL", "BERTH_MOVE_TO"}, name)
}

// OfAJob reports whether a variable describes the job or step that the caller is in, and so would be false in another.
func OfAJob(name string) bool {
	rest, slurm := strings.CutPrefix(name, "SLURM_")
	return name == "SLURMD_NODENAME" || strings.HasPrefix(name, "BERTH_SLURM_") || slurm && slices.ContainsFunc([]string{
		"JOB", "STEP", "ARRAY_", "SUBMIT_", "NODE", "NNODES", "NTASKS", "NPROCS", "TASK", "CPUS_", "MEM_PER_", "GPUS", "PROCID", "LOCALID", "GTIDS",
		"RESTART_COUNT", "OPEN_MODE", "CLUSTER_NAME", "DISTRIBUTION", "OVERCOMMIT", "GPU_BIND",
	}, func(prefix string) bool { return strings.HasPrefix(rest, prefix) })
}

// Exported returns those of some variables that --export passes on; with none, all.
func (s *Settings) Exported(variables []string) map[string]string {
	export, env := cmp.Or(s.Export, &Export{All: true}), map[string]string{}
	token := strings.TrimSpace(os.Getenv("BERTH_TOKEN"))
	add := func(variable string) {
		switch name, value, _ := strings.Cut(variable, "="); {
		case name == "" || Withheld(name):
		case token != "" && strings.Contains(value, token):
			s.Notes = append(s.Notes, name+" is not passed on, since it holds your BERTH_TOKEN")
		case !utf8.ValidString(variable):
			s.Notes = append(s.Notes, strings.ToValidUTF8(name, "?")+" is not passed on, since it is not UTF-8 text")
		default:
			env[name] = value
		}
	}
	for _, variable := range variables {
		if export.All || strings.HasPrefix(variable, "SLURM_") {
			add(variable)
		}
	}
	for _, variable := range export.Named {
		if value, set := os.LookupEnv(variable); set {
			add(variable + "=" + value)
		} else if strings.Contains(variable, "=") {
			add(variable)
		}
	}
	return env
}

// variables returns a job's environment, with those of Slurm's variables that are known before it starts.
func (s *Settings) variables(r client.Request) map[string]string {
	env := s.Exported(os.Environ())
	for name := range env {
		if OfAJob(name) {
			delete(env, name)
		}
	}
	set := func(name, value string) {
		if value != "" && value != "0" {
			env["SLURM_"+name] = value
		}
	}
	dir, _ := os.Getwd()
	host, _ := os.Hostname()
	for name, value := range map[string]string{
		"CLUSTER_NAME": Cluster, "JOB_PARTITION": r.Class, "JOB_ACCOUNT": r.Team, "JOB_COMMENT": s.Comment, "SUBMIT_DIR": dir, "SUBMIT_HOST": host,
		"OPEN_MODE": s.OpenMode, "DISTRIBUTION": map[bool]string{true: "cyclic"}[s.Cyclic], "OVERCOMMIT": map[bool]string{true: "1"}[s.Overcommit],
		"GPU_BIND": map[bool]string{true: "none"}[s.Unbound],
	} {
		set(name, value)
	}
	tasks := s.tasksOver(r.Processes)
	for name, count := range map[string]int{
		"NTASKS": tasks, "NPROCS": tasks, "NTASKS_PER_NODE": s.TasksPerNode, "NTASKS_PER_GPU": s.TasksPerGPU, "CPUS_PER_TASK": s.CPUsPerTask, "CPUS_PER_GPU": s.CPUsPerGPU,
		"GPUS": s.GPUs[PerJob], "GPUS_PER_NODE": s.GPUs[PerNode], "GPUS_PER_TASK": s.GPUs[PerTask],
	} {
		set(name, strconv.Itoa(count))
	}
	if s.Memory.Per != 0 {
		set("MEM_PER_"+map[Unit]string{PerNode: "NODE", PerCPU: "CPU", PerGPU: "GPU"}[s.Memory.Per], fmt.Sprint((s.Memory.Value+quantity.MiB-1)/quantity.MiB))
	}
	if array, err := model.ParseArray(r.Array); err == nil {
		first, count := array.Index(0), int32(array.Len())
		step := max(1, array.Index(min(1, count-1))-first)
		if last := array.Index(count - 1); int64(last-first) != int64(step)*int64(count-1) {
			step = 1
		}
		for name, n := range map[string]int32{"COUNT": count, "MIN": first, "MAX": array.Index(count - 1), "STEP": step} {
			env["SLURM_ARRAY_TASK_"+name] = fmt.Sprint(n)
		}
	}
	return env
}
