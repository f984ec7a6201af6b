package nodepool

import (
	"math"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/cow"
)

// cohort is waiting jobs of one shape. Only the first is ever tried, and its reason is theirs. A job
// that has processes or progress is alone in its cohort.
type cohort struct {
	owner *cow.Owner
	id    CohortID
	*demand
	class   int
	account int64
	key     string // its entry in cohortIDs; empty if no other job may join

	first, last JobID // a list by Place, through jobLinks
	firstPlace  int64
	size        int

	standing *standing // nil until worked out
	verdict  *verdict  // nil until its first pass
	prior    *verdict  // the verdict before this pass, while judgedIn is this pass

	lineKey cow.Key // in its account's waiting
	urgent  bool    // to be tried whatever room there is
	busyKey cow.Key // in its pool's busy, while its verdict is hosts_busy
	witness int64   // see judge; 0 if none

	dirtyIn, judgedIn int64
	noHoldEra         int64 // its pool's holdEra, plus 1, when no hold could be made for it
}

// dormant is the trait of a cohort that no amount of room would help.
var dormant = cow.Trait{X: math.MinInt64, Y: math.MinInt64, Z: math.MinInt64, Tags: plainTag}

// urgently turns a need into a trait that every search finds, and such a trait back into the need.
func urgently(t cow.Trait) cow.Trait {
	return cow.Trait{X: boundless.X - t.X, Y: boundless.Y - t.Y, Z: boundless.Z - t.Z, Tags: allTags}
}

// linePlace orders jobs in line.
func linePlace(rules *config.Rules, job *Job) cow.Key {
	return cow.Key{A: int64(rules.Priority), B: job.Place}
}

func (c *Cluster) cohort(id CohortID) *cohort { return c.cohorts.Get(int64(id)) }

func (c *Cluster) editCohort(id CohortID) *cohort {
	co := c.cohort(id)
	if co.owner != c.owner {
		clone := *co
		co, clone.owner = &clone, c.owner
		c.cohorts.Set(c.owner, int64(id), co)
	}
	return co
}

// stirCohort has the pass try a cohort and judge it afresh.
func (c *Cluster) stirCohort(id CohortID) *cohort {
	co := c.editCohort(id)
	if co.dirtyIn != c.passes {
		co.dirtyIn = c.passes
		c.agenda.cohorts = append(c.agenda.cohorts, id)
	}
	c.listCohort(co, true)
	return co
}

// listCohort gives an edited cohort its place in its account's line.
func (c *Cluster) listCohort(co *cohort, urgent bool) {
	e, grantable := cow.Entry{Key: cow.Key{C: co.firstPlace}, Trait: flip(co.probe), ID: int64(co.id)}, true
	if co.key == "" { // the jobs of any other cohort hold nothing, and need not be loaded
		job := c.jobs.Get(int64(co.first))
		if grantable = job.grantable(); job.stake != nil {
			e.Key.A, e.Key.B = c.share(c.cfg.Classes[co.class], &job.stake.later), job.LastGrant
		}
	}
	switch {
	case !grantable || !urgent && co.standing != nil && co.standing.code != "":
		e.Trait, urgent = dormant, false
	case urgent:
		if e.Trait = urgently(co.probe); co.urgent && e.Key == co.lineKey {
			return
		}
	}
	line := &c.editAccount(co.account).waiting
	line.Move(c.owner, co.lineKey, e)
	co.lineKey, co.urgent = e.Key, urgent
}

// enqueue puts an edited job in the cohort where it belongs, if any.
func (c *Cluster) enqueue(job *Job) {
	alone := len(job.Processes) > 0 || job.Progress != nil
	switch {
	case job.Cohort == 0:
		if job.waits() {
			c.join(job, alone)
		}
	case !job.waits() && (job.State.Ended() || job.Policy != config.FairShare || job.verdict() != nil):
		// A fair-share job stays until the pass ends, since the pass may yet take its grant back.
		c.leave(job)
	case alone && c.cohort(job.Cohort).size > 1:
		shared := *c.cohort(job.Cohort)
		c.leave(job)
		co := c.newCohort(job, shared.demand)
		co.standing, co.verdict = shared.standing, shared.verdict
		if shared.judgedIn == c.passes {
			co.verdict = shared.prior
		}
		if co.verdict != nil {
			co.verdict = &verdict{Deferral: co.verdict.Deferral, inherited: true}
		}
		c.insertMember(co.id, job)
	case alone:
		c.closeCohort(c.editCohort(job.Cohort))
		if co := c.stirCohort(job.Cohort); job.Progress != nil {
			co.standing = nil // what is done is no longer asked for
			if len(job.Progress.Misses) > 0 {
				c.redirect(co.id)
			}
		}
	default:
		c.stirCohort(job.Cohort)
	}
}

func (c *Cluster) join(job *Job, alone bool) {
	job.JoinedAt = c.now
	var key []byte
	if !alone {
		key = shapeKey(make([]byte, 0, 128), job.Shape, job.Program())
		if id, ok := c.cohortIDs.Get(string(key)); ok {
			c.insertMember(id, job)
			return
		}
	}
	co := c.newCohort(job, newDemand(job.Shape, job.Exec != nil, c.rulesOf(job.account)))
	if !alone {
		co.key = string(key)
		c.cohortIDs.Set(c.owner, co.key, co.id)
	}
	c.insertMember(co.id, job)
}

func (c *Cluster) newCohort(job *Job, d *demand) *cohort {
	c.counters.Cohort++
	return c.addCohort(c.counters.Cohort, job, d)
}

func (c *Cluster) addCohort(id CohortID, job *Job, d *demand) *cohort {
	co := &cohort{owner: c.owner, id: id, demand: d, class: c.accounts.Get(job.account).class, account: job.account}
	c.cohorts.Set(c.owner, int64(id), co)
	if !d.worker.borrows || d.driver != nil {
		c.editAccount(job.account).wantsFirm = true
	}
	return co
}

func (c *Cluster) closeCohort(co *cohort) {
	if co.key != "" {
		c.cohortIDs.Delete(c.owner, co.key)
		co.key = ""
	}
}

func (c *Cluster) insertMember(id CohortID, job *Job) {
	co := c.editCohort(id)
	before, after, afterPlace := co.last, JobID(0), int64(0)
	for before != 0 {
		other := c.jobs.Get(int64(before))
		if other.Place < job.Place {
			break
		}
		before, after, afterPlace = co.before(other), other.ID, other.Place
	}
	job.Cohort, job.Shape = id, co.shape
	co.size++
	c.linkMembers(co, before, job.ID, job.Place)
	c.linkMembers(co, job.ID, after, afterPlace)
	if co.first == job.ID {
		c.stirCohort(id)
	}
}

// before returns the member in front of a job, or 0.
func (co *cohort) before(job *Job) JobID {
	if co.first == job.ID {
		return 0
	}
	return job.previous
}

// linkMembers makes two jobs neighbours; 0 stands for an end of the list. A job that becomes first is
// not written to, so that starting one job does not copy the next.
func (c *Cluster) linkMembers(co *cohort, before, after JobID, afterPlace int64) {
	if before == 0 {
		co.first, co.firstPlace = after, afterPlace
	} else {
		job := c.relink(before)
		job.next, job.nextPlace = after, afterPlace
	}
	if after == 0 {
		co.last = before
	} else if before != 0 {
		c.relink(after).previous = before
	}
}

func (c *Cluster) leave(job *Job) {
	c.releaseHold(job)
	co := c.editCohort(job.Cohort)
	wasFirst := co.first == job.ID
	c.linkMembers(co, co.before(job), job.next, job.nextPlace)
	job.Cohort, job.previous, job.next = 0, 0, 0
	if co.size--; co.size > 0 {
		if wasFirst {
			c.stirCohort(co.id)
		}
		return
	}
	c.closeCohort(co)
	c.editAccount(co.account).waiting.Delete(c.owner, co.lineKey)
	c.file(co, "", 0)
	c.cohorts.Set(c.owner, int64(co.id), nil)
	stored := co.verdict
	if co.judgedIn == c.passes {
		stored = co.prior
	}
	if stored != nil && !stored.inherited {
		c.changes.RemovedCohorts = append(c.changes.RemovedCohorts, co.id)
	}
}
