package model

import (
	"cmp"
	"time"

	"github.com/berth/berth/nodepool/quantity"
)

// ServiceSpec makes a job one that runs until it is cancelled: each of its processes is replaced when it goes.
type ServiceSpec struct {
	Health    *HealthCheck      `json:"health,omitzero" doc:"Unset: a process is healthy once it has run for 2s"`
	Linger    quantity.Duration `json:"linger,omitzero" doc:"How long a process serves on after it has left the endpoints. Unset: 3s"`
	StopFirst bool              `json:"stop_first,omitzero" doc:"In an update or a move, stop each process before its replacement starts"`
	RollBack  bool              `json:"roll_back,omitzero" doc:"Only in a patch: give up the update that is under way, and return to the version before it"`
}

// HealthCheck is how an agent tells whether a service's process is healthy. It has one of HTTP, TCP and Command.
type HealthCheck struct {
	HTTP        string            `json:"http,omitzero" doc:"A path to GET on the process's first port. A status below 400 passes"`
	TCP         bool              `json:"tcp,omitzero" doc:"Connect to the process's first port"`
	Command     []string          `json:"command,omitempty" doc:"Run beside the process, with its environment. Exit code 0 passes"`
	Every       quantity.Duration `json:"every,omitzero" doc:"Unset: 5s"`
	Failures    int               `json:"failures,omitzero" doc:"How many in a row have a healthy process replaced. Unset: 3"`
	StartWithin quantity.Duration `json:"start_within,omitzero" doc:"How long a new process has to pass for the first time. Unset: 10m"`
}

// WithDefaults returns the check with nothing unset. For nil it has nothing to test.
func (c *HealthCheck) WithDefaults() HealthCheck {
	full := *cmp.Or(c, new(HealthCheck))
	full.Every, full.Failures = cmp.Or(full.Every, quantity.Duration(5*time.Second)), cmp.Or(full.Failures, 3)
	full.StartWithin = cmp.Or(full.StartWithin, quantity.Duration(10*time.Minute))
	return full
}

// LingersFor returns Linger, or its default.
func (s *ServiceSpec) LingersFor() quantity.Duration {
	return cmp.Or(s.Linger, quantity.Duration(3*time.Second))
}

// MaxServiceProcesses is the most that a service may ask for.
const MaxServiceProcesses = 1000

// IsService reports whether the request is for one.
func (r *Request) IsService() bool { return r.Exec != nil && r.Exec.Service != nil }

// As returns a service's request with the parts of another that a running process cannot change, which make a version.
func (r Request) As(other *Request) Request {
	s, e := new(*r.Shape), new(*other.Exec)
	s.Resources, s.Ports, s.Volumes, s.Constraints, s.Machines = other.Resources, other.Ports, other.Volumes, other.Constraints, other.Machines
	e.Service = new(*r.Exec.Service)
	e.Service.Health = other.Exec.Service.Health
	r.Shape, r.Exec = s, e
	return r
}

// Roster is what is kept of a service beside its processes. It is bounded by their number. It is immutable.
type Roster struct {
	Version  int32    // of the request, from 0
	Versions int32    // the last given out
	Stable   *Version // the one from which an update is under way, or nil
	Halted   *Crash   // that has halted that update, or nil
	Replicas []Replica

	Crashes   int64
	Recent    int32 // of those, since there was last a day with none
	CrashedAt Time
}

// Version is an earlier request of a service.
type Version struct {
	Number int32
	Request
}

// Replica is how the processes of one index of a service have fared.
type Replica struct {
	Runs   int32 // the highest Process.Attempt that has gone
	Streak int32 // crashes, with no steady run between them
	Last   *Crash
}

// Crash is a service's process that has exited, could not start, or has failed its checks.
type Crash struct {
	Serial, Index, Version int32
	Machine                string
	At                     Time
	Cause                  string // it may quote the command
}

// SteadyAfter is how long a healthy process must have run for earlier crashes of its index to be forgiven.
const SteadyAfter = quantity.Duration(time.Minute)

var noRoster Roster

// Roster returns a service's, or an empty one.
func (j *Job) Roster() *Roster { return cmp.Or(j.Past().Roster, &noRoster) }

// EditRoster gives a service a Roster of its own, and returns it. Its slices are still shared.
func (j *Job) EditRoster() *Roster {
	roster := new(*j.Roster())
	j.EditProgress().Roster = roster
	return roster
}

// Replica returns the record of an index.
func (r *Roster) Replica(index int32) Replica {
	if int(index) < len(r.Replicas) {
		return r.Replicas[index]
	}
	return Replica{}
}

// RequestOf returns the request from which the job's processes of a version are started.
func (j *Job) RequestOf(version int32) *Request {
	if stable := j.Roster().Stable; stable != nil && stable.Number == version {
		return new(j.As(&stable.Request))
	}
	return &j.Request
}

// Leaving reports whether a service's process has left the endpoints, and serves on until StopBy.
func (p *Process) Leaving() bool { return p.Phase == Active && p.StopBy != 0 }

// Serves reports whether a service's process is among the endpoints.
func (p *Process) Serves() bool { return p.Phase == Active && p.StopBy == 0 }

// Healthy returns how many of a service's processes are among the endpoints, and have passed their checks.
func (j *Job) Healthy() (count int) {
	for _, p := range j.In(Active).All() {
		if p.Serves() && p.Initialized {
			count++
		}
	}
	return count
}

// Ready reports whether the job is a live service with as many healthy processes as it asks for.
func (j *Job) Ready() bool { return j.IsService() && !j.State.Ended() && j.Healthy() >= j.Processes }
