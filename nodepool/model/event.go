package model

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
	EventSignalled  EventKind = "signalled"  // its processes were sent a signal
	EventEntered    EventKind = "entered"    // its owner ran a command beside one of its processes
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
