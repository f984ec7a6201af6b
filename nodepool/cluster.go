package nodepool

import (
	"maps"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
)

// Cluster is the scheduler's whole state.
//
// A record may be written only through the pointer that its edit method returns, which copies it
// unless this Cluster's owner already made it. Pointers fetched before an edit may be stale after it.
type Cluster struct {
	owner  *cow.Owner // nil in a snapshot
	now    Time
	passes int64 // numbers the coming pass; records note it to join an agenda list only once
	rounds int64 // numbers the rounds of all passes
	since  int64 // the first round whose news not every waiting job has been tried against
	era    int64 // rises with every command

	*layout
	catalog  *catalog
	counters Counters

	jobs     cow.Table[Job]
	cohorts  cow.Table[cohort]
	machines cow.Table[machine]
	accounts cow.Table[account]
	users    cow.Table[userState]
	classes  cow.Table[classState] // by Rules.Index
	pools    cow.Table[poolState]  // by Pool.Index
	lastID   int64                 // of a machine, account or user

	machineIDs cow.Map[int64]
	accountIDs cow.Hash[int64]
	userIDs    cow.Hash[int64]
	cohortIDs  cow.Hash[CohortID] // the cohorts that a new job may join, by shape

	jobTimers   cow.Index         // by time, then job
	drainTimers cow.Index         // by time, then machine
	promises    cow.Index         // the jobs that have Promised processes
	expectant   cow.Index         // accounts with a job that waits for work to leave rather than preempt
	witnesses   cow.Index         // cohorts by the machine on which their reason rests
	shunned     map[Work][]string // the machines that shun it, sorted; replaced, never changed
	holds       int
	holdsDue    Time // when a hold next ripens or loses patience, or a drain comes near enough to alter a reason

	checkpoint      func() // see Interruptible; may be nil
	agenda          agenda
	changes         Changes
	changedMachines map[string]*Machine // nil for one that was removed
}

// New returns a cluster with no machines and no jobs.
func New(cfg *config.Resolved, now Time) *Cluster {
	c := &Cluster{owner: new(cow.Owner), now: now, passes: 1, rounds: 1, since: 1, holdsDue: never}
	c.rebuild(cfg)
	return c
}

// Advance sets the time at which the next commands and pass happen. Time never goes back.
func (c *Cluster) Advance(now Time) { c.now = max(c.now, now) }

// Attribute names the admin's change that lies behind what the next pass decides.
func (c *Cluster) Attribute(cause string) { c.agenda.cause = cause }

// Commit returns a snapshot, and what has changed since the last one. If commands have been given
// since the last pass it runs one, so that no snapshot has a waiting job without a reason.
func (c *Cluster) Commit() (*Cluster, Changes) {
	if c.agenda.stirred {
		c.Pass()
	}
	changes := c.changes
	changes.Counters = c.counters
	if changes.HoldsChanged {
		changes.Holds = c.Holds()
	}
	// An edit that only relinks a job is no change to it.
	changes.Jobs = slices.DeleteFunc(changes.Jobs, func(j JobChange) bool { return !j.After.changed })
	for _, name := range slices.Sorted(maps.Keys(c.changedMachines)) {
		if record := c.changedMachines[name]; record != nil {
			changes.Machines = append(changes.Machines, record)
		} else {
			changes.RemovedMachines = append(changes.RemovedMachines, name)
		}
	}
	c.changes, c.changedMachines = Changes{}, nil

	snapshot := *c
	snapshot.owner, snapshot.agenda = nil, agenda{}
	c.owner, c.agenda = new(cow.Owner), agenda{}
	return &snapshot, changes
}

// Fork returns a working copy of a snapshot, in constant time.
func (c *Cluster) Fork() *Cluster {
	if c.owner != nil {
		panic("nodepool: only a snapshot can be forked")
	}
	fork := *c
	fork.owner = new(cow.Owner)
	return &fork
}

// command notes that there is new input.
func (c *Cluster) command() {
	if c.owner == nil {
		panic("nodepool: a snapshot cannot be changed")
	}
	c.era++
	c.agenda.stirred = true
}

func (c *Cluster) newID() int64 {
	c.lastID++
	return c.lastID
}

func (c *Cluster) nextPlace() int64 {
	c.counters.Place++
	return c.counters.Place
}

// Interruptible returns a copy of a snapshot that calls checkpoint often during any long work, as do
// its forks. The function may block, to let others have the processor, or panic, to abandon the work.
func (c *Cluster) Interruptible(checkpoint func()) *Cluster {
	snapshot := *c
	snapshot.checkpoint = checkpoint
	return &snapshot
}

func (c *Cluster) breathe() {
	if c.checkpoint != nil {
		c.checkpoint()
	}
}
