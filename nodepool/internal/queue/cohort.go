// Package queue owns the line: the jobs that wait, the order in which they are tried, and what each waits for.
//
// Like jobs form a cohort, which is tried once and has one reason. A cohort that has failed sleeps until something
// happens that could let it start. It promises that a walk passes over no cohort that could start, so sleep changes
// how soon an answer comes and never the answer.
package queue

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/place"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// Cohort is waiting jobs of one shape. Only the first is ever tried, and its reason is theirs. A job that is not
// model.Job.Fresh is alone in its cohort.
type Cohort struct {
	ID model.CohortID
	*place.Demand
	Capped  Capped // beside ID, since a walk may read it of every cohort
	Account share.ID
	First   model.JobID
	Reason  model.Deferral // has no code until the cohort is first judged
	Watch   rules.Watch    // of that reason

	NoHoldIn int64 // see Line.NoHold; forgotten when it is stirred or bids anew
	Restless bool  // see Line.Restless; forgotten when it is judged
	doubted  bool  // it is in Line.doubts
	inBout   bool  // it is in Line.inBout
	promised bool  // its job has promises
	ordering int32 // the line's, when it was last stirred

	key        string // its entry in Line.open; empty if no other job may join
	firstPlace int64
	rest       cow.Sorted[model.JobID] // the other jobs, by place
	lineKey    cow.Key                 // its entry in its account's node, under that ordering; zero while it is dormant
	filed      filing
}

// Capped is the cap that last stopped a cohort, which stays awake. While the guide's terms stand and that cap is still
// short, walks pass over it unread. It is forgotten when the cohort is stirred.
type Capped struct {
	Key, Needs int64 // see rules.Shortfall
	Terms      int32
	Limit      bool
}

// Size returns how many jobs there are.
func (c *Cohort) Size() int { return 1 + c.rest.Len() }

// Members yields each job and its place in line, in order.
func (c *Cohort) Members(yield func(int64, model.JobID) bool) {
	if yield(c.firstPlace, c.First) {
		c.rest.All()(yield)
	}
}

// Turn orders the cohorts of one account.
func (c *Cohort) Turn() cow.Key { return c.lineKey }

// Line is all the cohorts. A copy that is to be written to must come from Fork.
type Line struct {
	owner    *cow.Owner
	cohorts  cow.Table[Cohort]
	open     cow.Hash[model.CohortID] // those that a new job may join, by place.Key
	nodes    cow.Table[node]          // by share.ID
	watches  cow.Index                // see filing
	bids     cow.Index                // see Bid
	order    config.QueueOrder
	ordering int32 // rises each time that the nodes are emptied

	stale   []share.ID       // nodes whose entries in their parents are out of date
	doubts  []model.CohortID // cohorts to be judged again; some may have gone
	hopeful []model.CohortID // those of them that have promises, and others that once did; may repeat
	bidders []model.CohortID // those that have a new Bid; likewise
	inBout  []model.CohortID // those whose claims have failed for a bout; likewise
	clock   int64            // rises with each piece of news for a node
}

// Fork is as fleet.Fleet.Fork.
func (l Line) Fork() Line {
	l.stale, l.doubts, l.bidders, l.inBout = slices.Clip(l.stale), slices.Clip(l.doubts), slices.Clip(l.bidders), slices.Clip(l.inBout)
	l.hopeful = slices.Clip(l.hopeful)
	return l.CarriedOn()
}

// CarriedOn is Fork for the one writer that goes on from this line, which may so append to its lists in place.
func (l Line) CarriedOn() Line {
	l.owner = new(cow.Owner)
	return l
}

// Get returns a cohort, or nil.
func (l *Line) Get(id model.CohortID) *Cohort { return l.cohorts.Get(int64(id)) }

// Len returns the number of cohorts.
func (l *Line) Len() int { return l.cohorts.Len() }

// After yields the cohorts whose ids are above the given one. The loop may stir or judge them.
func (l *Line) After(id model.CohortID) iter.Seq[*Cohort] { return l.cohorts.Above(int64(id)) }

// Since yields each cohort that has been written to, as it was in an earlier line and as it is. nil stands for none.
func (l *Line) Since(earlier *Line) iter.Seq2[*Cohort, *Cohort] {
	return cow.Differences(&earlier.cohorts, &l.cohorts)
}

func (l *Line) edit(id model.CohortID) *Cohort {
	co, _ := l.cohorts.Edit(l.owner, int64(id))
	return co
}

// Join puts a job that waits in the cohort of its like, or else in a new one, for which it calls found.
// It returns the cohort, which must be stirred if the job is its first.
func (l *Line) Join(job *model.Job, found func() *Cohort) *Cohort {
	var key []byte
	if job.Fresh() {
		key = place.Key(make([]byte, 0, 128), job.Shape, job.Program())
		if awaited := job.Awaits(); awaited.Job != 0 {
			key = fmt.Append(key, awaited)
		}
		if id, ok := l.open.Get(string(key)); ok {
			co := l.edit(id)
			id, at := job.ID, job.Place
			if at < co.firstPlace {
				co.First, co.firstPlace, id, at = id, at, co.First, co.firstPlace
			}
			co.rest.Set(l.owner, at, id)
			return co
		}
	}
	co := found()
	if co.First, co.firstPlace, co.key = job.ID, job.Place, string(key); co.key != "" {
		l.open.Set(l.owner, co.key, co.ID)
	}
	l.cohorts.Set(l.owner, int64(co.ID), co)
	return co
}

// Leave takes a job out of its cohort. It returns the cohort if that has a new first job, and so must be stirred.
func (l *Line) Leave(job *model.Job) *Cohort {
	co := l.Get(job.Cohort)
	if co.Size() == 1 {
		if co.key != "" {
			l.open.Delete(l.owner, co.key)
		}
		l.unlist(co)
		l.refile(co, co.filed, filing{})
		l.cohorts.Set(l.owner, int64(co.ID), nil)
		return nil
	}
	if co = l.edit(co.ID); co.First != job.ID {
		co.rest.Delete(l.owner, job.Place)
		return nil
	}
	for co.firstPlace, co.First = range co.rest.All() {
		break
	}
	co.rest.Delete(l.owner, co.firstPlace)
	return co
}

// Close lets no other job join a cohort of one.
func (l *Line) Close(id model.CohortID) {
	if l.Get(id).key != "" {
		co := l.edit(id)
		l.open.Delete(l.owner, co.key)
		co.key = ""
	}
}

// Redemand gives a cohort a new demand, when its one job or its class has changed. It must then be stirred.
func (l *Line) Redemand(id model.CohortID, d *place.Demand) {
	co := l.edit(id)
	co.Demand, co.filed.outdated = d, true
}

// Reorder empties the line, whose holders or order have changed. Every cohort must then be stirred.
func (l *Line) Reorder(order config.QueueOrder) {
	l.order, l.nodes, l.stale, l.ordering = order, cow.Table[node]{}, nil, l.ordering+1
}

// listed reports whether a cohort has an entry in its account's node.
func (l *Line) listed(co *Cohort) bool { return co.ordering == l.ordering && co.lineKey != cow.Key{} }

// Stir has a cohort tried and judged afresh. job is its first; it may be nil if that is Fresh.
func (l *Line) Stir(t *share.Tree, id model.CohortID, job *model.Job) {
	co := l.edit(id)
	if co.ordering != l.ordering {
		co.ordering, co.lineKey = l.ordering, cow.Key{}
	}
	if co.NoHoldIn != 0 {
		l.bidders = append(l.bidders, id) // it may do better now
	}
	co.Watch.Suited, co.NoHoldIn, co.Capped = false, 0, Capped{}
	if co.filed.outdated {
		l.refile(co, co.filed, filing{})
		co.filed = filing{}
	}
	had := co.promised
	if co.promised = job != nil && job.In(model.Promised).Len() > 0; co.promised && !had && co.doubted {
		l.hopeful = append(l.hopeful, id)
	}
	l.Doubt(id)
	if job != nil && !job.WantsMore() {
		l.unlist(co)
		co.lineKey = cow.Key{}
		return
	}
	e := cow.Entry{Key: cow.Key{C: co.firstPlace}, Trait: co.Probe.Flip(), ID: int64(id)}
	if job != nil && job.Next().Count() > 0 {
		e.Tags |= share.Growing
	}
	switch e.Tags |= awakeTags; {
	case !co.Worker.Preemptable && l.order == config.Fair:
		if e.Key.A = int64(co.Shape.Nice); job == nil || job.Next().StartedAt == 0 {
			e.W = Brevity(cmp.Or(co.Shape.TimeLimit, quantity.MaxDuration))
		}
	case !co.Worker.Preemptable:
		e.Key, e.W = cow.Key{B: co.firstPlace, C: int64(pastHolders)}, int64(model.MaxNice-co.Shape.Nice)
	default:
		var use amount.Vec
		basis := t.ClassOf(co.Account).Basis
		if job != nil {
			if h := t.Get(share.OfJob(job.ID)); h != nil {
				use = h.Use
			}
			e.Key.A, e.Key.B = int64(basis.Of(&use, 1)), job.LastGrant
		}
		if e.Key.B == 0 {
			e.Key.B = int64(co.Shape.Nice - model.MaxNice) // it decides which of a user's jobs starts first
		}
		least := sizeOf(&e.Trait)
		if co.Driver == nil {
			least.Rest = co.Worker.Untraced().Rest
		}
		e.W = -int64(basis.Bar(&use, &least, 1))
	}
	l.touch(t, co.Account).children.Move(l.owner, co.lineKey, e)
	co.lineKey = e.Key
}

// Brevity is higher for a job that would be gone sooner.
func Brevity(limit quantity.Duration) int64 { return -int64(limit) }

// KnowsBrevity reports whether the cohorts of a class have that in their traits.
func (l *Line) KnowsBrevity(class *share.Class) bool { return !class.Fair() && l.order == config.Fair }

// sizeOf returns the memory, CPUs and GPUs of a flipped need.
func sizeOf(need *cow.Trait) amount.Vec {
	return amount.Vec{Memory: -need.X, CPU: -need.Y, GPU: -need.Z}
}

func (l *Line) unlist(co *Cohort) {
	if l.listed(co) {
		l.touch(nil, co.Account).children.Delete(l.owner, co.lineKey)
	}
}

// retag changes for which kinds of walk a cohort is awake, and reports whether that is a change.
func (l *Line) retag(co *Cohort, walks uint64, awake bool) bool {
	if !l.listed(co) {
		return false
	}
	drop, add := walks, asleep(walks)
	if awake {
		drop, add = add, drop
	}
	children := l.nodes.Get(int64(co.Account)).children
	changed := children.Retag(l.owner, co.lineKey, drop, add)
	if changed {
		l.touch(nil, co.Account).children = children
	}
	return changed
}

// Sleep notes that a cohort has failed for good in a kind of walk. It reports whether it was awake.
func (l *Line) Sleep(id model.CohortID, walk Kind) bool {
	return l.retag(l.Get(id), uint64(walk), false)
}

// Wake undoes Sleep: those walks try the cohort whenever its class's and user's allowance lets it through.
func (l *Line) Wake(id model.CohortID, walks Kind) { l.retag(l.Get(id), uint64(walks), true) }

// Cap notes that a cohort has failed on a cap.
func (l *Line) Cap(id model.CohortID, k Capped) {
	if l.Wake(id, AnyWalk); l.Get(id).Capped != k {
		l.edit(id).Capped = k
	}
}

// Restless notes that a cohort has failed in a way that any change might mend.
func (l *Line) Restless(id model.CohortID) {
	l.Doubt(id)
	l.edit(id).Restless = true
	l.Wake(id, AnyWalk)
}

// AwaitMachines notes that a change to the machines may mend a failure. One may come before the cohort is judged.
func (l *Line) AwaitMachines(id model.CohortID) {
	if l.Get(id).Watch.On&rules.Machines == 0 {
		l.edit(id).Watch.On |= rules.Machines
	}
}

// AwaitBout notes that a cohort has failed on room that was won in the present bout.
func (l *Line) AwaitBout(id model.CohortID) {
	if !l.Get(id).inBout {
		l.edit(id).inBout, l.inBout = true, append(l.inBout, id)
	}
}

// EndBout wakes those cohorts.
func (l *Line) EndBout() {
	for _, id := range l.inBout {
		if l.Get(id) != nil {
			l.edit(id).inBout = false
			l.Wake(id, AnyWalk)
		}
	}
	l.inBout = nil
}

// NoHold notes that no machines could be held for a cohort in an era.
func (l *Line) NoHold(id model.CohortID, era int64) { l.edit(id).NoHoldIn = era }
