package nodepool

import "github.com/berth/berth/nodepool/quantity"

// JobID names a job. Ids rise from 1 and are never reused.
type JobID int64

// CohortID names a set of waiting jobs that are judged together and share one deferral.
type CohortID int64

// State is where a job is in its life.
type State string

// The states.
const (
	Deferred  State = "deferred"
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Ended reports whether the state is final.
func (s State) Ended() bool { return s != Deferred && s != Running }

// Job is a request and what has become of it. The exported fields are all that must be stored.
// A Cluster keeps a job until it has ended and holds no process.
type Job struct {
	ID JobID
	Request
	State State

	SubmittedAt Time
	QueuedAt    Time  // when it took its present place in line
	StartedAt   Time  // unset while deferred; the time limit runs from here
	Place       int64 // order in line within a priority
	LastGrant   int64 // rises with each fair-share grant in the cluster; breaks ties
	Serials     int32 // the last Process.Serial given out

	Cohort   CohortID // 0 when it wants nothing more
	JoinedAt Time     // when it joined that cohort

	Processes []*Process // by rising Serial
	Progress  *Progress  // nil until a process reports or ends
	Outcome   *Outcome   // nil until it ends

	jobLinks
}

// Progress is what a job's processes have achieved so far.
type Progress struct {
	Done        []int32 // indices that exited 0, ascending
	Failures    []int32 // the index of each process that failed by itself, one entry a failure
	RetryAt     Time    // no new process starts before this
	Initialized bool    // some process has reported that it initialised
}

// Outcome says how a job ended.
type Outcome struct {
	At       Time
	Cause    string // a phrase such as "cancelled by ann"
	ExitCode *int   // of the process that decided the outcome, if one did
}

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

// Process is one grant on one machine. It is immutable: a change replaces it with a copy, so
// comparing pointers tells what changed.
type Process struct {
	processLinks // beside Job, which a search for victims reads with it

	Job         JobID
	Serial      int32 // unique within the job, from 1: a rerun of an index gets a new one
	Index       int32 // from 0, or DriverIndex
	Machine     string
	Resources   quantity.List // the charge, fixed at admission; volumes are apart from it
	Ports       []int         // in the order asked for
	Volumes     []Volume      // in the order asked for
	Whole       bool          // a reservation: nothing else may use the machine
	Phase       Phase
	Initialized bool
	StartedAt   Time
	StopBy      Time  // Stopping: when the grace period ends
	PreemptedBy JobID // Stopping: the job that gets the room, if that is why
}

// Exit is an agent's word that a process has gone.
type Exit struct {
	Code  int    // 128+n for signal n
	Cause string // set when the code does not tell: it could not start, or was killed for memory
}
