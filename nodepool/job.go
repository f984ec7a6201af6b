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
	Ran         bool  // its command has run, so that it may have done work

	Cohort   CohortID // 0 when it wants nothing more
	JoinedAt Time     // when it joined that cohort

	Processes []*Process // by rising Serial
	Progress  *Progress  // nil until a process reports or ends
	Outcome   *Outcome   // nil until it ends

	jobLinks
}

// Progress is what a job's processes have achieved so far.
type Progress struct {
	Done        []int32 // indices that ran to their own end and exited 0, ascending
	Failures    []int32 // the index of each process that failed by itself, one entry a failure
	RetryAt     Time    // no new process starts before this
	Initialized bool    // some process has reported that it initialised

	Misses []Miss        // where its processes should not go next
	Lost   []LostProcess // their agents may yet report them
	// Verdict is how the job will end once its processes have stopped, unless their exits show otherwise.
	// While it is set, the job wants nothing.
	Verdict *Outcome
}

// Miss is a machine on which a process failed.
type Miss struct {
	Index   int32 // or EveryIndex
	Machine string
}

// LostProcess is a command that was on a machine when that went down.
type LostProcess struct {
	Serial, Index int32
	Machine       string
	StartedAt     Time
	Superseded    bool // its work has been started again, so its exit no longer counts
}

// End is the way in which a job ended.
type End string

// The ends. Only the first two are successes.
const (
	EndCompleted   End = "completed"
	EndReleased    End = "released"
	EndCancelled   End = "cancelled"
	EndExit        End = "exit"
	EndSignal      End = "signal"
	EndOutOfMemory End = "out_of_memory"
	EndTimeLimit   End = "time_limit"
	EndMachineLost End = "machine_lost"
	EndCannotStart End = "cannot_start"
)

// State returns the final state that goes with an end.
func (e End) State() State {
	switch e {
	case EndCompleted, EndReleased:
		return Succeeded
	case EndCancelled:
		return Cancelled
	}
	return Failed
}

// Outcome says how a job ended.
type Outcome struct {
	At       Time
	End      End
	Cause    string // a phrase such as "cancelled by ann"
	ExitCode *int   // of the process that decided the outcome, if one did

	// What each worker was charged, kept so that no later configuration changes what the job shows.
	Each       quantity.List
	ShareOrder int64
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

// EveryIndex is the Miss.Index of a failure that any of the job's processes would have met.
const EveryIndex = -2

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
	Unconfirmed bool // it is known only from a backup, and its agent has not been heard since
	StartedAt   Time
	StopBy      Time  // Stopping: when the grace period ends
	PreemptedBy JobID // Stopping: the job that gets the room, if that is why
}

// Exit is an agent's word that a process has gone.
type Exit struct {
	Kind  ExitKind
	Code  int    // 128+n for signal n
	Cause string // set when the code does not tell: it could not start, or was killed for memory

	RunsElsewhere bool // like work has been seen to start on another machine
}

// ExitKind says what ended a process. If it is unset, one that was told to stop counts as interrupted.
type ExitKind string

// The kinds of exit. The first three are the process's own result.
const (
	ExitOwn         ExitKind = "exit"
	ExitSignal      ExitKind = "signal"
	ExitOutOfMemory ExitKind = "out_of_memory"
	ExitCannotStart ExitKind = "cannot_start" // for want of a directory or a program, or the right to use one
	ExitInterrupted ExitKind = "interrupted"  // it was told to stop, by Berth or by its machine's shutdown
	ExitLost        ExitKind = "lost"         // it started, and its result is unknown
	ExitNotStarted  ExitKind = "not_started"  // the machine could not take it, as its Health now says
	ExitForgotten   ExitKind = "forgotten"    // it is Unconfirmed, and its agent knows nothing of it
)

// ExitKinds lists the kinds that an agent may report.
var ExitKinds = []ExitKind{ExitOwn, ExitSignal, ExitOutOfMemory, ExitCannotStart, ExitInterrupted, ExitLost, ExitNotStarted}

// Succeeded reports whether the process ran to its own end and exited 0.
func (e Exit) Succeeded() bool { return e.Kind == ExitOwn && e.Code == 0 }

// Failed reports whether the process came to grief by itself.
func (e Exit) Failed() bool {
	return e.Kind == ExitOwn && e.Code != 0 || e.Kind == ExitSignal || e.Kind == ExitOutOfMemory || e.Kind == ExitCannotStart
}

// Finished reports whether the job has ended and holds no process.
func (j *Job) Finished() bool { return j.State.Ended() && len(j.Processes) == 0 }
