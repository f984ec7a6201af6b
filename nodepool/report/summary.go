package report

import (
	"cmp"
	"time"

	"github.com/berth/berth/nodepool/quantity"
)

// Deferrals is the waiting work, summed.
type Deferrals struct {
	Jobs   int             `json:"jobs"`
	Groups []DeferralGroup `json:"deferrals" doc:"Those that need someone to act come first, then the largest"`
}

// DeferralGroup is the jobs of one class that wait with one code.
type DeferralGroup struct {
	Class       string            `json:"class"`
	Code        string            `json:"code"`
	ActionBy    *string           `json:"action_by"`
	StuckOn     *string           `json:"stuck_on" doc:"For awaiting_dependency: who must act on a job that these wait for, directly or not"`
	Jobs        int               `json:"jobs"`
	Processes   int64             `json:"processes" doc:"Wanted and not held"`
	Resources   quantity.List     `json:"resources" doc:"What those processes would be charged"`
	OldestJob   int64             `json:"oldest_job"`
	Since       time.Time         `json:"since" doc:"When the oldest job began to wait"`
	LongestWait quantity.Duration `json:"longest_wait"`
	Message     string            `json:"message" doc:"The oldest job's"`
}

// Needs returns who must act before the jobs can start, on them or on others; nil if nobody.
func (g DeferralGroup) Needs() *string { return cmp.Or(g.ActionBy, g.StuckOn) }

// Shares is how the cluster is divided among classes and their users.
type Shares struct {
	Classes   []ClassShare         `json:"classes"`
	Teams     []Party              `json:"teams" doc:"For each tree of pools: its teams, each followed by the teams and users below it"`
	Uncovered []UncoveredGuarantee `json:"uncovered_guarantees"`
}

// Party is a team, or a user within one or in none. Its fractions are of one tree of pools, and count non-preemptable work.
type Party struct {
	Name      string        `json:"name"`
	Kind      string        `json:"kind" enum:"team,user"`
	Parent    string        `json:"parent,omitzero" doc:"The team that it is in"`
	Depth     int           `json:"depth" doc:"How many teams are above it"`
	Nodepool  string        `json:"nodepool" doc:"The top of the tree"`
	Weight    int           `json:"weight"`
	RecentUse float64       `json:"recent_use" doc:"Its share over time, halved every usage_half_life: 1 is all of the tree for ever"`
	Held      float64       `json:"held" doc:"Its share now. The line goes by the two together, over weight"`
	Due       float64       `json:"due" doc:"Its share by weight, among those that have live jobs"`
	Limit     quantity.List `json:"limit" doc:"Over all trees and policies"`
	Use       quantity.List `json:"use" doc:"Of what its limit names"`
}

// Share is what a class or a user wants, is due and holds.
type Share struct {
	Name        string        `json:"name"`
	Jobs        int           `json:"jobs"`
	Demand      quantity.List `json:"demand" doc:"What it holds and what it waits for"`
	Entitlement quantity.List `json:"entitlement" doc:"Its fair part of the pool, were resources divisible at will; empty unless the policy is FAIR_SHARE"`
	Use         quantity.List `json:"use"`
}

// ClassShare is a class's Share, and those of its users.
type ClassShare struct {
	Share
	Policy    string        `json:"policy"`
	Nodepool  string        `json:"nodepool"`
	Priority  int           `json:"priority"`
	Weight    int           `json:"weight"`
	Guarantee quantity.List `json:"guarantee"`
	Users     []Share       `json:"users"`
}

// UncoveredGuarantee is a resource of which a nodepool's classes are guaranteed more than its online
// machines have.
type UncoveredGuarantee struct {
	Nodepool   string   `json:"nodepool"`
	Classes    []string `json:"classes"`
	Resource   string   `json:"resource"`
	Guaranteed string   `json:"guaranteed"`
	Capacity   string   `json:"capacity"`
	Text       string   `json:"text"`
}

// NodepoolUse is the live state of a nodepool's own machines, without its subpools'.
type NodepoolUse struct {
	Depth      int           `json:"depth" doc:"0 for a top-level pool"`
	Children   []string      `json:"children"`
	Machines   int           `json:"machines"`
	Online     int           `json:"online"`
	Drained    int           `json:"drained"`
	Down       int           `json:"down"`
	Capacity   quantity.List `json:"capacity" doc:"Of all its machines; memory in whole shares"`
	Used       quantity.List `json:"used"`
	Free       quantity.List `json:"free" doc:"On online machines"`
	Shares     int64         `json:"shares"`
	FreeShares int64         `json:"free_shares"`
	Waiting    int           `json:"waiting" doc:"Jobs of its classes that want more"`
	Wanted     quantity.List `json:"wanted"`
	Buckets    []Bucket      `json:"buckets" doc:"By rising order"`
}

// Fragmentation is a waiting job for which enough is free in total, but not in the right places.
type Fragmentation struct {
	Job  int64
	Text string // from its explanation
}

// Bucket counts what a nodepool has and wants at one share order.
type Bucket struct {
	Order    int64         `json:"order"`
	Memory   quantity.Size `json:"memory" doc:"The order times the quantum"`
	Machines int           `json:"machines" doc:"Machines of this order"`
	Free     int           `json:"free" doc:"Online machines that have exactly this many shares free"`
	Wanted   int64         `json:"wanted" doc:"Processes of this order that jobs wait for"`
}

// ClassUse is the live state of a class.
type ClassUse struct {
	Running  int           `json:"running" doc:"Jobs that hold something"`
	Waiting  int           `json:"waiting" doc:"Jobs that want more"`
	Used     quantity.List `json:"used"`
	Wanted   quantity.List `json:"wanted"`
	Over     quantity.List `json:"over" doc:"How far its use is over its limit"`
	Headroom quantity.List `json:"headroom" doc:"The unused part of its guarantee"`
}
