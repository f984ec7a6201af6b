package nodepool

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
)

// agenda is what has changed since the last pass. It is why a pass costs in proportion to the
// change: a waiting job is looked at again only if something here could alter its fate.
type agenda struct {
	stirred bool // a command was given, or a timer fired
	cause   string

	jobs     []jobBefore
	cohorts  []CohortID // new, or with a new first job, or whose job changed
	relabel  []CohortID // others whose reason may have changed; may repeat
	judged   []CohortID // those whose verdict changed
	accounts []int64    // whose entries in their class are out of date
	capUsers []int64    // whose use of an allotment changed
	capped   []int      // classes whose use of a limit or of the driver share changed
	pools    []int      // where anything happened

	touched    []int64 // machines that changed
	gained     []int64 // those of them where there may lately be more room than there was
	everGained []int64 // as gained, but for the whole pass
	gains      int     // rises with each gain, so that a round can tell whether it made room
	moves      int     // rises with each change to a process

	grew, shrank bool    // a machine came or became usable; one left or became unusable
	lost         []*host // that went offline
	resized      bool    // the totals that dominant shares are measured by may have changed
	opened       bool    // some class or account is open
	shifted      bool    // fair shares have changed
	reshuffled   bool    // any of them may have
	richer       []int64 // accounts that have more than they had
	openAccounts []int64
	claims       int     // searches for victims
	vacated      []int64 // machines that a process has left since promises were last looked at
	ask          ask     // a buffer for the attempt in hand
	seats        []seat  // a buffer for placements
	holders      []JobID // for which a hold was made
	evictions    []*Process
	passedOver   map[int]cow.Key // by pool: the job whose hold ran out of patience
	firstEvent   int             // where this pass's events begin
}

// jobBefore is a job as the last pass left it.
type jobBefore struct {
	id     JobID
	state  State
	cohort CohortID
}

// lately reports whether something that happened in a round is still news.
func (c *Cluster) lately(round int64) bool { return round >= c.since }

// finishRound drops what was news when the round began, since the round has dealt with it.
func (c *Cluster) finishRound() {
	g := &c.agenda
	c.since, g.reshuffled = c.rounds, false
	g.gained = slices.DeleteFunc(g.gained, func(id int64) bool {
		m := c.machines.Get(id)
		return m == nil || !c.lately(m.gainedRound)
	})
	c.closeAccounts()
	g.richer = slices.DeleteFunc(g.richer, func(id int64) bool {
		a := c.accounts.Get(id)
		return a == nil || !c.lately(a.richerIn)
	})
}

// closeAccounts has the classes stop offering the accounts whose opening is no longer news.
func (c *Cluster) closeAccounts() {
	c.agenda.openAccounts = slices.DeleteFunc(c.agenda.openAccounts, func(id int64) bool {
		a := c.accounts.Get(id)
		return a == nil || !c.lately(c.editAccount(id).openIn)
	})
}

// touch notes that an edited machine has changed.
func (c *Cluster) touch(m *machine) {
	if m.touchedIn != c.passes {
		m.touchedIn = c.passes
		c.agenda.touched = append(c.agenda.touched, m.id)
	}
	c.stirPool(m.pool)
}

// gain notes that an edited machine may now take something that it could not.
func (c *Cluster) gain(m *machine) {
	c.touch(m)
	c.agenda.gains++
	// With more room beside them, fewer victims will do, and a claim by share may reach that far.
	c.agenda.shifted = c.agenda.shifted || m.yielding > 0
	if m.gainedIn != c.passes {
		m.gainedIn = c.passes
		c.agenda.everGained = append(c.agenda.everGained, m.id)
	}
	if !c.lately(m.gainedRound) {
		c.agenda.gained = append(c.agenda.gained, m.id)
	}
	m.gainedRound = c.rounds
}

// narrow notes that a machine may no longer take something that it could.
func (c *Cluster) narrow(m *machine) {
	if c.touch(m); m.stopping > 0 && !c.expectant.Empty() && slices.ContainsFunc(m.processes, (*Process).leavesUnasked) {
		c.wakeExpectant()
	}
}

// wakeExpectant tries again the jobs that preempted nobody because room was being vacated, since
// that room may be going to another.
func (c *Cluster) wakeExpectant() {
	for e := range c.expectant.All() {
		if c.accounts.Get(e.ID) != nil {
			c.openAccount(e.ID)
		}
	}
	c.expectant = cow.Index{}
}

func (p *Process) leavesUnasked() bool { return p.Phase == Stopping && p.PreemptedBy == 0 }

func (c *Cluster) stirPool(index int) {
	if c.pool(index).stirredIn != c.passes {
		c.editPool(index).stirredIn = c.passes
		c.agenda.pools = append(c.agenda.pools, index)
	}
}

// openClass has the pass try all of a class's waiting jobs, wherever there is room.
func (c *Cluster) openClass(index int) {
	c.editClass(index).openIn = c.rounds
	c.agenda.shifted = c.agenda.shifted || isFair(c.cfg.Classes[index])
	c.agenda.gains++
	c.agenda.opened = true
}

// openAccount does the same for one user's jobs in one class.
func (c *Cluster) openAccount(id int64) {
	c.editAccount(id).openIn = c.rounds
	c.agenda.openAccounts = append(c.agenda.openAccounts, id)
	c.agenda.shifted = c.agenda.shifted || isFair(c.rulesOf(id))
	c.agenda.gains++
}
