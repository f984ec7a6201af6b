package model

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
)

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

// Job is a request and what has become of it. The exported fields and Processes are all that must be stored.
// The scheduler keeps a job until it has ended and holds no process.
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

	Progress *Progress // nil until a process reports or ends
	Outcome  *Outcome  // nil until it ends

	// Only Put, Remove and MarkDone change these.
	phases      [Promised + 1]cow.Sorted[*Process] // by serial
	taken       Indices                            // FAIR_SHARE: those that are held, promised or done
	driver      *Process
	initialized int32 // Active workers that have said so
}

// Progress is what a job's processes have achieved so far.
type Progress struct {
	Done        Indices // those that ran to their own end and exited 0
	Failures    []int32 // the index of each process that failed by itself, one entry a failure
	RetryAt     Time    // no new process starts before this; unset once it has passed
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

// Finished reports whether the job has ended and holds no process.
func (j *Job) Finished() bool { return j.State.Ended() && j.Count() == 0 }

// Elastic reports whether the job's workers start and end one by one.
func (j *Job) Elastic() bool { return j.Policy == config.FairShare }

// Fresh reports whether nothing has yet set the job apart from others of its shape.
func (j *Job) Fresh() bool { return j.Serials == 0 && j.Progress == nil }

// Verdict returns Progress.Verdict.
func (j *Job) Verdict() *Outcome {
	if j.Progress == nil {
		return nil
	}
	return j.Progress.Verdict
}

// EditProgress gives the job a Progress of its own, and returns it. Its slices are still shared.
func (j *Job) EditProgress() *Progress {
	j.Progress = new(*cmp.Or(j.Progress, new(Progress)))
	return j.Progress
}

// Done returns Progress.Done.
func (j *Job) Done() Indices {
	if j.Progress == nil {
		return Indices{}
	}
	return j.Progress.Done
}

// Undone returns how many workers are not done, and whether a driver is not done.
func (j *Job) Undone() (workers int, driver bool) {
	done := j.Done()
	if done.Has(DriverIndex) {
		return max(0, j.Processes-done.Len()+1), false
	}
	return max(0, j.Processes-done.Len()), j.Driver != nil
}

// Remaining returns what is still to run. A job that starts all at once also starts again all at
// once, whatever some of its processes have done.
func (j *Job) Remaining() (workers int, driver bool) {
	if j.Elastic() {
		return j.Undone()
	}
	return j.Processes, j.Driver != nil
}

// Wants returns what the job could be granted next: what it neither holds nor has been promised.
// A job that must start over as a whole wants nothing until the last of its old processes has gone.
func (j *Job) Wants() (workers int, driver bool) {
	workers, driver = j.Remaining()
	allOrNone := !j.Elastic() || driver && (j.driver == nil || j.driver.Phase != Active)
	if j.State.Ended() || j.Verdict() != nil || allOrNone && j.Count() > 0 {
		return 0, false
	}
	return max(0, workers-j.Workers()), driver && j.driver == nil
}

// WantsMore reports whether Wants returns anything.
func (j *Job) WantsMore() bool {
	workers, driver := j.Wants()
	return workers > 0 || driver
}

// Waits reports whether the job must have a deferral.
func (j *Job) Waits() bool { return j.In(Promised).Len() > 0 || j.WantsMore() }

// WaitingSince returns when a job that has a deferral began to wait.
func (j *Job) WaitingSince() Time {
	if int(j.Serials) > j.In(Promised).Len() {
		return j.JoinedAt // it has run, so its wait did not begin with its place in line
	}
	return j.QueuedAt
}

// Deadline returns when the job runs out of time, if it starts at the given time or has started.
func (j *Job) Deadline(start Time) Time {
	if j.TimeLimit == 0 {
		return Never
	}
	return cmp.Or(j.StartedAt, start).Add(j.TimeLimit)
}

// FindLost returns the job's lost process with that serial, or nil.
func (j *Job) FindLost(serial int32) *LostProcess {
	if j.Progress != nil {
		if i := slices.IndexFunc(j.Progress.Lost, func(p LostProcess) bool { return p.Serial == serial }); i >= 0 {
			return &j.Progress.Lost[i]
		}
	}
	return nil
}
