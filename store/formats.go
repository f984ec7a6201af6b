package store

import (
	"slices"
	"strings"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// These functions define what is on disk. Every later release must read what they write, so never
// remove or reorder a field: see formatVersion.

func requestFormat(c *codec, r *nodepool.Request) {
	text(c, &r.Name)
	shared(c, &r.Shape, c.shapes, func(c *codec, s **nodepool.Shape) { pointer(c, s, shapeFormat) })
	exec := r.StatedExec()
	optional(c, &exec, func(c *codec, e *nodepool.Exec) {
		list(c, &e.Command, word)
		list(c, &e.DriverCommand, word)
		dictionary(c, &e.Env)
		word(c, &e.Workdir)
		if flag(c, &e.Requeue); c.version >= 2 {
			word(c, &e.Umask)
			flag(c, &e.Attached)
		}
	})
	if c.reading {
		r.SetExec(exec)
	}
}

func shapeFormat(c *codec, s *nodepool.Shape) {
	word(c, &s.User)
	word(c, &s.Class)
	word(c, &s.Policy)
	number(c, &s.Processes)
	resourcesFormat(c, &s.Resources)
	list(c, &s.Constraints, func(c *codec, k *nodepool.Constraint) {
		word(c, &k.Label)
		word(c, &k.Op)
		list(c, &k.Values, word)
	})
	list(c, &s.Machines, word)
	flag(c, &s.DistinctHosts)
	number(c, &s.TimeLimit)
	list(c, &s.Ports, number)
	list(c, &s.Volumes, number)
	optional(c, &s.Driver, func(c *codec, d *nodepool.Driver) { resourcesFormat(c, &d.Resources) })
	if c.version >= 2 {
		number(c, &s.MaxRunning)
		number(c, &s.Paused)
	}
}

func resourcesFormat(c *codec, l *quantity.List) {
	shared(c, l, c.lists, func(c *codec, l *quantity.List) {
		list(c, l, func(c *codec, a *quantity.Amount) {
			word(c, &a.Name)
			number(c, &a.Value)
		})
	})
}

// statusFormat is all of a job but its id, its request and its later pages of processes.
func statusFormat(c *codec, j *nodepool.Job) {
	word(c, &j.State)
	number(c, &j.SubmittedAt)
	number(c, &j.QueuedAt)
	number(c, &j.StartedAt)
	number(c, &j.Place)
	number(c, &j.LastGrant)
	number(c, &j.Serials)
	number(c, &j.Cohort)
	number(c, &j.JoinedAt)
	optional(c, &j.Progress, func(c *codec, p *nodepool.Progress) {
		runsFormat(c, &p.Done)
		list(c, &p.Failures, number)
		number(c, &p.RetryAt)
		if flag(c, &p.Initialized); c.version < 2 {
			return
		}
		list(c, &p.Misses, func(c *codec, m *nodepool.Miss) {
			number(c, &m.Index)
			word(c, &m.Machine)
		})
		list(c, &p.Lost, func(c *codec, l *nodepool.LostProcess) {
			number(c, &l.Serial)
			number(c, &l.Index)
			word(c, &l.Machine)
			number(c, &l.StartedAt)
			flag(c, &l.Superseded)
		})
		optional(c, &p.Verdict, outcomeFormat)
	})
	optional(c, &j.Outcome, outcomeFormat)
	if c.version >= 2 {
		flag(c, &j.Ran)
	} else if j.Ran = j.Serials > 0; j.Outcome != nil {
		j.Outcome.End = inferEnd(j)
	}
	if c.reading {
		pageFormat(c, &j.Processes)
	} else {
		first, _ := cutPage(j.Processes, 0)
		pageFormat(c, &first)
	}
}

func outcomeFormat(c *codec, o *nodepool.Outcome) {
	number(c, &o.At)
	word(c, &o.Cause)
	if optional(c, &o.ExitCode, number); c.version >= 2 {
		word(c, &o.End)
		resourcesFormat(c, &o.Each)
		number(c, &o.ShareOrder)
	}
}

// inferEnd reads the end of a format 1 job from the words that were written for it.
func inferEnd(j *nodepool.Job) nodepool.End {
	switch cause, code := j.Outcome.Cause, j.Outcome.ExitCode; {
	case j.State == nodepool.Cancelled:
		return nodepool.EndCancelled
	case j.State == nodepool.Succeeded && code == nil:
		return nodepool.EndReleased
	case j.State == nodepool.Succeeded:
		return nodepool.EndCompleted
	case strings.HasPrefix(cause, "it reached its time limit"):
		return nodepool.EndTimeLimit
	case strings.Contains(cause, ": could not start: "):
		return nodepool.EndCannotStart
	case code == nil || strings.Contains(cause, ": was lost: "):
		return nodepool.EndMachineLost
	case strings.Contains(cause, ": killed for memory: "):
		return nodepool.EndOutOfMemory
	}
	return nodepool.EndExit
}

// runsFormat stores ascending numbers as runs, since processes mostly finish in order.
func runsFormat(c *codec, numbers *[]int32) {
	type run struct{ first, last int32 }
	var runs []run
	for _, n := range *numbers {
		if end := len(runs) - 1; end >= 0 && runs[end].last+1 == n {
			runs[end].last = n
		} else {
			runs = append(runs, run{n, n})
		}
	}
	list(c, &runs, func(c *codec, r *run) {
		number(c, &r.first)
		number(c, &r.last)
	})
	if c.reading {
		for _, r := range runs {
			for n := r.first; n <= r.last; n++ {
				*numbers = append(*numbers, n)
			}
		}
	}
}

func pageFormat(c *codec, page *[]*nodepool.Process) {
	list(c, page, func(c *codec, p **nodepool.Process) { pointer(c, p, processFormat) })
}

// storedPhases gives each phase its number on disk.
var storedPhases = []nodepool.Phase{nodepool.Active, nodepool.Stopping, nodepool.Promised}

func processFormat(c *codec, p *nodepool.Process) {
	number(c, &p.Serial)
	number(c, &p.Index)
	word(c, &p.Machine)
	resourcesFormat(c, &p.Resources)
	list(c, &p.Ports, number)
	list(c, &p.Volumes, volumeFormat)
	flag(c, &p.Whole)
	phase := slices.Index(storedPhases, p.Phase)
	if number(c, &phase); c.reading {
		if phase < 0 || phase >= len(storedPhases) {
			c.fail()
			return
		}
		p.Phase = storedPhases[phase]
	}
	flag(c, &p.Initialized)
	number(c, &p.StartedAt)
	number(c, &p.StopBy)
	if number(c, &p.PreemptedBy); c.version >= 2 {
		flag(c, &p.Unconfirmed)
	}
}

func volumeFormat(c *codec, v *nodepool.Volume) {
	word(c, &v.Name)
	number(c, &v.Size)
}

func machineFormat(c *codec, m *nodepool.Machine) {
	word(c, &m.Name)
	resourcesFormat(c, &m.Resources)
	dictionary(c, &m.Labels)
	list(c, &m.Ports, func(c *codec, r *nodepool.PortRange) {
		number(c, &r.First)
		number(c, &r.Last)
	})
	list(c, &m.Volumes, volumeFormat)
	optional(c, &m.Agent, func(c *codec, a *nodepool.Agent) {
		dictionary(c, &a.Labels)
		word(c, &a.OnlyUser)
		flag(c, &a.NotRoot)
		word(c, &a.Instance)
		list(c, &a.Resources, word)
		flag(c, &a.Ports)
		if flag(c, &a.Volumes); c.version < 2 {
			return
		}
		list(c, &a.GPUs, func(c *codec, g *nodepool.GPU) {
			number(c, &g.Index)
			word(c, &g.Model)
			number(c, &g.Memory)
		})
		word(c, &a.GPUError)
		list(c, &a.NoAccount, word)
		list(c, &a.BusyPorts, number)
	})
	// In format 1 this was a flag and at most one drain, which reads as a list.
	list(c, &m.Drains, func(c *codec, d *nodepool.Drain) {
		word(c, &d.Reason)
		word(c, &d.By)
		number(c, &d.At)
		if number(c, &d.Until); c.version < 2 {
			d.ID, m.LastDrain = 1, 1
			return
		}
		number(c, &d.ID)
		flag(c, &d.Automatic)
	})
	if flag(c, &m.Down); c.version < 2 {
		return
	}
	number(c, &m.LastDrain)
	list(c, &m.Shuns, func(c *codec, s *nodepool.Shun) {
		word(c, &s.User)
		word(c, &s.Program)
		number(c, &s.Failures)
		number(c, &s.At)
		number(c, &s.Until)
	})
}

func holdsFormat(c *codec, holds *[]nodepool.Hold) {
	list(c, holds, func(c *codec, h *nodepool.Hold) {
		word(c, &h.Nodepool)
		number(c, &h.Job)
		list(c, &h.Machines, word)
		number(c, &h.RoomAt)
		number(c, &h.StartBy)
		number(c, &h.ProgressAt)
	})
}

func deferralFormat(c *codec, d *nodepool.Deferral) {
	word(c, &d.Code)
	word(c, &d.Message)
	word(c, &d.Resource)
	word(c, &d.ActionBy)
	number(c, &d.Since)
}

func reasonFormat(c *codec, r *nodepool.ReasonChange) {
	number(c, &r.At)
	deferralFormat(c, &r.Deferral)
	word(c, &r.Cause)
}

func stepFormat(c *codec, e *nodepool.Event) {
	number(c, &e.At)
	word(c, &e.Kind)
	word(c, &e.State)
	number(c, &e.Cohort)
	number(c, &e.Other)
	text(c, &e.Text)
	word(c, &e.Cause)
}

// jobEventFormat is one event in a job's history.
func jobEventFormat(c *codec, e *Event) {
	number(c, &e.ID)
	stepFormat(c, &e.Event)
}

// journalFormat is a run of the event stream. The row gives the ids.
func journalFormat(c *codec, events *[]Event) {
	var previous *nodepool.Deferral
	list(c, events, func(c *codec, e *Event) {
		word(c, &e.Subject)
		number(c, &e.Job)
		stepFormat(c, &e.Event)
		word(c, &e.User)
		word(c, &e.Class)
		number(c, &e.Jobs)
		word(c, &e.Machine)
		word(c, &e.MachineState)
		number(c, &e.ConfigVersion)
		repeated := e.Deferral == previous
		if flag(c, &repeated); !repeated {
			optional(c, &e.Deferral, deferralFormat)
		} else if c.reading {
			e.Deferral = previous
		}
		previous = e.Deferral
	})
}

func usageFormat(c *codec, changes *[]usageChange) {
	list(c, changes, func(c *codec, u *usageChange) {
		word(c, &u.user)
		word(c, &u.class)
		word(c, &u.name)
		number(c, &u.by)
	})
}

// totalsFormat holds accounts by user and class.
func totalsFormat(c *codec, accounts *[]*account) {
	list(c, accounts, func(c *codec, a **account) {
		pointer(c, a, func(c *codec, a *account) {
			word(c, &a.user)
			word(c, &a.class)
			list(c, &a.meters, func(c *codec, m *meter) {
				word(c, &m.name)
				number(c, &m.level.high)
				number(c, &m.level.low)
				number(c, &m.moment.high)
				number(c, &m.moment.low)
			})
		})
	})
}
