package model

import (
	"cmp"
	"fmt"
	"hash/crc32"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// Request is what a user asks for.
type Request struct {
	Name string
	*Shape
	Exec  *Exec  // nil for a plain allocation
	Batch *Batch // may be nil

	unused *Exec // a plain allocation's environment and directory, kept in case a patch adds a command
}

// Batch is the part of a request that makes it many tasks, part of a pipeline, or one to be left unwatched.
type Batch struct {
	Array       Array // empty unless the job is an array
	MaxFailures int   // of its parts, after which the rest are cancelled; 0 is no bound
	After       []Dependency
	RetryOf     JobID
	Notify      Occasions
	NotifyTo    string // passed on with its notices
}

var noBatch Batch

// StatedBatch returns the Batch, or an empty one.
func (r *Request) StatedBatch() *Batch { return cmp.Or(r.Batch, &noBatch) }

// IsArray reports whether the request is for many tasks.
func (r *Request) IsArray() bool { return r.Batch != nil && len(r.Batch.Array.spans) > 0 }

// After returns Batch.After.
func (r *Request) After() []Dependency { return r.StatedBatch().After }

// StatedExec returns what SetExec was given.
func (r *Request) StatedExec() *Exec { return cmp.Or(r.Exec, r.unused) }

// SetExec takes what a user stated, or nil. With no command in it, the request is for a plain allocation.
func (r *Request) SetExec(e *Exec) {
	if r.Exec, r.unused = e, nil; e != nil && len(e.Command)+len(e.DriverCommand)+len(e.Script) == 0 && !e.Idle {
		r.Exec, r.unused = nil, e
	} else if e != nil && e.Script != "" && e.script == "" {
		e.script = fmt.Sprintf("script %08x", crc32.ChecksumIEEE([]byte(e.Script)))
	}
}

// Shape is the part of a request that bears on scheduling. Like jobs share one.
//
// A request may leave Class, Policy, Processes and TimeLimit unset; a job's Shape has them filled in.
// Resources stay as they were asked: the scheduler gives them after defaults and rounding.
type Shape struct {
	// A pass reads these for every job that it tries, so they stand together.
	Policy        config.Policy `api:"class"`
	Processes     int
	Driver        *Driver
	TimeLimit     quantity.Duration // 0 is none
	MaxRunning    int               // the most tasks at once, or else workers; 0 is no cap
	NotBefore     Time
	Paused        Pause
	Class         string
	Nice          int
	DistinctHosts bool

	InTeam      bool `api:"team"` // Team was a configured one when it was named; otherwise it is only a word for reports
	Team        string
	User        string
	Groups      []string `api:"-"` // those of the configuration's that the user was in at the last submission or patch
	Resources   quantity.List
	Constraints []Constraint
	Machines    []string
	Together    string // a label, of which the machines of all a task's processes share one value
	Ports       []int  // 0 is any free port
	Volumes     []quantity.Size
}

// SharingTeam returns the team with which the job shares and is capped, or "".
func (s *Shape) SharingTeam() string {
	if s.InTeam {
		return s.Team
	}
	return ""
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
	} else if r.Exec.Script != "" {
		return r.Exec.script
	} else if r.Exec.Idle {
		return "(idle)"
	}
	return r.Exec.Command[0]
}

// Driver asks for one coordinating process that is never preempted.
type Driver struct {
	Resources quantity.List
}

// Exec is what agents run for a job.
type Exec struct {
	Command        []string
	Script         string   // in place of Command
	Args           []string // of the script
	DriverCommand  []string `api:"driver"` // empty means that the driver runs the same
	Env            map[string]string
	Workdir        string
	Umask          string // octal; empty for 022
	Attached       bool   // a client follows its output, which must all be delivered
	Requeue        bool   // wait again, rather than fail, when a machine is lost
	Once           bool   // only process 0 runs the command; the others are idle
	Idle           bool   // there is no command: every process is idle, and only holds room to be entered
	Stdin, PTY     bool   // process 0's command waits for a client, which gives it input or a terminal
	Retries        *int   // nil leaves it to the policy
	Stdout, Stderr string // patterns for files: see OutputPath
	Warning        *Warning
	Service        *ServiceSpec // nil for work that ends

	script string // stands for Script in Work
}

// Warning is a signal that tells of a time limit or a preemption before it stops a process.
type Warning struct {
	Signal string            `json:"signal" doc:"Such as USR2"`
	Before quantity.Duration `json:"before" doc:"How long before the time limit; at most half of the limit"`
}

// TextSize is about the bytes that the open-ended parts of a request take.
func (r Request) TextSize() (size int64) {
	const header = 16
	add := func(texts ...string) {
		for _, text := range texts {
			size += header + int64(len(text))
		}
	}
	size = header * int64(len(r.After())+len(r.StatedBatch().Array.spans))
	add(r.Machines...)
	for _, constraint := range r.Constraints {
		add(constraint.Label)
		add(constraint.Values...)
	}
	if e := r.StatedExec(); e != nil {
		add(e.Workdir, e.Script, e.Stdout, e.Stderr)
		add(e.Args...)
		add(e.Command...)
		add(e.DriverCommand...)
		if e.Service != nil && e.Service.Health != nil {
			add(e.Service.Health.HTTP)
			add(e.Service.Health.Command...)
		}
		for name, value := range e.Env {
			add(name, value)
		}
	}
	return size
}

// Work returns the kind of work that the request's command is.
func (r *Request) Work() Work { return Work{r.User, r.Program()} }

// MaxProcesses is the most that one job may ask for, and that an array's tasks may have at once.
const MaxProcesses = 100_000

// Weight is the cost of storing a job with this request, in small jobs' worth.
func (r Request) Weight() int { return 1 + int(r.TextSize()>>10) + len(r.After())/4 }

// MaxNice bounds Shape.Nice on both sides.
const MaxNice = 1_000_000

// OwnVariables are those of a process's environment that its agent sets, whatever the job says.
var OwnVariables = []string{
	"BERTH_JOB_ID", "BERTH_JOB_NAME", "BERTH_JOB_USER", "BERTH_PROCESS_ID", "BERTH_PROCESS_INDEX", "BERTH_PROCESS_COUNT", "BERTH_MACHINE",
	"BERTH_MEMORY_BYTES", "BERTH_CPU", "BERTH_PORTS", "BERTH_VOLUMES", "BERTH_GPUS", "BERTH_GPU_FRACTION", "CUDA_VISIBLE_DEVICES", "BERTH_INITIALIZED",
	"BERTH_AGENT_SOCKET",
	"BERTH_PEERS", "BERTH_PEER_PORTS", "BERTH_DRIVER", "BERTH_DRIVER_PORTS", "BERTH_ARRAY_INDEX", "BERTH_ATTEMPT",
}
