package model

import (
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// Changes is everything that has happened since the last Commit. Storing each Changes in turn
// keeps all that Restore needs.
type Changes struct {
	Jobs              []JobChange // each job once
	Results           []Result    // by job and position; a later one for the same part corrects the earlier
	Machines          []*Machine  // new or changed
	MovedMachines     []*Machine  // others, which a configuration has put in another nodepool
	RemovedMachines   []string
	Config            *config.Resolved // nil if unchanged
	Reasons           []ReasonChange   // in order; a cohort may appear once for each pass
	RemovedCohorts    []CohortID       // cohorts that had a reason and now have no member
	Turns             []Turn           // new or changed
	RemovedTurns      []Turn           // to be removed first
	Uses, RemovedUses []PastUse        // likewise
	Holds             []Hold           // all of them, if HoldsChanged
	HoldsChanged      bool
	Bouts             []Bout // all of them, if BoutsChanged
	BoutsChanged      bool
	Voided            []JobID // see Stored; all of them, if VoidedChanged
	VoidedChanged     bool
	Events            []Event  // in order
	Arrived           []PartID // the parts whose jobs have been made
	Counters          Counters
}

// Empty reports whether there is nothing to store.
func (c *Changes) Empty() bool {
	return len(c.Jobs)+len(c.Machines)+len(c.RemovedMachines)+len(c.Reasons)+len(c.RemovedCohorts)+len(c.Events) == 0 &&
		len(c.Turns)+len(c.RemovedTurns)+len(c.Uses)+len(c.RemovedUses) == 0 && c.Config == nil && !c.HoldsChanged && !c.BoutsChanged && !c.VoidedChanged
}

// JobChange is a job as last committed (nil if it is new) and as it is now. A job that has ended
// and holds no process has left the scheduler, and this is the last that is seen of it.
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
	Place  int64 // serves whatever needs only an order: places in line, turns and bouts
}

// Hold keeps for one job what smaller ones would keep taking: its part of each of its caps, and once those allow it, machines.
type Hold struct {
	Nodepool string
	Job      JobID
	Since    int64         // orders the holds of one priority
	Charge   quantity.List // what it keeps of each cap
	ForCap   bool          // a cap is in the way, so it has no machines
	Machines []string      // none while other holds have those that it needs
	Seats    []int32       // how many of its processes each machine is for; nil if they are kept whole

	RoomAt     Time // when the work it waits on will have ended; unset if unknown
	OpenUntil  Time // until when short jobs may use what it keeps; never before RoomAt
	StartBy    Time // for machines: OpenUntil, plus any grace that its victims will need
	ProgressAt Time // when it was made, or something that it waits on last ended

	// These tell work with no time limit that is slow from work that does not end.
	Longest quantity.Duration // the longest that such a process has been seen to run, and end
	Overdue Time              // those that started before this are taken never to end
	CheckAt Time              // none that it waits on can come to be so before this
	Stuck   bool              // they leave it no room, so it keeps nothing until one has gone
}

// PastUse is what orders one user of one team in the line of one tree of pools.
type PastUse struct {
	Nodepool, Team, User string
	Used                 int64 // see share.Party
	Since                int64 // as Job.Place, of the job with which they came; it breaks ties
	Served               Served
}

// Served is the last start of one of a user's jobs that had waited.
type Served struct {
	At    Time
	Place int64 // the job's
	Share int64 // the share.Share that they then held
	Jobs  int64 // how many they then had live in its class
}

// Turn breaks ties between fair-share holders that are equally served. User is empty for a whole class or team.
type Turn struct {
	Class, Team, User string
	LastGrant         int64 // as Job.LastGrant
	Since             int64 // as Job.Place, of the job with which the user came to the class
}

// Bout is a run of preemptions in one tree of pools with nothing new between them. Room that has been
// won in a bout can be won again in it only by a claim of higher rank, which is why preemption settles.
type Bout struct {
	Nodepool string // the tree's top
	ID       int64
}

// Stored is what Restore needs.
type Stored struct {
	At       Time // of the last commit
	Config   *config.Resolved
	Machines []*Machine
	Jobs     []*Job                // those that are live or still hold a process, in any order; Restore takes them over
	Awaited  []*Job                // the finished jobs that those have dependencies on which do not hold
	Reasons  map[CohortID]Deferral // each cohort's latest
	Turns    []Turn
	Uses     []PastUse
	Holds    []Hold
	Bouts    []Bout
	Voided   []JobID // whose promises a new configuration has voided, and which may still have them
	Arrivals []Arrival
	Counters Counters
}
