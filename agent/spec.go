package agent

import (
	"cmp"
	"crypto/rand"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/agent/internal/supervisor"
	"github.com/berth/berth/client"
	"github.com/berth/berth/client/local"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

const (
	defaultPath  = "/usr/local/bin:/usr/bin:/bin"
	defaultUmask = "022"
)

// launch is an order to start processes, with what those of each task share.
type launch struct {
	*client.Launch
	peers map[int32]map[string]string // variables, by task
	gangs map[int32]gang              // likewise
}

func newLaunch(order *client.Launch, machine string) *launch {
	byTask := make(map[int32][]client.Peer)
	for _, peer := range order.Peers {
		byTask[peer.Task] = append(byTask[peer.Task], peer)
	}
	l := &launch{order, make(map[int32]map[string]string, len(byTask)), make(map[int32]gang, len(byTask))}
	isGang := slices.ContainsFunc(order.Processes, func(g client.Grant) bool { return g.Master.Port != 0 })
	for task, peers := range byTask {
		if l.peers[task] = peerVariables(peers); isGang {
			l.gangs[task] = newGang(workersOf(peers, order.Count), machine)
		}
	}
	return l
}

// specOf turns an order into what a supervisor needs.
func (a *agent) specOf(launch *launch, grant client.Grant) (supervisor.Spec, error) {
	account, err := a.accounts.of(launch.User)
	if err != nil {
		return supervisor.Spec{}, err
	}
	name, cpu := grant.ID.String(), grant.Resources.Get(quantity.CPU)
	spec := supervisor.Spec{
		Name: name, Command: launch.Command, Home: account.home, Workdir: launch.Workdir, Account: account.ids,
		Stdout: supervisor.Redirect(grant.Stdout), Stderr: supervisor.Redirect(grant.Stderr),
		Idle: grant.Idle, Awaits: grant.Awaits, Check: probeOf(launch.Launch, grant),
		Marker: "BERTH_PROCESS_ID=" + name,
		Memory: grant.Resources.Get(quantity.Memory), GPUs: grant.GPUs,
		Grace: time.Duration(launch.Grace), OutputHead: launch.OutputHead, OutputTail: launch.OutputTail,
		OutputBudget: a.OutputBudget, Attached: launch.Attached, ShutdownMark: a.cgroups.ShutdownMark,
	}
	umask, err := strconv.ParseInt(cmp.Or(launch.Umask, defaultUmask), 8, 16)
	if err != nil {
		return spec, err
	}
	spec.Umask = int(umask)
	if grant.Index == nodepool.DriverIndex && len(launch.DriverCommand) > 0 {
		spec.Command = launch.DriverCommand
	} else if launch.Script != "" {
		spec.Script, spec.ScriptDir = cleanScript(launch.Script), openPath("script")
		spec.Command = slices.Concat(model.InterpreterOf(spec.Script), []string{spec.ScriptFile()}, launch.Args)
	}
	if a.cgroups.Commands != "" {
		spec.Cgroup, spec.Weight = filepath.Join(a.cgroups.Commands, name), weightOf(cpu)
	} else {
		spec.Nice = niceOf(cpu, a.join.Resources.Get(quantity.CPU))
	}
	initialized := os.DevNull
	if launch.Elastic {
		spec.Initialized = openPath("initialized")
		initialized = spec.Initialized
	}

	env := map[string]string{"PATH": defaultPath, "HOME": account.home, "USER": account.name, "LOGNAME": account.name, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
	if gang := launch.gangs[grant.Task]; grant.Master.Port != 0 {
		spec.Hostfile, spec.Hosts = openPath("hosts"), gang.hosts
		maps.Copy(env, gang.variables(launch.Count, grant, spec.Hostfile))
	}
	if launch.Threads > 0 && grant.Index != nodepool.DriverIndex {
		env["OMP_NUM_THREADS"] = strconv.FormatInt(launch.Threads, 10)
	}
	maps.Copy(env, launch.Env)
	maps.Copy(env, launch.peers[grant.Task])
	if launch.Array {
		env["BERTH_ARRAY_INDEX"] = strconv.Itoa(int(grant.Task))
	}
	maps.Copy(env, map[string]string{
		"BERTH_JOB_ID":        strconv.FormatInt(grant.ID.Job, 10),
		"BERTH_JOB_NAME":      launch.Name,
		"BERTH_JOB_USER":      launch.User,
		"BERTH_PROCESS_ID":    name,
		"BERTH_PROCESS_INDEX": strconv.Itoa(int(grant.Index)),
		"BERTH_PROCESS_COUNT": strconv.Itoa(launch.Count),
		"BERTH_ATTEMPT":       strconv.Itoa(int(grant.Attempt)),
		"BERTH_MACHINE":       a.Name,
		"BERTH_MEMORY_BYTES":  strconv.FormatInt(spec.Memory, 10),
		"BERTH_CPU":           quantity.Format(quantity.CPU, cpu),
		"BERTH_PORTS":         prose.Join(grant.Ports, ",", strconv.Itoa),
		"BERTH_VOLUMES":       prose.Join(grant.Volumes, ",", func(v nodepool.Volume) string { return v.Name }),
		"BERTH_GPUS":          prose.Join(grant.GPUs, ",", strconv.Itoa),
		"BERTH_GPU_FRACTION":  quantity.Format(quantity.GPU, grant.Resources.Get(quantity.GPU)),
		devicesVariable:       prose.Join(grant.GPUs, ",", strconv.Itoa),
		"BERTH_INITIALIZED":   initialized,
		local.SocketVariable:  a.desk.socket,
	})
	spec.Env = listed(env)
	return spec, nil
}

// cleanScript undoes what editors on Windows do to a script.
func cleanScript(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}

// openPath returns a name that nobody can guess, where a job can reach it: the agent's own directories are closed to jobs.
func openPath(what string) string { return "/tmp/berth-" + what + "-" + rand.Text() }

// weightOf gives a cgroup 10 for each CPU, so that the kernel's range of 1 to 10,000 covers 0.1 to 1,000 CPUs.
func weightOf(milliCPU int64) int { return int(min(max(milliCPU/100, 1), 10_000)) }

// niceOf is 0 for the whole machine. Each step up weighs a fifth less: half of the machine gives 3, a tenth gives 10.
func niceOf(milliCPU, machineMilliCPU int64) int {
	steps := math.Log(float64(max(machineMilliCPU, 1))/float64(max(milliCPU, 1))) / math.Log(1.25)
	return int(min(max(math.Round(steps), 0), 19))
}
