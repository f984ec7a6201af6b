package nodepool

import "github.com/berth/berth/nodepool/model"

// The facts that go in and come out, as package model describes them.
//
//nolint:revive // each has its comment there
type (
	Changes      = model.Changes
	JobChange    = model.JobChange
	ReasonChange = model.ReasonChange
	Counters     = model.Counters
	Hold         = model.Hold
	Turn         = model.Turn
	Bout         = model.Bout
	Stored       = model.Stored
	Operator     = model.Operator
	Constraint   = model.Constraint
	Code         = model.Code
	Actor        = model.Actor
	Deferral     = model.Deferral
	ErrorKind    = model.ErrorKind
	Error        = model.Error
	EventKind    = model.EventKind
	Event        = model.Event
	Indices      = model.Indices
	JobID        = model.JobID
	CohortID     = model.CohortID
	State        = model.State
	Job          = model.Job
	Progress     = model.Progress
	Miss         = model.Miss
	LostProcess  = model.LostProcess
	MachineSpec  = model.MachineSpec
	PortRange    = model.PortRange
	Volume       = model.Volume
	Agent        = model.Agent
	GPU          = model.GPU
	Health       = model.Health
	Work         = model.Work
	Shun         = model.Shun
	Drain        = model.Drain
	Machine      = model.Machine
	MachineState = model.MachineState
	End          = model.End
	Outcome      = model.Outcome
	Exit         = model.Exit
	ExitKind     = model.ExitKind
	Phase        = model.Phase
	Process      = model.Process
	Request      = model.Request
	Shape        = model.Shape
	Pause        = model.Pause
	Driver       = model.Driver
	Exec         = model.Exec
	Time         = model.Time
)

// Their values.
const (
	In                 = model.In
	NotIn              = model.NotIn
	Exists             = model.Exists
	PoolEmpty          = model.PoolEmpty
	NoMatchingHost     = model.NoMatchingHost
	NoHostLargeEnough  = model.NoHostLargeEnough
	NoHostOfSize       = model.NoHostOfSize
	PoolTooSmall       = model.PoolTooSmall
	ExceedsLimit       = model.ExceedsLimit
	JobPaused          = model.JobPaused
	Throttled          = model.Throttled
	ClassPaused        = model.ClassPaused
	HostsUnavailable   = model.HostsUnavailable
	AtMaximum          = model.AtMaximum
	AllotmentReached   = model.AllotmentReached
	LimitReached       = model.LimitReached
	DriverShareReached = model.DriverShareReached
	RampingUp          = model.RampingUp
	AwaitingPreemption = model.AwaitingPreemption
	FairShareReached   = model.FairShareReached
	HostsBusy          = model.HostsBusy
	MaintenanceAhead   = model.MaintenanceAhead
	GuaranteeHeadroom  = model.GuaranteeHeadroom
	HeldForJob         = model.HeldForJob
	BeingScheduled     = model.BeingScheduled
	Nobody             = model.Nobody
	User               = model.User
	Admin              = model.Admin
	Volumes            = model.Volumes
	Invalid            = model.Invalid
	Forbidden          = model.Forbidden
	NotFound           = model.NotFound
	Conflict           = model.Conflict
	EventDeferred      = model.EventDeferred
	EventStarted       = model.EventStarted
	EventGranted       = model.EventGranted
	EventChanged       = model.EventChanged
	EventPreempting    = model.EventPreempting
	EventPreempted     = model.EventPreempted
	EventStopping      = model.EventStopping
	EventExited        = model.EventExited
	EventRequeued      = model.EventRequeued
	EventHeld          = model.EventHeld
	EventEnded         = model.EventEnded
	Deferred           = model.Deferred
	Running            = model.Running
	Succeeded          = model.Succeeded
	Failed             = model.Failed
	Cancelled          = model.Cancelled
	Online             = model.Online
	Drained            = model.Drained
	Down               = model.Down
	EndCompleted       = model.EndCompleted
	EndReleased        = model.EndReleased
	EndCancelled       = model.EndCancelled
	EndExit            = model.EndExit
	EndSignal          = model.EndSignal
	EndOutOfMemory     = model.EndOutOfMemory
	EndTimeLimit       = model.EndTimeLimit
	EndMachineLost     = model.EndMachineLost
	EndCannotStart     = model.EndCannotStart
	ExitOwn            = model.ExitOwn
	ExitSignal         = model.ExitSignal
	ExitOutOfMemory    = model.ExitOutOfMemory
	ExitCannotStart    = model.ExitCannotStart
	ExitInterrupted    = model.ExitInterrupted
	ExitShutdown       = model.ExitShutdown
	ExitLost           = model.ExitLost
	ExitNotStarted     = model.ExitNotStarted
	ExitForgotten      = model.ExitForgotten
	Active             = model.Active
	Stopping           = model.Stopping
	Promised           = model.Promised
	DriverIndex        = model.DriverIndex
	EveryIndex         = model.EveryIndex
	NotPaused          = model.NotPaused
	PausedByOwner      = model.PausedByOwner
	PausedByRestore    = model.PausedByRestore
	MaxProcesses       = model.MaxProcesses
)

// Their lists and makers.
var (
	ExitKinds      = model.ExitKinds
	OwnVariables   = model.OwnVariables
	ParsePortRange = model.ParsePortRange
	ParseRule      = model.ParseRule
	TimeOf         = model.TimeOf
)
