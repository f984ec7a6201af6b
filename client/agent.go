package client

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// MaxHold is the longest that the server holds a Heartbeat, or a read of output, that has nothing to answer.
const MaxHold = 15 * time.Second

// heldTimeout allows for a held call's way there and back.
const heldTimeout = MaxHold + 5*time.Second

// AgentProtocol is the Heartbeat.Protocol of an agent that knows of tasks, scripts, output files, signals, parts of GPUs,
// streams and services. Those of the first release send none.
const AgentProtocol = 1

// Join is what an agent says of its machine. What it leaves out stays as an admin set it.
type Join struct {
	Instance  string            `json:"instance" minLength:"1" maxLength:"64" doc:"Names the agent's data directory; a machine has one at a time"`
	Session   string            `json:"session" minLength:"1" maxLength:"64" doc:"New each time the agent starts"`
	Key       string            `json:"key,omitzero" maxLength:"64" doc:"The Ed25519 key that checks its vouchers, in base64url"`
	Resources quantity.List     `json:"resources"`
	Labels    map[string]string `json:"labels,omitempty" doc:"Constraints see these, but they cannot choose a nodepool"`
	Ports     []string          `json:"ports,omitempty"`
	Volumes   []model.Volume    `json:"volumes,omitempty"`
	GPUs      []model.GPU       `json:"gpus,omitempty"`
	GPUError  string            `json:"gpu_error,omitzero" doc:"Why they could not be listed"`
	HeldGPUs  []HeldGPUs        `json:"held_gpus,omitempty" doc:"The devices of the processes that it already runs"`
	Health    model.Health      `json:"health,omitzero"`
	OnlyUser  string            `json:"only_user,omitzero" doc:"It can run only this user's commands"`
	NotRoot   bool              `json:"not_root,omitzero" doc:"It runs each command as the job's user, so never one of root's"`
}

// HeldGPUs says which devices one process has.
type HeldGPUs struct {
	ID   ProcessID `json:"id"`
	GPUs []int     `json:"gpus"`
}

// ProcessID names one run of a process, and is spelt JOB-SERIAL-GRANTED.
type ProcessID struct {
	Job     int64
	Serial  int32
	Granted int64 // in microseconds since 1970; it tells this job from another database's of the same id
}

func (id ProcessID) String() string { return fmt.Sprintf("%d-%d-%d", id.Job, id.Serial, id.Granted) }

// MarshalText gives String.
func (id ProcessID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads String.
func (id *ProcessID) UnmarshalText(text []byte) error {
	job, rest, _ := strings.Cut(string(text), "-")
	serial, granted, _ := strings.Cut(rest, "-")
	j, jobErr := strconv.ParseInt(job, 10, 64)
	s, serialErr := strconv.ParseInt(serial, 10, 32)
	g, grantedErr := strconv.ParseInt(granted, 10, 64)
	if cmp.Or(jobErr, serialErr, grantedErr) != nil {
		return fmt.Errorf("%.80q is not a process's id: use the one that the orders gave", text)
	}
	*id = ProcessID{Job: j, Serial: int32(s), Granted: g}
	return nil
}

// Leader names one spell of leadership.
type Leader struct {
	Epoch int64 `json:"epoch"`
	Since int64 `json:"since" doc:"In microseconds since 1970"`
}

// Precedes reports whether l was replaced by other. A lower epoch that began later is a new or restored database's.
func (l Leader) Precedes(other Leader) bool { return l.Epoch < other.Epoch && l.Since <= other.Since }

// Heartbeat lists every process that an agent has been told to start and not yet to drop, ended or not.
type Heartbeat struct {
	Instance string      `json:"instance"`
	Session  string      `json:"session"`
	Leader   Leader      `json:"leader,omitzero" doc:"The latest that it has obeyed"`
	Running  []ProcessID `json:"running,omitempty"`
	Stopping []ProcessID `json:"stopping,omitempty" doc:"Those that it has been told to stop"`

	Protocol  int         `json:"protocol,omitzero" doc:"1 if it knows of tasks, scripts, output files, signals, parts of GPUs, streams and services"`
	Signalled []Signalled `json:"signalled,omitempty"`
}

// Signalled says how many of a process's signals its agent has passed on.
type Signalled struct {
	ID    ProcessID `json:"id"`
	Count int32     `json:"count"`
}

// Signal orders one signal for a command. It may be ordered again, and is sent once.
type Signal struct {
	ID     ProcessID `json:"id"`
	Number int32     `json:"number" doc:"Its place among the process's signals, from 1"`
	Name   string    `json:"name" doc:"Such as USR1"`
}

// Orders is the difference between a Heartbeat and what the machine should be running.
type Orders struct {
	Leader Leader       `json:"leader"`
	Health model.Health `json:"health,omitzero" doc:"As the server has it; report it again if it differs"`
	Drop   []ProcessID  `json:"drop,omitempty" doc:"No longer the machine's: kill at once if still running, report what is left, and forget"`
	Signal []Signal     `json:"signal,omitempty"`
	Stop   []Stop       `json:"stop,omitempty"`
	Start  []Launch     `json:"start,omitempty"`
	Read   []ReadOrder  `json:"read,omitempty"`
	Enter  []EnterOrder `json:"enter,omitempty"`
}

// ReadOrder asks for part of an output file. Someone is waiting for the Excerpt.
type ReadOrder struct {
	Ticket string    `json:"ticket"`
	ID     ProcessID `json:"id"`
	FileQuery
}

// ExcerptReport answers a ReadOrder.
type ExcerptReport struct {
	Ticket string `json:"ticket"`
	Excerpt
}

// Stop orders SIGTERM now and SIGKILL after Grace. The agent reports an exit even if it never started the process.
type Stop struct {
	ID      ProcessID         `json:"id"`
	Grace   quantity.Duration `json:"grace"`
	Warning *model.Warning    `json:"warning,omitzero" doc:"A signal for the command that goes first, and by how long it puts off SIGTERM"`
}

// Launch orders some of one job's processes to start.
type Launch struct {
	Name          string             `json:"name,omitzero"`
	User          string             `json:"user"`
	Command       []string           `json:"command"`
	Script        string             `json:"script,omitzero" doc:"In place of command"`
	Args          []string           `json:"args,omitempty" doc:"The script's"`
	Array         bool               `json:"array,omitzero" doc:"The job is one, so each peer and process names its task"`
	DriverCommand []string           `json:"driver_command,omitempty"`
	Env           map[string]string  `json:"env,omitempty"`
	Workdir       string             `json:"workdir,omitzero"`
	Umask         string             `json:"umask,omitzero"`
	Attached      bool               `json:"attached,omitzero"`
	Plain         bool               `json:"plain,omitzero" doc:"It is a plain allocation, which has been entered"`
	Threads       int64              `json:"threads,omitzero" doc:"The cpu that the job states for each worker, rounded up"`
	Count         int                `json:"count" doc:"How many processes the job, or each of its tasks, asks for"`
	Elastic       bool               `json:"elastic,omitzero" doc:"It matters when a process has initialised"`
	Grace         quantity.Duration  `json:"grace" doc:"For children that outlive the command"`
	OutputHead    int64              `json:"output_head" doc:"How many of a process's first bytes of output are kept"`
	OutputTail    int64              `json:"output_tail" doc:"How many of its last"`
	Check         *model.HealthCheck `json:"check,omitzero" doc:"Present for a service, with nothing unset. If it has nothing to test, a process passes by running"`
	Peers         []Peer             `json:"peers" doc:"All of the job's running processes; of an array, those of the tasks that are to start"`
	Processes     []Grant            `json:"processes"`
}

// Peer is where one of a job's processes is.
type Peer struct {
	Task    int32  `json:"task,omitzero"`
	Index   int32  `json:"index"`
	Machine string `json:"machine"`
	Ports   []int  `json:"ports,omitempty"`
}

// Grant is what one process may use.
type Grant struct {
	ID        ProcessID      `json:"id"`
	Task      int32          `json:"task,omitzero" doc:"Its index in the array"`
	Index     int32          `json:"index"`
	Attempt   int32          `json:"attempt"`
	Resources quantity.List  `json:"resources"`
	Ports     []int          `json:"ports,omitempty"`
	Volumes   []model.Volume `json:"volumes,omitempty"`
	GPUs      []int          `json:"gpus,omitempty" doc:"The indices of its devices"`
	Idle      bool           `json:"idle,omitzero" doc:"It has no command, and only holds its room to be entered"`
	Awaits    bool           `json:"awaits,omitzero" doc:"Its command starts when a client has come to give it input"`
	Master    Master         `json:"master,omitzero" doc:"Set for a gang of two or more"`
	Stdout    Redirect       `json:"stdout,omitzero"`
	Stderr    Redirect       `json:"stderr,omitzero" doc:"Unset: wherever stdout goes"`
}

// Master is where the processes of a gang meet.
type Master struct {
	Machine string `json:"machine" doc:"Process 0's"`
	Port    int    `json:"port"`
}

// Redirect sends a stream to a file of the job's own.
type Redirect struct {
	Path     string `json:"path" doc:"From the working directory, unless absolute"`
	Truncate bool   `json:"truncate,omitzero" doc:"Otherwise it is appended to"`
	MakeDir  bool   `json:"make_dir,omitzero" doc:"Its directory is made if it is missing"`
}

// Report is news of an agent's machine and processes. Repeating any of it is harmless.
type Report struct {
	Health    *model.Health   `json:"health,omitzero" doc:"Present if it has changed. It is stored with the exits"`
	Processes []ProcessReport `json:"processes"`
}

// Receipt answers a Report.
type Receipt struct {
	Keep []ProcessID `json:"keep,omitempty" doc:"The database lacks some of their output, so their files must stay"`
}

// ProcessReport is news of one process, and of one stream of its output. Output is stored before an exit is.
type ProcessReport struct {
	ID          ProcessID `json:"id"`
	Stream      Stream    `json:"stream,omitzero" minimum:"0" maximum:"1"`
	Offset      int64     `json:"offset,omitzero" minimum:"0" doc:"Where output begins, in all that the process has written to the stream"`
	Output      []byte    `json:"output,omitempty"`
	Skipped     bool      `json:"skipped,omitzero" doc:"Some bytes before offset were never sent"`
	File        string    `json:"file,omitzero" maxLength:"4096" doc:"Where the machine keeps the stream"`
	Initialized bool      `json:"initialized,omitzero" doc:"Of a service: it has passed its check"`
	Unhealthy   string    `json:"unhealthy,omitzero" maxLength:"1000" doc:"How a service's process has failed its checks"`
	Exit        *Exit     `json:"exit,omitzero"`
}

// Exit says that a process and all that it started have gone.
type Exit struct {
	Kind  model.ExitKind `json:"kind,omitzero" enum:"exit,signal,out_of_memory,cannot_start,interrupted,shutdown,lost,not_started" doc:"Unset: interrupted if the server had ordered a stop, else exit"`
	Code  int            `json:"code" minimum:"0" maximum:"255" doc:"128+n for signal n"`
	Cause string         `json:"cause,omitzero" maxLength:"1000" doc:"Set when the code does not tell"`

	PeakMemory int64 `json:"peak_memory,omitzero" minimum:"0" doc:"In bytes, with all that it started"`
	CPUTime    int64 `json:"cpu_time,omitzero" minimum:"0" doc:"In microseconds"`
	RunTime    int64 `json:"run_time,omitzero" minimum:"0" doc:"In microseconds"`
}

// Join adds or updates an agent's machine. It is refused with 409 while another agent has the name.
func (c *Client) Join(ctx context.Context, machine string, join Join) (Machine, error) {
	return fetch[Machine](ctx, c, http.MethodPut, machinePath(machine)+"/agent", join)
}

// Heartbeat returns as soon as there are orders, and otherwise within MaxHold. After 404 or 409 the agent must join again.
func (c *Client) Heartbeat(ctx context.Context, machine string, beat Heartbeat) (orders Orders, err error) {
	call := Call{Method: http.MethodPost, Path: Prefix + machinePath(machine) + "/agent/heartbeat", Body: beat, Timeout: heldTimeout}
	err = c.Call(ctx, call, &orders)
	return orders, err
}

// Report returns once all of the report is stored.
func (c *Client) Report(ctx context.Context, machine string, report Report) (Receipt, error) {
	return fetch[Receipt](ctx, c, http.MethodPost, machinePath(machine)+"/agent/report", report)
}

// SendExcerpt answers a ReadOrder.
func (c *Client) SendExcerpt(ctx context.Context, machine string, excerpt ExcerptReport) error {
	return c.Do(ctx, http.MethodPost, Prefix+machinePath(machine)+"/agent/excerpt", excerpt, nil)
}
