package model

import "github.com/berth/berth/nodepool/quantity"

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

// Ends lists them all.
var Ends = []End{EndCompleted, EndReleased, EndCancelled, EndExit, EndSignal, EndOutOfMemory, EndTimeLimit, EndMachineLost, EndCannotStart}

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

// Exit is an agent's word that a process has gone.
type Exit struct {
	Kind  ExitKind
	Code  int    // 128+n for signal n
	Cause string // set when the code does not tell: it could not start, or was killed for memory
	Used  Used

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
	ExitInterrupted ExitKind = "interrupted"  // Berth told it to stop
	ExitShutdown    ExitKind = "shutdown"     // its machine's shutdown did
	ExitLost        ExitKind = "lost"         // it started, and its result is unknown
	ExitNotStarted  ExitKind = "not_started"  // the machine could not take it, as its Health now says
	ExitForgotten   ExitKind = "forgotten"    // it is Unconfirmed, and its agent knows nothing of it
)

// ExitKinds lists the kinds that an agent may report.
var ExitKinds = []ExitKind{ExitOwn, ExitSignal, ExitOutOfMemory, ExitCannotStart, ExitInterrupted, ExitShutdown, ExitLost, ExitNotStarted}

// Succeeded reports whether the process ran to its own end and exited 0.
func (e Exit) Succeeded() bool { return e.Kind == ExitOwn && e.Code == 0 }

// Failed reports whether the process came to grief by itself.
func (e Exit) Failed() bool {
	return e.Kind == ExitOwn && e.Code != 0 || e.Kind == ExitSignal || e.Kind == ExitOutOfMemory || e.Kind == ExitCannotStart
}
