package model

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool/quantity"
)

// Phase is where a process is in its life.
type Phase uint8

// The phases.
const (
	// Active processes hold their room.
	Active Phase = iota
	// Stopping processes have been told to go, and hold their room until they have.
	Stopping
	// Promised processes hold nothing yet and are not allocations: room is kept for them while victims leave.
	Promised
)

// DriverIndex is the Process.Index of a job's driver.
const DriverIndex = -1

// EveryIndex is the Miss.Index of a failure that any of the job's processes would have met.
const EveryIndex = -2

// Process is one grant on one machine. It is immutable: a change replaces it with a copy, so
// comparing pointers tells what changed.
type Process struct {
	Job         JobID
	Serial      int32 // unique within the job, from 1: a rerun of an index gets a new one
	Task        int32 // in an array, its task's position
	Index       int32 // within its task: from 0, or DriverIndex
	Attempt     int32 // from 1: one more than the times that its work has run before
	MachineID   int64
	Whole       bool // a reservation: nothing else may use the machine
	Preemptable bool // a FAIR_SHARE worker
	Phase       Phase
	Initialized bool // of a service: it has passed its checks
	Unconfirmed bool // it is known only from a backup, and its agent has not been heard since
	Moving      bool // a service's, on a machine that is drained
	StartedAt   Time
	StopBy      Time  // Stopping: when the grace period ends; see also Leaving
	PreemptedBy JobID // Stopping: the job that gets the room, if that is why

	// A pass seldom reads the rest.
	Machine    string
	Resources  quantity.List // the charge, fixed at admission; volumes are apart from it
	Ports      []int         // in the order asked for
	Volumes    []Volume      // in the order asked for
	GPUs       []int         // its devices' indices, ascending; it has all of each, or with a charge below 1, that much of one
	Insists    string        // with GPUs, the label of the first "in" constraint under which it was granted
	Version    int32         // a service's: see Roster
	MasterPort int32         // in a gang, where all meet process 0; no other job on any of their machines has it
	Won        Win
	Signals    *Signals // nil if it has been sent none
}

// HeldGPUs is the devices that an agent has given to one process.
type HeldGPUs struct {
	Job    JobID
	Serial int32
	GPUs   []int
}

// Signals is those that a process has been sent, apart from the ones that stop it. It is immutable.
type Signals struct {
	Count  int32
	Latest []string // the last few, by name
}

// mostSignals is how many an agent can be behind and miss none.
const mostSignals = 32

// With returns one more than some signals, which may be nil.
func (s *Signals) With(name string) *Signals {
	s = cmp.Or(s, new(Signals))
	return &Signals{s.Count + 1, append(slices.Clone(s.Latest[max(0, len(s.Latest)+1-mostSignals):]), name)}
}

// SignalNames are those that can be sent, on every system that agents run on.
var SignalNames = strings.Fields("HUP INT QUIT ABRT KILL USR1 USR2 ALRM TERM CONT STOP TSTP URG XCPU WINCH")

// SignalName returns the one of SignalNames that some text spells, in any case and with or without SIG, or "".
func SignalName(text string) string {
	if name := strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(text)), "SIG"); slices.Contains(SignalNames, name) {
		return name
	}
	return ""
}

// Win says that a process got its room by preemption. The zero Win says that it did not.
type Win struct {
	Bout       int64 // see Bout
	Guaranteed bool  // the claim was within its class's guarantee
}

// Like reports whether two processes differ at most in serial, index and ports, as those that are granted together do.
func (p *Process) Like(o *Process) bool {
	return p.Job == o.Job && p.Task == o.Task && p.Attempt == o.Attempt && p.MachineID == o.MachineID && p.Machine == o.Machine &&
		p.Whole == o.Whole && p.Preemptable == o.Preemptable && p.Phase == o.Phase && p.Initialized == o.Initialized &&
		p.Unconfirmed == o.Unconfirmed && p.Moving == o.Moving && p.StartedAt == o.StartedAt && p.StopBy == o.StopBy &&
		p.PreemptedBy == o.PreemptedBy && p.Insists == o.Insists && p.Version == o.Version && p.MasterPort == o.MasterPort &&
		p.Won == o.Won && (p.Signals == o.Signals || reflect.DeepEqual(p.Signals, o.Signals)) &&
		slices.Equal(p.Resources, o.Resources) && slices.Equal(p.Volumes, o.Volumes) && slices.Equal(p.GPUs, o.GPUs)
}

// Title names the process in a job's history.
func (p *Process) Title() string {
	if p.Index == DriverIndex {
		return "the driver on " + p.Machine
	}
	return "process " + strconv.Itoa(int(p.Index)) + " on " + p.Machine
}

// Clashes reports whether two processes of one machine have a port or a volume in common. Volumes go
// by name, since one may be given another size while it is held.
func (p *Process) Clashes(other *Process) bool {
	return slices.ContainsFunc(p.Ports, func(port int) bool { return slices.Contains(other.Ports, port) }) ||
		slices.ContainsFunc(p.Volumes, other.HasVolume)
}

// HasVolume reports whether the process has a volume of that name.
func (p *Process) HasVolume(v Volume) bool {
	return slices.ContainsFunc(p.Volumes, func(held Volume) bool { return held.Name == v.Name })
}
