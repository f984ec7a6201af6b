package agents

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// maxLaunches bounds an answer. The next heartbeat, which follows at once, gets the rest.
const maxLaunches = 64

// upgradeNotice is given to an agent that would run a job wrongly. It finds no such program, and says so by name.
var upgradeNotice = []string{"(this job needs a newer berth agent)"}

// launches gathers one answer's orders to start. Each job is described once, and each task's peers are listed once.
type launches struct {
	cluster  *nodepool.Cluster
	outdated bool // the agent is of the first release

	list   []client.Launch
	places map[edition]int // in list
	listed map[listing]bool
}

// edition is a job, or one version of a service.
type edition struct {
	job     nodepool.JobID
	version int32
}

// listing is a task in one launch.
type listing struct {
	place int
	task  *nodepool.Task
}

func (l *launches) add(p *nodepool.Process) {
	job := l.cluster.Job(p.Job)
	place, begun := l.places[edition{p.Job, p.Version}]
	if !begun {
		if len(l.list) == maxLaunches {
			return
		} else if l.list == nil {
			l.places, l.listed = map[edition]int{}, map[listing]bool{}
		}
		place, l.places[edition{p.Job, p.Version}] = len(l.list), len(l.list)
		l.list = append(l.list, l.launchOf(job, p.Version))
	}
	launch, grant := &l.list[place], grantOf(job, p)
	if l.outdated && grant.Resources.Get(quantity.GPU)%quantity.WholeGPU != 0 { // it could not read the orders
		launch.Command, launch.DriverCommand, grant.Resources = upgradeNotice, nil, grant.Resources.With(quantity.GPU, 0)
	}
	launch.Processes = append(launch.Processes, grant)
	if task := job.UnitOf(p).Task; !l.listed[listing{place, task}] {
		l.listed[listing{place, task}] = true
		for _, peer := range task.In(nodepool.Active).All() {
			launch.Peers = append(launch.Peers, client.Peer{Task: grant.Task, Index: peer.Index, Machine: peer.Machine, Ports: peer.Ports})
		}
	}
}

func (l *launches) launchOf(job *nodepool.Job, version int32) client.Launch {
	request := job.RequestOf(version)
	e := cmp.Or(request.StatedExec(), &nodepool.Exec{}) // what enters a plain allocation has its environment and directory
	launch := client.Launch{
		Name: job.Name, User: job.User, Count: job.Processes, Elastic: job.Policy == config.FairShare, Array: job.IsArray(),
		Command: e.Command, Script: e.Script, Args: e.Args, DriverCommand: e.DriverCommand, Env: e.Env, Workdir: e.Workdir,
		Umask: e.Umask, Attached: e.Attached, Plain: job.Exec == nil, Grace: l.cluster.Config().Class(job.Class).PreemptGrace,
	}
	if l.outdated && (launch.Array || e.Script != "" || e.Stdout != "" || e.Stderr != "" || e.Once || e.Idle || e.Stdin || e.PTY || e.Service != nil) {
		launch.Command, launch.DriverCommand, launch.Script = upgradeNotice, nil, ""
	}
	const core = 1000
	launch.Threads = (request.Resources.Get(quantity.CPU) + core - 1) / core
	launch.OutputHead, launch.OutputTail = outputLimits(job)
	l.addServices(&launch, job, e)
	return launch
}

func grantOf(job *nodepool.Job, p *nodepool.Process) client.Grant {
	grant := client.Grant{ID: idOf(p), Index: p.Index, Attempt: max(p.Attempt, 1), Resources: p.Resources, Ports: p.Ports, Volumes: p.Volumes, GPUs: p.GPUs}
	if p.MasterPort != 0 {
		grant.Master = client.Master{Machine: masterOf(job.UnitOf(p).Task), Port: int(p.MasterPort)}
	}
	if job.IsArray() {
		grant.Task = job.Batch.Array.Index(p.Task)
	}
	if e := job.Exec; e == nil || e.Idle || e.Once && p.Index != 0 {
		grant.Idle = true
		return grant
	}
	grant.Awaits = p.Index == 0 && (job.Exec.Stdin || job.Exec.PTY)
	names := model.OutputNames{Job: job.ID, Task: grant.Task, Process: p.Index, Name: job.Name, User: job.User, Machine: p.Machine}
	e, fresh := job.RequestOf(p.Version).Exec, grant.Attempt == 1 && job.StatedBatch().RetryOf == 0
	grant.Stdout, grant.Stderr = redirectOf(job, e.Stdout, names, fresh), redirectOf(job, e.Stderr, names, fresh)
	return grant
}

// masterOf returns the machine of a gang's process 0, even if that has ended before the others were started.
func masterOf(task *nodepool.Task) string {
	for _, p := range task.In(nodepool.Active).All() {
		if p.Index == 0 {
			return p.Machine
		} else if p.Index > 0 {
			break
		}
	}
	return cmp.Or(task.Past().Machines...)
}

// redirectOf empties a file only if nothing else of the job's can have written to it.
func redirectOf(job *nodepool.Job, pattern string, names model.OutputNames, fresh bool) client.Redirect {
	if pattern == "" {
		return client.Redirect{}
	}
	path, fields, _ := model.OutputPath(pattern, names) // it was checked when the job was accepted
	ownTask := strings.Contains(fields, "a") || job.StatedBatch().Array.Len() <= 1
	ownProcess := strings.Contains(fields, "t") || job.Processes == 1 && job.Driver == nil || job.Exec.Once
	// Nobody can make a directory that is named after the job before it starts, which may be at once.
	dir, _ := filepath.Split(pattern)
	_, inDir, _ := model.OutputPath(dir, names)
	return client.Redirect{Path: path, Truncate: fresh && ownTask && ownProcess, MakeDir: strings.Contains(inDir, "j")}
}
