// Package report holds what the scheduler tells of itself, in the form that the API gives it.
package report

import (
	"time"

	"github.com/berth/berth/nodepool/quantity"
)

// Findings is the evidence behind a job's deferral.
type Findings struct {
	Class    string    `json:"class"`
	User     string    `json:"user"`
	Nodepool string    `json:"nodepool"`
	At       time.Time `json:"at"`
	Details  []string  `json:"details" doc:"The live figures of caps, contested, share, hold, maintenance, victims and fragmented, as plain sentences"`

	Requested  quantity.List   `json:"requested" doc:"What was asked for each process"`
	Effective  quantity.List   `json:"effective" doc:"What each process is charged, after defaults and rounding"`
	Ports      []int           `json:"ports" doc:"That each process asks for; 0 is any free port"`
	Volumes    []quantity.Size `json:"volumes" doc:"The least size of each volume that a process asks for"`
	ShareOrder int64           `json:"share_order"`
	Quantum    quantity.Size   `json:"quantum"`
	Processes  int             `json:"processes" doc:"How many it wants"`
	Held       int             `json:"held" doc:"How many it has"`

	Funnel     Funnel        `json:"funnel"`
	Nearest    []Miss        `json:"nearest"`
	Fragmented bool          `json:"fragmented" doc:"Enough is free in total, but not in the right places"`
	Free       quantity.List `json:"free" doc:"What is free in total on the online machines that match the job"`

	Caps        []Cap        `json:"caps" doc:"The caps that stand in its way"`
	Contested   []Contested  `json:"contested" doc:"Who has the ports and volumes that it wants"`
	Share       *Standing    `json:"share" doc:"For a fair-share job"`
	Hold        *Hold        `json:"hold" doc:"The hold that it has, or that keeps it out"`
	Maintenance *Maintenance `json:"maintenance"`
	Victims     []Preemption `json:"victims" doc:"The processes that are leaving room for it"`

	LongestTimeLimit *quantity.Duration `json:"longest_time_limit" doc:"Behind a hold or a planned drain: the longest time limit with which it would start now"`

	Chain []Link `json:"chain" doc:"The jobs through which it waits, ending with the one that is really in the way"`

	Blockers []Blocker `json:"blockers" doc:"Running jobs whose ending together makes room for it; none could be left out"`
	Ahead    int       `json:"ahead" doc:"Waiting jobs before it in line for the same machines"`
	Place    []Party   `json:"place" doc:"Why it has its place in line: its teams from the top down, and its user. Empty under fifo and fair share"`
	Estimate Estimate  `json:"estimate"`
}

// Link is a job that the one before it in a chain waits for.
type Link struct {
	Job   int64  `json:"job"`
	On    string `json:"on"`
	Name  string `json:"name,omitzero"`
	User  string `json:"user,omitzero"`
	State string `json:"state,omitzero" doc:"Absent if it is past the retention time"`
	Code  string `json:"code,omitzero" doc:"Of its deferral"`
}

// Evidence is what some jobs were measured to use.
type Evidence struct {
	Jobs       []int64           `json:"jobs"`
	PeakMemory quantity.Size     `json:"peak_memory" doc:"The most of any one process"`
	Longest    quantity.Duration `json:"longest" doc:"The longest that one ran"`
}

// Funnel counts each machine that the class may use once: at the first check it fails, or in Fit.
type Funnel struct {
	Machines int     `json:"machines"`
	Stages   []Stage `json:"stages"`
	Fit      int     `json:"fit" doc:"Machines that could take a process now"`
}

// Stage is one check of a Funnel.
type Stage struct {
	Check    string `json:"check"`
	Excluded int    `json:"excluded"`
	Text     string `json:"text" doc:"What is wrong with these machines, such as: too little free memory"`
}

// Miss is a machine that nearly takes a process.
type Miss struct {
	Machine string        `json:"machine"`
	Short   quantity.List `json:"short"`
}

// Cap is the live state of one resource of an allotment, any limit, the driver share or the room that
// other classes' guarantees leave.
type Cap struct {
	Kind     string   `json:"kind" enum:"allotment,user_limit,team_limit,limit,driver_share,guarantee_headroom"`
	Of       string   `json:"of" doc:"The user of an allotment or user_limit, the team of a team_limit, and otherwise the class"`
	Resource string   `json:"resource"`
	Limit    string   `json:"limit"`
	Used     string   `json:"used"`
	Asked    string   `json:"asked"`
	Holders  []Holder `json:"holders" doc:"The jobs that hold most of it"`
}

// Holder is a job that holds part of a Cap.
type Holder struct {
	Job    int64  `json:"job"`
	User   string `json:"user"`
	Amount string `json:"amount"`
}

// Contested is a port or a volume that a job wants and another has.
type Contested struct {
	Machine string `json:"machine"`
	Port    int    `json:"port,omitzero"`
	Volume  string `json:"volume,omitzero"`
	Job     int64  `json:"job"`
	User    string `json:"user"`
}

// Standing is where a fair-share job's class and user stand.
type Standing struct {
	Class Share `json:"class"`
	User  Share `json:"user"`
}

// Hold keeps machines for one job.
type Hold struct {
	Job      int64      `json:"job"`
	User     string     `json:"user"`
	Machines []string   `json:"machines"`
	StartBy  *time.Time `json:"start_by"`
}

// Maintenance is the planned drain that a job would run into.
type Maintenance struct {
	Machine          string             `json:"machine"`
	Reason           string             `json:"reason"`
	At               time.Time          `json:"at"`
	Until            *time.Time         `json:"until"`
	LongestTimeLimit *quantity.Duration `json:"longest_time_limit" doc:"The longest time limit with which the job would start now"`
}

// Preemption is a process that is told to leave.
type Preemption struct {
	Job     int64     `json:"job"`
	User    string    `json:"user"`
	Machine string    `json:"machine"`
	StopBy  time.Time `json:"stop_by"`
}

// Blocker is a running job that is in another's way.
type Blocker struct {
	Job       int64         `json:"job"`
	Name      string        `json:"name"`
	User      string        `json:"user"`
	Machine   string        `json:"machine" doc:"Where it is in the way; the first such machine if there are several"`
	Resources quantity.List `json:"resources" doc:"All that it holds"`
	EndsBy    *time.Time    `json:"ends_by" doc:"From its time limit"`
}

// Estimate is when a job will have started, going by time limits.
type Estimate struct {
	StartBy  *time.Time `json:"start_by"`
	Basis    string     `json:"basis" doc:"How it was worked out, or why it cannot be known"`
	Promise  bool       `json:"promise" doc:"Machines are held for the job, so no later job can delay it"`
	Forecast *Forecast  `json:"forecast" doc:"Only where time limits give no start_by, and like jobs have run"`
}

// Forecast is a guess at a job's start, from how long like jobs have run. It promises nothing.
type Forecast struct {
	LikelyStart time.Time `json:"likely_start" doc:"The job may start much sooner or much later"`
	Basis       string    `json:"basis"`
}
