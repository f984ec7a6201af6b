package record

import (
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// PageSize is how many serials a page of processes covers. Page 0 is in its job's Status.
const PageSize = 16

// PageOf returns the processes on one of a job's pages.
func PageOf(job *nodepool.Job, page int32) (processes []*nodepool.Process) {
	for serial := page * PageSize; serial < (page+1)*PageSize && serial <= job.Serials && len(processes) < job.Count(); serial++ {
		if p := job.Process(serial); p != nil {
			processes = append(processes, p)
		}
	}
	return processes
}

// PutPage gives a job that is being read some of its processes.
func PutPage(job *nodepool.Job, page []*nodepool.Process) {
	for _, p := range page {
		p.Job, p.Preemptable = job.ID, job.Shape != nil && job.Elastic() && p.Index != nodepool.DriverIndex
		job.Put(nil, p)
	}
}

// Request is what a user asked for.
var Request Format[nodepool.Request] = func(c *Codec, r *nodepool.Request) {
	text(c, 1, &r.Name)
	shared(c, 2, &r.Shape, c.shapes, shape)
	if stated := r.StatedExec(); c.reading || stated != nil {
		if shared(c, 3, &stated, c.execs, exec); c.reading {
			r.SetExec(stated)
		}
	}
}

var shape = pointer(func(c *Codec, s *nodepool.Shape) {
	word(c, 1, &s.User)
	word(c, 2, &s.Class)
	word(c, 3, &s.Policy)
	number(c, 4, &s.Processes)
	resources(c, 5, &s.Resources)
	list(c, 6, &s.Constraints, func(c *Codec, k *nodepool.Constraint) {
		word(c, 1, &k.Label)
		word(c, 2, &k.Op)
		words(c, 3, &k.Values)
	})
	words(c, 7, &s.Machines)
	flag(c, 8, &s.DistinctHosts)
	number(c, 9, &s.TimeLimit)
	numbers(c, 10, &s.Ports)
	numbers(c, 11, &s.Volumes)
	optional(c, 12, &s.Driver, func(c *Codec, d *nodepool.Driver) { resources(c, 1, &d.Resources) })
	number(c, 13, &s.MaxRunning)
	number(c, 14, &s.Paused)
})

var exec = pointer(func(c *Codec, e *nodepool.Exec) {
	words(c, 1, &e.Command)
	words(c, 2, &e.DriverCommand)
	dictionary(c, 3, &e.Env)
	word(c, 4, &e.Workdir)
	flag(c, 5, &e.Requeue)
	word(c, 6, &e.Umask)
	flag(c, 7, &e.Attached)
})

func resources(c *Codec, n field, l *quantity.List) {
	shared(c, n, l, c.lists, func(c *Codec, l *quantity.List) {
		list(c, 1, l, func(c *Codec, a *quantity.Amount) {
			word(c, 1, &a.Name)
			number(c, 2, &a.Value)
		})
	})
}

// Status is all of a job but its id, its request and its later pages. The first two are read before it.
var Status Format[nodepool.Job] = func(c *Codec, j *nodepool.Job) {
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
	optional(c, 11, &j.Progress, progress)
	optional(c, 12, &j.Outcome, outcome)
	first := PageOf(j, 0)
	if list(c, 13, &first, process); c.reading {
		PutPage(j, first)
	}
}

func progress(c *Codec, p *nodepool.Progress) {
	indices(c, 1, &p.Done)
	numbers(c, 2, &p.Failures)
	number(c, 3, &p.RetryAt)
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
	})
	optional(c, 7, &p.Verdict, outcome)
}

// indices is the first and the last of each range in turn.
func indices(c *Codec, n field, set *nodepool.Indices) {
	var ends []int32
	for first, last := range set.Ranges() {
		ends = append(ends, first, last)
	}
	for numbers(c, n, &ends); c.reading && len(ends) > 1; ends = ends[2:] {
		set.Add(nil, ends[0], ends[1])
	}
}

func outcome(c *Codec, o *nodepool.Outcome) {
	number(c, 1, &o.At)
	word(c, 2, &o.End)
	word(c, 3, &o.Cause)
	optional(c, 4, &o.ExitCode, func(c *Codec, code *int) { number(c, 1, code) })
	resources(c, 5, &o.Each)
	number(c, 6, &o.ShareOrder)
}

// Page is some of a job's processes.
var Page Format[[]*nodepool.Process] = func(c *Codec, page *[]*nodepool.Process) { list(c, 1, page, process) }

var process = pointer(func(c *Codec, p *nodepool.Process) {
	number(c, 1, &p.Serial)
	number(c, 2, &p.Index)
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
})
