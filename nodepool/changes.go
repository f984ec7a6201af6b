package nodepool

import "github.com/berth/berth/nodepool/config"

// Changes is everything that has happened since the last Commit. Storing each Changes in turn
// keeps all that Restore needs.
type Changes struct {
	Jobs            []JobChange // each job once
	Machines        []*Machine  // new or changed
	RemovedMachines []string
	Config          *config.Resolved // nil if unchanged
	Reasons         []ReasonChange   // in order; a cohort may appear once for each pass
	RemovedCohorts  []CohortID       // cohorts that had a reason and now have no member
	Holds           []Hold           // all of them, if HoldsChanged
	HoldsChanged    bool
	Events          []Event // in order
	Counters        Counters
}

// Empty reports whether there is nothing to store.
func (c *Changes) Empty() bool {
	return len(c.Jobs)+len(c.Machines)+len(c.RemovedMachines)+len(c.Reasons)+len(c.RemovedCohorts)+len(c.Events) == 0 &&
		c.Config == nil && !c.HoldsChanged
}

// JobChange is a job as last committed (nil if it is new) and as it is now. A job that has ended
// and holds no process has left the Cluster, and this is the last that is seen of it.
type JobChange struct {
	Before, After *Job
}

// ReasonChange is a cohort's first deferral, or a new one. It stands for all of the cohort's jobs.
type ReasonChange struct {
	Cohort CohortID
	At     Time
	Deferral
	Cause string // the admin's change behind it, as given to Attribute
	Class string
	User  string
	First JobID // the first member in line
	Jobs  int   // how many members
}

// Counters holds the last value given out of each sequence.
type Counters struct {
	Job    JobID
	Cohort CohortID
	Place  int64 // serves Job.Place and Job.LastGrant
}

// Hold keeps machines of one nodepool for one job.
type Hold struct {
	Nodepool   string
	Job        JobID
	Machines   []string
	RoomAt     Time // when the work it waits on will have ended; unset if unknown
	StartBy    Time // RoomAt, plus any grace that its victims will need
	ProgressAt Time // when it was made, or something that it waits on last ended
}

// Stored is what Restore needs.
type Stored struct {
	Config   *config.Resolved
	Machines []*Machine
	Jobs     []*Job                // those that are live or still hold a process, in any order; Restore takes them over
	Reasons  map[CohortID]Deferral // each cohort's latest
	Holds    []Hold
	Counters Counters
}

// EventKind names a step in a job's life.
type EventKind string

// The kinds of event.
const (
	EventDeferred   EventKind = "deferred"   // it began to wait, or moved to another cohort
	EventStarted    EventKind = "started"    // it went from deferred to running
	EventGranted    EventKind = "granted"    // a running job got more processes
	EventChanged    EventKind = "changed"    // its request was patched
	EventPreempting EventKind = "preempting" // Other is leaving room for it
	EventPreempted  EventKind = "preempted"  // it is losing processes to Other
	EventStopping   EventKind = "stopping"   // its processes were told to stop, and their exits will settle how it ends
	EventExited     EventKind = "exited"     // a process has gone
	EventRequeued   EventKind = "requeued"   // it holds nothing any more, and waits again
	EventHeld       EventKind = "held"       // machines are now held for it
	EventEnded      EventKind = "ended"
)

// Event is one line of a job's history. Submission has none: Job.SubmittedAt tells, and the first
// pass adds EventDeferred or EventStarted.
//
// From one event until the job's next, its deferral is that of the event's Cohort, so a job's
// history is its events merged by time with those cohorts' ReasonChanges.
type Event struct {
	Job    JobID
	At     Time
	Kind   EventKind
	State  State    // after the pass
	Cohort CohortID // after the pass
	Other  JobID
	Text   string // such as "started on node7"; empty for EventDeferred
	Cause  string // the admin's change behind it, as given to Attribute
}
