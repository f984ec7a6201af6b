package record

import (
	"cmp"
	"math"
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
)

// Status is all of a job but its id, its request and its Pages. The first two are read before it.
var Status Format[nodepool.Job] = func(c *Codec, j *nodepool.Job) {
	paged := !c.reading && inPages(j)
	word(c, 1, &j.State)
	number(c, 2, &j.SubmittedAt)
	number(c, 3, &j.QueuedAt)
	number(c, 4, &j.StartedAt)
	number(c, 5, &j.Place)
	number(c, 6, &j.LastGrant)
	number(c, 7, &j.Serials)
	number(c, 8, &j.Cohort)
	number(c, 9, &j.JoinedAt)
	flag(c, 10, &j.Ran)
	if paged && j.Progress != nil {
		put(c, 11, withoutSets(j.Progress), progress)
	} else {
		optional(c, 11, &j.Progress, progress)
	}
	optional(c, 12, &j.Outcome, outcome)
	if !paged {
		processes(c, 13, j, 0)
		tasks(c, 14, j, 0, model.MaxTasks)
	}
	optional(c, 15, &j.Conditions, func(c *Codec, s *nodepool.Conditions) {
		indices(c, 1, &s.Met)
		indices(c, 2, &s.Broken)
	})
	number(c, 16, &j.LapsedAt)
	number(c, 17, &j.Entries)
}

func withoutSets(p *nodepool.Progress) *nodepool.Progress {
	p = new(*p)
	p.Failed, p.Blocked = slices.Clone(p.Failed), slices.Clone(p.Blocked)
	for set := range p.Sets {
		*set = nodepool.Indices{}
	}
	return p
}

func progress(c *Codec, p *nodepool.Progress) {
	indices(c, 1, &p.Done)
	list(c, 2, &p.Failed, func(c *Codec, f *nodepool.Failure) {
		nested(c, 1, &f.Outcome, outcome)
		indices(c, 2, &f.Parts)
		nested(c, 3, &f.Used, used)
	})
	list(c, 3, &p.Blocked, func(c *Codec, b *nodepool.Blockage) {
		number(c, 1, &b.Condition)
		indices(c, 2, &b.Tasks)
	})
	flag(c, 4, &p.Initialized)
	list(c, 5, &p.Misses, func(c *Codec, m *nodepool.Miss) {
		number(c, 1, &m.Index)
		word(c, 2, &m.Machine)
	})
	list(c, 6, &p.Lost, func(c *Codec, l *nodepool.LostProcess) {
		number(c, 1, &l.Serial)
		number(c, 2, &l.Index)
		word(c, 3, &l.Machine)
		number(c, 4, &l.StartedAt)
		flag(c, 5, &l.Superseded)
		number(c, 6, &l.Task)
		number(c, 7, &l.Attempt)
	})
	optional(c, 7, &p.Verdict, outcome)
	number(c, 8, &p.Inherited)
	nested(c, 9, &p.Effort, effort)
	list(c, 10, &p.Failures, set)
	list(c, 11, &p.Reruns, set)
	list(c, 12, &p.Resting, func(c *Codec, r *nodepool.Rest) {
		number(c, 1, &r.Index)
		number(c, 2, &r.Until)
	})
	flag(c, 13, &p.Warned)
	optional(c, 14, &p.Roster, roster)
}

func effort(c *Codec, e *nodepool.Effort) {
	number(c, 1, &e.Attempts)
	words(c, 2, &e.Machines)
	nested(c, 3, &e.Used, used)
}

func used(c *Codec, u *nodepool.Used) {
	number(c, 1, &u.PeakMemory)
	number(c, 2, &u.CPUTime)
	number(c, 3, &u.Longest)
}

func set(c *Codec, s *nodepool.Indices) { indices(c, 1, s) }

func indices(c *Codec, n field, s *nodepool.Indices) { ranges(c, n, s, math.MinInt32, math.MaxInt32) }

// ranges is the first and the last, in turn, of each range that begins within some bounds.
func ranges(c *Codec, n field, s *nodepool.Indices, from, to int32) {
	if c.reading {
		var ends []int32
		for numbers(c, n, &ends); len(ends) > 1; ends = ends[2:] {
			s.Add(nil, ends[0], ends[1])
		}
		return
	}
	for first, last := range s.RangesFrom(from) {
		if first > to {
			break
		}
		c.putNumber(n, int64(first))
		c.putNumber(n, int64(last))
	}
}

func outcome(c *Codec, o *nodepool.Outcome) {
	number(c, 1, &o.At)
	word(c, 2, &o.End)
	word(c, 3, &o.Cause)
	optional(c, 4, &o.ExitCode, whole)
	resources(c, 5, &o.Each)
	number(c, 6, &o.ShareOrder)
}

// Result is how a task ended. The row gives its job and position.
var Result Format[nodepool.Result] = func(c *Codec, r *nodepool.Result) {
	number(c, 1, &r.StartedAt)
	nested(c, 2, &r.Outcome, outcome)
	nested(c, 3, &r.Effort, effort)
}

// processList has only a flag for the rest of a process that is Like the one before it.
func processList(c *Codec, n field, all *[]*nodepool.Process) {
	var previous *nodepool.Process
	list(c, n, all, func(c *Codec, at **nodepool.Process) {
		if c.reading {
			*at = new(nodepool.Process)
		}
		p := *at
		alike := !c.reading && previous != nil && p.Like(previous)
		number(c, 1, &p.Serial)
		if number(c, 2, &p.Index); alike {
			numbers(c, 5, &p.Ports)
		} else {
			processRest(c, p)
		}
		if flag(c, 24, &alike); c.reading && alike {
			own := *p
			*p, c.broken = *cmp.Or(previous, p), c.broken || previous == nil
			p.Serial, p.Index, p.Ports = own.Serial, own.Index, own.Ports
		}
		previous = p
	})
}

func processRest(c *Codec, p *nodepool.Process) {
	word(c, 3, &p.Machine)
	resources(c, 4, &p.Resources)
	numbers(c, 5, &p.Ports)
	list(c, 6, &p.Volumes, volume)
	flag(c, 7, &p.Whole)
	if number(c, 8, &p.Phase); p.Phase > nodepool.Promised {
		c.broken, p.Phase = true, nodepool.Active
	}
	flag(c, 9, &p.Initialized)
	flag(c, 10, &p.Unconfirmed)
	number(c, 11, &p.StartedAt)
	number(c, 12, &p.StopBy)
	number(c, 13, &p.PreemptedBy)
	number(c, 14, &p.Won.Bout)
	flag(c, 15, &p.Won.Guaranteed)
	number(c, 16, &p.Task)
	number(c, 17, &p.Attempt)
	optional(c, 18, &p.Signals, func(c *Codec, s *nodepool.Signals) {
		number(c, 1, &s.Count)
		words(c, 2, &s.Latest)
	})
	numbers(c, 19, &p.GPUs)
	word(c, 20, &p.Insists)
	flag(c, 21, &p.Moving)
	number(c, 22, &p.Version)
	number(c, 23, &p.MasterPort) // 24 is processList's
}
