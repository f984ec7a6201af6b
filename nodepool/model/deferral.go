package model

// Code says why a job waits.
type Code string

// The deferral codes.
const (
	PoolEmpty          Code = "pool_empty"
	NoMatchingHost     Code = "no_matching_host"
	NoHostLargeEnough  Code = "no_host_large_enough"
	NoHostOfSize       Code = "no_host_of_size"
	PoolTooSmall       Code = "pool_too_small"
	ExceedsLimit       Code = "exceeds_limit"
	DependencyFailed   Code = "dependency_failed"
	JobPaused          Code = "job_paused"
	UpdateHalted       Code = "update_halted"
	AwaitingDependency Code = "awaiting_dependency"
	NotBefore          Code = "not_before"
	Throttled          Code = "throttled"
	ClassPaused        Code = "class_paused"
	HostsUnavailable   Code = "hosts_unavailable"
	AtMaximum          Code = "at_maximum"
	AllotmentReached   Code = "allotment_reached"
	UserLimitReached   Code = "user_limit_reached"
	TeamLimitReached   Code = "team_limit_reached"
	LimitReached       Code = "limit_reached"
	DriverShareReached Code = "driver_share_reached"
	RampingUp          Code = "ramping_up"
	AwaitingPreemption Code = "awaiting_preemption"
	FairShareReached   Code = "fair_share_reached"
	HostsBusy          Code = "hosts_busy"
	MaintenanceAhead   Code = "maintenance_ahead"
	GuaranteeHeadroom  Code = "guarantee_headroom"
	HeldForJob         Code = "held_for_job"
	BeingScheduled     Code = "being_scheduled"
)

// Volumes is the Deferral.Resource when no host has the volumes that a job asks for.
const Volumes = "volumes"

// Actor is who must act before a job can start.
type Actor string

// The actors.
const (
	Nobody Actor = "" // it is enough to wait
	User   Actor = "user"
	Admin  Actor = "admin"
)

// Deferral is the reason why a job holds fewer processes than it wants.
type Deferral struct {
	Code     Code
	Message  string
	Resource string // empty if no single resource is the cause
	ActionBy Actor
	Since    Time // when the code last changed
}
