package client

import (
	"time"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Request asks for resources, and perhaps for a command to run in them. Every field is optional.
type Request struct {
	Name          string             `json:"name,omitzero"`
	Class         string             `json:"class,omitzero" doc:"Unset: the default class of policy"`
	Policy        config.Policy      `json:"policy,omitzero" doc:"FIXED_SHARE (the default), RESERVE or FAIR_SHARE"`
	User          string             `json:"user,omitzero" doc:"Only an admin may submit for someone else"`
	Team          string             `json:"team,omitzero" doc:"Unset: the user's first. With no teams configured, free text for usage reports"`
	Processes     int                `json:"processes,omitzero" minimum:"1" doc:"Unset: 1"`
	MaxRunning    int                `json:"max_running,omitzero" minimum:"1" doc:"The most of an array's tasks, or else of a FAIR_SHARE job's processes, that run at once; the rest run later"`
	Resources     quantity.List      `json:"resources,omitzero" doc:"For each process"`
	Constraints   []model.Constraint `json:"constraints,omitempty"`
	Machines      []string           `json:"machines,omitempty" doc:"Only these machines will do"`
	DistinctHosts bool               `json:"distinct_hosts,omitzero"`
	Together      string             `json:"together,omitzero" doc:"A label, such as rack: all the processes go on machines that share one value of it"`
	TimeLimit     quantity.Duration  `json:"time_limit,omitzero" doc:"Unset: the class's max_time, if any"`
	Ports         []int              `json:"ports,omitempty" doc:"0 is any free port"`
	Volumes       []VolumeRequest    `json:"volumes,omitempty"`
	Driver        *Driver            `json:"driver,omitzero"`
	Command       []string           `json:"command,omitempty" doc:"Never passed through a shell. Unset: a plain allocation, held until released"`
	Env           map[string]string  `json:"env,omitempty"`
	Workdir       string             `json:"workdir,omitzero"`
	Umask         string             `json:"umask,omitzero" doc:"In octal. Unset: 022"`
	Attached      bool               `json:"attached,omitzero" doc:"A client follows its output: standard error is kept apart, and the command is slowed rather than lose any that is unread"`
	Requeue       bool               `json:"requeue,omitzero" doc:"Wait again, rather than fail, when a machine is lost"`
	Paused        bool               `json:"paused,omitzero" doc:"Start nothing more until a patch clears this"`

	Once  bool `json:"once,omitzero" doc:"The command runs on process 0 only, and decides the outcome. The others hold their room, to be entered"`
	Idle  bool `json:"idle,omitzero" doc:"In place of a command: agents hold the processes, to be entered, until the job is released"`
	Stdin bool `json:"stdin,omitzero" doc:"Process 0's command starts when a client connects to give it its input"`
	PTY   bool `json:"pty,omitzero" doc:"Likewise, and it has a terminal, whose output goes to that client"`

	Array       string         `json:"array,omitzero" doc:"Indices such as 0-999 or 1,5,10-90:10. Each is a task: a copy of the request with its own start, time limit, outcome and output"`
	MaxFailures int            `json:"max_failures,omitzero" minimum:"1" doc:"Once this many tasks have failed, the rest are cancelled"`
	Retries     *int           `json:"retries,omitzero" minimum:"0" doc:"How often a failed task or job runs again. Unset: the class's max_retries for FAIR_SHARE, else 0"`
	After       []Dependency   `json:"after,omitempty" doc:"All must hold before it starts"`
	NotBefore   time.Time      `json:"not_before,omitzero"`
	Nice        int            `json:"nice,omitzero" doc:"Higher goes later, among the same user's jobs only"`
	Script      string         `json:"script,omitzero" doc:"In place of command: text that is run by its #! line, or else by /bin/sh"`
	Args        []string       `json:"args,omitempty" doc:"The script's"`
	Stdout      string         `json:"stdout,omitzero" doc:"A file to write, in which %j is the job, %a the index, %t the process, %x the name, %u the user and %N the machine"`
	Stderr      string         `json:"stderr,omitzero" doc:"Likewise. Unset: stdout"`
	Warning     *model.Warning `json:"warning,omitzero" doc:"A signal that is sent before the time limit, and first when it is preempted"`

	Service *model.ServiceSpec `json:"service,omitzero" doc:"Keep its processes running until it is cancelled. It needs a name that no live service has"`

	Notify   []model.Occasion `json:"notify,omitempty" doc:"When to have the server run its notify command: start, end, failure or action_needed"`
	NotifyTo string           `json:"notify_to,omitzero" doc:"Where the owner would like notices, such as a mail address. The notify command decides whether to heed it"`
}

// Runs reports whether agents run something for the request, so that it is no plain allocation.
func (r Request) Runs() bool { return len(r.Command) > 0 || r.Script != "" || r.Idle }

// Dependency is a condition on an earlier job.
type Dependency struct {
	Job  int64         `json:"job,omitzero"`
	Name string        `json:"name,omitzero" doc:"In a batch, in place of job: the earlier entry of this name"`
	On   model.Trigger `json:"on,omitzero" doc:"success (the default), failure, end, start, ready (a service), or each: task by task, between arrays"`
}

// VolumeRequest asks for a whole volume of at least this size.
type VolumeRequest struct {
	Size quantity.Size `json:"size"`
}

// Driver asks for one coordinating process, which is never preempted.
type Driver struct {
	Resources quantity.List `json:"resources,omitzero"`
	Command   []string      `json:"command,omitempty" doc:"Unset: the job's command"`
}

// Job is a request and what has become of it.
type Job struct {
	ID    int64       `json:"id"`
	State model.State `json:"state" enum:"deferred,running,succeeded,failed,cancelled"`
	Request
	Redacted bool     `json:"redacted,omitzero" doc:"It has a command, which like its environment is hidden from this caller"`
	Warnings []string `json:"warnings,omitempty" doc:"Only in the answer to a submission or patch: what was accepted, but will not be done"`

	ShareOrder  int64         `json:"share_order" doc:"The memory shares that each process is charged"`
	Effective   quantity.List `json:"effective" doc:"Each process's resources after defaults and rounding"`
	Allocations []Allocation  `json:"allocations" doc:"One for each process now held"`
	Deferral    *Deferral     `json:"deferral" doc:"Null unless it is live and holds fewer processes than it wants"`
	Done        int           `json:"done,omitzero" doc:"Processes that have run to their own end and exited 0"`

	Tasks    *model.Tally `json:"tasks,omitzero" doc:"An array's tasks, or the processes of a FAIR_SHARE job that has a command"`
	Failures []Failure    `json:"failures,omitempty" doc:"Those of its tasks that have failed or been cancelled, by how"`
	Used     *Used        `json:"used,omitzero" doc:"By the processes that have ended"`
	Entries  int64        `json:"entries,omitzero" doc:"How many commands have been run inside it"`
	RetryOf  int64        `json:"retry_of,omitzero"`

	SubmittedAt time.Time  `json:"submitted_at"`
	StartedAt   *time.Time `json:"started_at"`
	EndedAt     *time.Time `json:"ended_at"`
	End         model.End  `json:"end,omitzero" enum:"completed,released,cancelled,exit,signal,out_of_memory,time_limit,machine_lost,cannot_start"`
	Cause       string     `json:"cause,omitzero" doc:"Why it ended"`
	ExitCode    *int       `json:"exit_code,omitzero" doc:"Of the process that decided how it ended"`
}

// Allocation is one process's grant on one machine.
type Allocation struct {
	Serial      int32          `json:"serial" doc:"Names the process within its job; a rerun gets a new one"`
	Task        *int32         `json:"task,omitzero" doc:"In an array, the index of its task"`
	Index       int32          `json:"index" doc:"From 0; -1 for the driver"`
	Driver      bool           `json:"driver"`
	Machine     string         `json:"machine"`
	Resources   quantity.List  `json:"resources" doc:"What it is charged, apart from volumes"`
	Ports       []int          `json:"ports" doc:"In the order asked for"`
	Volumes     []model.Volume `json:"volumes" doc:"In the order asked for"`
	GPUs        []int          `json:"gpus" doc:"The indices of its devices on the machine, ascending. With less than 1 gpu it has that much of one"`
	Whole       bool           `json:"whole,omitzero" doc:"A reservation of the whole machine"`
	Initialized bool           `json:"initialized,omitzero"`
	StopBy      *time.Time     `json:"stop_by,omitzero" doc:"Present if it is being stopped: when its grace period ends, or a service's process has lingered"`
	PreemptedBy int64          `json:"preempted_by,omitzero" doc:"The job that it is being taken for"`
}

// Deferral is why a job holds fewer processes than it wants.
type Deferral struct {
	Code     model.Code `json:"code"`
	Message  string     `json:"message"`
	Resource *string    `json:"resource" doc:"Null if no single resource is the cause"`
	ActionBy *string    `json:"action_by" doc:"user or admin; null where it is enough to wait"`
	Since    time.Time  `json:"since" doc:"When the code last changed"`
}

// JobBatch is requests that are accepted all or none.
type JobBatch struct {
	Jobs []Request `json:"jobs"`
}

// JobList is a page of jobs, or the answer to a JobBatch.
type JobList struct {
	Jobs       []Job  `json:"jobs"`
	NextCursor string `json:"next_cursor,omitzero" doc:"Absent at the end"`
}

// Live, as a JobFilter's State, stands for deferred and running.
const Live model.State = "live"

// JobFilter matches the jobs that agree with every field that is set.
type JobFilter struct {
	State model.State `json:"state,omitzero" query:"state" doc:"A state, or live for deferred and running"`
	Class string      `json:"class,omitzero" query:"class"`
	User  string      `json:"user,omitzero" query:"user"`
	Code  model.Code  `json:"code,omitzero" query:"code" doc:"A deferral code"`
	Name  string      `json:"name,omitzero" query:"name" doc:"Part of the name, in any letter case"`
	End   model.End   `json:"end,omitzero" query:"end" doc:"How it ended"`
	Since time.Time   `json:"since,omitzero" query:"since" doc:"Only jobs that had not ended by then. RFC 3339, or a date in UTC"`
	Until time.Time   `json:"until,omitzero" query:"until" doc:"Only jobs that had been submitted by then"`
}

// Page chooses a part of a list.
type Page struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" doc:"Unset: 100, or for machines 1000"`
	Cursor string `query:"cursor" doc:"The next_cursor of the page before"`
}

// JobQuery asks for a page of jobs, in order of id.
type JobQuery struct {
	JobFilter
	Page
	Descending bool `query:"descending" doc:"Newest first"`
}

// Selection names the jobs to release or cancel: by ids, or else by a filter. For a caller who is
// not an admin, a filter covers only their own jobs.
type Selection struct {
	IDs []int64 `json:"ids,omitzero"`
	JobFilter
}

// Ended says which jobs a release or cancel has ended; those that had ended before are left out.
type Ended struct {
	Count int     `json:"count"`
	IDs   []int64 `json:"ids"`
}
