package model

import (
	"cmp"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// Request is what a user asks for.
type Request struct {
	Name string
	*Shape
	Exec *Exec // nil for a plain allocation

	unused *Exec // a plain allocation's environment and directory, kept in case a patch adds a command
}

// StatedExec returns what SetExec was given.
func (r *Request) StatedExec() *Exec { return cmp.Or(r.Exec, r.unused) }

// SetExec takes what a user stated, or nil. With no command in it, the request is for a plain allocation.
func (r *Request) SetExec(e *Exec) {
	if r.Exec, r.unused = e, nil; e != nil && len(e.Command)+len(e.DriverCommand) == 0 {
		r.Exec, r.unused = nil, e
	}
}

// Shape is the part of a request that bears on scheduling. Like jobs share one.
//
// A request may leave Class, Policy, Processes and TimeLimit unset; a job's Shape has them filled in.
// Resources stay as they were asked: the scheduler gives them after defaults and rounding.
type Shape struct {
	User          string
	Class         string
	Policy        config.Policy `api:"class"`
	Processes     int
	Resources     quantity.List
	Constraints   []Constraint
	Machines      []string
	DistinctHosts bool
	TimeLimit     quantity.Duration // 0 is none
	Ports         []int             // 0 is any free port
	Volumes       []quantity.Size
	Driver        *Driver
	MaxRunning    int // the most workers at once; 0 is no cap
	Paused        Pause
}

// Pause says why a job starts nothing more.
type Pause int

// The reasons for a pause. They are stored by number.
const (
	NotPaused Pause = iota
	PausedByOwner
	PausedByRestore // the database was restored, and nobody can tell what the job has done since the backup
)

// Program returns what the request runs, or "" for a plain allocation.
func (r *Request) Program() string {
	if r.Exec == nil {
		return ""
	}
	return r.Exec.Command[0]
}

// Driver asks for one coordinating process that is never preempted.
type Driver struct {
	Resources quantity.List
}

// Exec is what agents run for a job.
type Exec struct {
	Command       []string
	DriverCommand []string `api:"driver"` // empty means that the driver runs Command too
	Env           map[string]string
	Workdir       string
	Umask         string // octal; empty for 022
	Attached      bool   // a client follows its output, which must all be delivered
	Requeue       bool   // wait again, rather than fail, when a machine is lost
}

// TextSize is about the bytes that the open-ended parts of a request take.
func (r Request) TextSize() (size int64) {
	const header = 16
	add := func(texts ...string) {
		for _, text := range texts {
			size += header + int64(len(text))
		}
	}
	add(r.Machines...)
	for _, constraint := range r.Constraints {
		add(constraint.Label)
		add(constraint.Values...)
	}
	if e := r.StatedExec(); e != nil {
		add(e.Workdir)
		add(e.Command...)
		add(e.DriverCommand...)
		for name, value := range e.Env {
			add(name, value)
		}
	}
	return size
}

// Work returns the kind of work that the request's command is.
func (r *Request) Work() Work { return Work{r.User, r.Program()} }

// MaxProcesses is the most that one job may ask for.
const MaxProcesses = 100_000

// OwnVariables are those of a process's environment that its agent sets, whatever the job says.
var OwnVariables = []string{
	"BERTH_JOB_ID", "BERTH_JOB_NAME", "BERTH_JOB_USER", "BERTH_PROCESS_ID", "BERTH_PROCESS_INDEX", "BERTH_PROCESS_COUNT", "BERTH_MACHINE",
	"BERTH_MEMORY_BYTES", "BERTH_CPU", "BERTH_PORTS", "BERTH_VOLUMES", "BERTH_GPUS", "CUDA_VISIBLE_DEVICES", "BERTH_INITIALIZED",
	"BERTH_PEERS", "BERTH_PEER_PORTS", "BERTH_DRIVER", "BERTH_DRIVER_PORTS",
}
