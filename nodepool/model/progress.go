package model

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/quantity"
)

// Progress is what a task has achieved so far. Its indices are those of processes; in an array's own, positions of tasks.
type Progress struct {
	Done      Indices    // those that ran to their own end and exited 0
	Failed    []Failure  // the parts that have ended otherwise, for good; in the order in which each End first came about
	Blocked   []Blockage // an array's tasks that wait for another array's
	Inherited int32      // how many of Done were so before a retry began
	Effort

	Failures    Counts // how often each worker, or at EveryIndex the whole, has been retried
	Reruns      Counts // how often each worker has run and must run again
	Resting     []Rest // the soonest first
	Initialized bool   // some worker has reported that it initialised
	Warned      bool   // of the time limit, since the last start

	Roster *Roster // a service's

	Misses []Miss        // where its processes should not go next
	Lost   []LostProcess // in the job's own task only; their agents may yet report them
	// Verdict is how the task will end once its processes have stopped, unless their exits show otherwise.
	// While it is set, the task wants nothing.
	Verdict *Outcome
}

// Effort is what has been spent on some work.
type Effort struct {
	Attempts int32    // the highest Process.Attempt that has run
	Machines []string // of that attempt; for work in parts, the first few that were used
	Used
}

// Used is what agents have measured.
type Used struct {
	PeakMemory int64             // of any one process, with all that it started
	CPUTime    quantity.Duration // of all
	Longest    quantity.Duration // the longest that any one ran
}

// Plus returns what two pieces of work have used together.
func (u Used) Plus(other Used) Used {
	return Used{max(u.PeakMemory, other.PeakMemory), min(u.CPUTime+other.CPUTime, 1<<62-1), max(u.Longest, other.Longest)}
}

// Failure is the parts that have ended in one way.
type Failure struct {
	Outcome // of the first
	Parts   Indices
	Used    Used
}

// Blockage is the tasks for which one dependency of the kind OnEach does not hold yet.
type Blockage struct {
	Condition int32 // its position in Batch.After
	Tasks     Indices
}

// Rest is the back-off before a retry.
type Rest struct {
	Index int32 // or EveryIndex
	Until Time
}

// Miss is a machine on which a process failed.
type Miss struct {
	Index   int32 // or EveryIndex
	Machine string
}

// LostProcess is a command that was on a machine when that went down.
type LostProcess struct {
	Serial, Task, Index, Attempt int32
	Machine                      string
	StartedAt                    Time
	Superseded                   bool // its work has been started again, so its exit no longer counts
}

// Ended returns how many have ended for good, in any way.
func (p *Progress) Ended() int {
	count := p.Done.Len()
	for i := range p.Failed {
		count += p.Failed[i].Parts.Len()
	}
	return count
}

// Count returns how many parts have ended in a state.
func (p *Progress) Count(state State) (count int) {
	if state == Succeeded && p.Done.Has(DriverIndex) {
		return p.Done.Len() - 1
	} else if state == Succeeded {
		return p.Done.Len()
	}
	for i := range p.Failed {
		if p.Failed[i].End.State() == state {
			count += p.Failed[i].Parts.Len()
		}
	}
	return count
}

// EndOf returns how a part has ended, or "". Any success is EndCompleted.
func (p *Progress) EndOf(index int32) End {
	if p.Done.Has(index) {
		return EndCompleted
	}
	for i := range p.Failed {
		if p.Failed[i].Parts.Has(index) {
			return p.Failed[i].End
		}
	}
	return ""
}

// Unended returns a new set with those of some parts that have not ended.
func (p *Progress) Unended(parts Indices) (rest Indices) {
	ended := []Indices{p.Done}
	for i := range p.Failed {
		ended = append(ended, p.Failed[i].Parts)
	}
	for first, last := range parts.Ranges() {
		rest.Add(nil, first, last)
		for _, set := range ended {
			for from := set.Next(first); from <= last; from = set.Next(set.Gap(from)) {
				rest.Remove(nil, from, set.Gap(from)-1)
			}
		}
	}
	return rest
}

// Sets yields the sets that say where each part stands, which for a large array may be large. They are the
// parts that may not begin.
func (p *Progress) Sets(yield func(*Indices) bool) {
	more := yield(&p.Done)
	for i := 0; more && i < len(p.Failed); i++ {
		more = yield(&p.Failed[i].Parts)
	}
	for i := 0; more && i < len(p.Blocked); i++ {
		more = yield(&p.Blocked[i].Tasks)
	}
}

// Closed returns a new set with all of Sets.
func (p *Progress) Closed(owner *cow.Owner) (all Indices) {
	for set := range p.Sets {
		for first, last := range set.Ranges() {
			all.Add(owner, first, last)
		}
	}
	return all
}

// gap returns the lowest index, from the given one on, that is in none of Sets. Since sets may alternate, and each turn
// is a step, it gives up once it is past last.
func (p *Progress) gap(from, last int32) int32 {
	for was := from - 1; was != from && from <= last; {
		was = from
		for set := range p.Sets {
			from = set.Gap(from)
		}
	}
	return from
}

func (p *Progress) mark(owner *cow.Owner, first, last int32, outcome *Outcome, used Used) {
	p.Failed, p.Blocked = slices.Clone(p.Failed), slices.Clone(p.Blocked)
	for set := range p.Sets { // a late exit may correct an outcome, and a blocked task may be cancelled
		set.Remove(owner, first, last)
	}
	p.Misses = slices.DeleteFunc(slices.Clone(p.Misses), func(m Miss) bool { return first <= m.Index && m.Index <= last })
	p.Resting = slices.DeleteFunc(slices.Clone(p.Resting), func(r Rest) bool { return first <= r.Index && r.Index <= last })
	if outcome.End.State() == Succeeded {
		p.Done.Add(owner, first, last)
		p.Initialized = p.Initialized || first != DriverIndex
		return
	}
	i := slices.IndexFunc(p.Failed, func(f Failure) bool { return f.End == outcome.End })
	if i < 0 {
		i, p.Failed = len(p.Failed), append(p.Failed, Failure{})
	}
	f := &p.Failed[i]
	if f.Parts.Len() == 0 {
		*f = Failure{Outcome: *outcome}
	}
	f.Parts.Add(owner, first, last)
	f.Used = f.Used.Plus(used)
}
