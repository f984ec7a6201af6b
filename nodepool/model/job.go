package model

import (
	"slices"

	"github.com/berth/berth/nodepool/config"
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

// Job is a request and what has become of it. The exported fields, its processes and its tasks are all that must be stored.
// The scheduler keeps a job until it has ended and holds no process.
type Job struct {
	ID JobID
	Request
	State State
	Task

	SubmittedAt Time
	QueuedAt    Time  // from when its wait for room counts
	LapsedAt    Time  // when its hold last ran out of patience
	Place       int64 // order in line within a priority
	LastGrant   int64 // rises with each fair-share grant in the cluster; breaks ties
	Serials     int32 // the last Process.Serial given out
	Ran         bool  // its command has run, so that it may have done work
	Entries     int64 // how often it has been entered

	Cohort     CohortID    // 0 when it wants nothing more
	JoinedAt   Time        // when it joined that cohort
	Conditions *Conditions // nil once all its dependencies hold

	tasks *tasks // an array's; nil until one begins
}

// Finished reports whether the job has ended and holds no process.
func (j *Job) Finished() bool { return j.State.Ended() && j.Count() == 0 }

// Elastic reports whether the job's workers start and end one by one.
func (j *Job) Elastic() bool { return j.Policy == config.FairShare }

// Fresh reports whether nothing sets the job apart from others of its shape.
func (j *Job) Fresh() bool {
	return j.Serials == 0 && j.Progress == nil && !j.IsArray() && !j.IsService()
}

// WantsMore reports whether the job could be granted anything, but for the rules.
func (j *Job) WantsMore() bool { return j.Next().wantsMore() }

// Waits reports whether the job must have a deferral.
func (j *Job) Waits() bool { return j.In(Promised).Len() > 0 || j.WantsMore() }

// WaitingSince returns when a job that has a deferral began to wait.
func (j *Job) WaitingSince() Time {
	if int(j.Serials) > j.In(Promised).Len() {
		return j.JoinedAt // it has run, so its wait did not begin with its place in line
	}
	return j.QueuedAt
}

// FindLost returns the job's lost process with that serial, or nil.
func (j *Job) FindLost(serial int32) *LostProcess {
	if i := slices.IndexFunc(j.Past().Lost, func(p LostProcess) bool { return p.Serial == serial }); i >= 0 {
		return &j.Progress.Lost[i]
	}
	return nil
}
