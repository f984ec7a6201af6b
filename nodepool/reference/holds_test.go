package reference

import (
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

func endlessReservation(p *process) bool { return p.Whole && staying(p) && p.job.TimeLimit == 0 }

// like reports whether a job is an earlier one of the same cohort.
func (p *picture) like(id nodepool.JobID, j *job) bool {
	return id != j.ID && p.job(id).Cohort == j.Cohort
}

var (
	roomCodes = []nodepool.Code{nodepool.HostsBusy, nodepool.FairShareReached}
	capCodes  = []nodepool.Code{nodepool.AllotmentReached, nodepool.UserLimitReached, nodepool.TeamLimitReached, nodepool.LimitReached, nodepool.DriverShareReached}
)

func (j *job) lacks(codes ...nodepool.Code) bool {
	return j.deferral != nil && slices.Contains(codes, j.deferral.Code) && (len(j.upcoming.processes) == 0 || j.IsService())
}

// delay is how long a job waits before it may have a hold.
func (j *job) delay() quantity.Duration {
	if j.rules.HoldAfter != nil {
		return *j.rules.HoldAfter
	} else if j.TimeLimit == 0 {
		return duration("1h")
	}
	return min(duration("1d"), duration("5m")+4*j.TimeLimit)
}

func (s step) checkHolds() {
	for i := range s.after.holds {
		h := &s.after.holds[i]
		j := s.after.job(h.Job)
		if s.after.checkHold(h, j); s.before.holdOf(h.Job) == nil && max(j.QueuedAt, j.NotBefore).Add(j.delay()) > s.after.now {
			broken("a job has a hold only once it has waited", "%s", j.Name)
		}
	}
	s.after.checkStarving()
	for _, p := range s.after.processes {
		old, h := s.before.holdOn(p.Machine), s.after.holdOn(p.Machine)
		if !s.granted(p) || old == nil || h == nil || !sameFence(old, h) || s.moved[p.Machine] {
			continue
		}
		// Only a more urgent job, or an earlier hold, can take a hold's machines from it.
		holder := s.after.job(h.Job)
		displaces := func(j *job) bool {
			return j != holder && (j.rules.Rank() < holder.rules.Rank() || j.rules.Rank() == holder.rules.Rank() && s.before.holdOf(j.ID) != nil) && !j.State.Ended()
		}
		if s.dropped[h.Job] && slices.ContainsFunc(s.after.jobs, displaces) {
			continue
		}
		keptOff := func(p *process, later func(*process) bool) bool {
			then := s.after.without(func(q *process) bool { return s.granted(q) && (q.unit == p.unit || later(q)) })
			return then.keptOff(p.unit.inVersion(p.Version).need(p.driver()), then.machines[slices.Index(s.after.machines, p.machine)], s.after.now)
		}
		// Each grant had to leave the holder room beside those before it, and so one of them beside all the others.
		cameLast := func(q *process) bool {
			return s.granted(q) && s.after.outlasts(q.unit, h, s.after.now) && !keptOff(q, (*process).yields)
		}
		if keptOff(p, (*process).yields) && (keptOff(p, everything) || !slices.ContainsFunc(p.machine.processes, cameLast)) {
			broken("backfill never delays the held job", "%s, which is held for job %d", p, h.Job)
		}
	}
}

// seatsOn returns -1 for a machine that is not held, and 0 for one that is held whole.
func seatsOn(h *nodepool.Hold, machine string) int32 {
	i := slices.Index(h.Machines, machine)
	if i < 0 || h.Seats == nil {
		return int32(min(i, 0))
	}
	return h.Seats[i]
}

func sameFence(a, b *nodepool.Hold) bool {
	return a.Since == b.Since && a.RoomAt == b.RoomAt && slices.Equal(a.Seats, b.Seats) && slices.Equal(a.Machines, b.Machines)
}

func (p *picture) checkHold(h *nodepool.Hold, j *job) {
	if j == nil || j.rules.Pool.Name != h.Nodepool || !j.lacks(slices.Concat(roomCodes, capCodes, []nodepool.Code{nodepool.HeldForJob})...) {
		broken("a hold is for a job that only lacks room or a cap", "job %d", h.Job)
	}
	a := j.least()
	if capped := !p.affordable(a, p.leastCharge(a)) || p.earmarkedFrom(a, never); !h.Stuck && h.ForCap != capped || (h.Stuck || capped) && h.Machines != nil {
		broken("no machine is held for a job that could not use it", "%s: %+v", j.Name, *h)
	}
	held := func(_ *need, m *machine) bool {
		return m.online && slices.Contains(h.Machines, m.Name) && !slices.ContainsFunc(m.processes, endlessReservation)
	}
	overdue := func(q *process) bool {
		return q.ends() == never && q.StartedAt < h.Overdue && !q.yields() || j.keeps(q)
	}
	if h.Machines != nil && !p.fits(a, overdue, held) {
		broken("held machines will suit the job", "%s: %v", j.Name, h.Machines)
	}
	if h.RoomAt == 0 && j.rules.HoldPatience != 0 && h.ProgressAt.Add(j.rules.HoldPatience) < p.now {
		broken("a hold passes on when its patience ends", "%s", j.Name)
	}
}

// checkStarving looks for a job that has waited its time, since its user was last served too, and wants nothing that
// the job of any hold does.
func (p *picture) checkStarving() {
	for _, j := range p.jobs {
		from := max(j.QueuedAt, j.NotBefore)
		for _, use := range p.uses {
			if use.User == j.User {
				from = max(from, use.Served.At)
			}
		}
		if !j.lacks(slices.Concat(roomCodes, capCodes)...) || from.Add(j.delay()) > p.now || p.holdOf(j.ID) != nil ||
			j.fair() && slices.ContainsFunc(p.processes, func(q *process) bool { return q.job.User == j.User && q.job.rules == j.rules }) ||
			slices.ContainsFunc(p.jobs, func(k *job) bool { return p.like(k.ID, j) && k.Place < j.Place }) {
			continue
		}
		a := j.least()
		if j.lacks(capCodes...) && len(p.holds) == 0 && !a.worker.varies() {
			broken("a job that waits on a cap gets a hold", "%s has none", j.Name)
		}
		holdable := func(n *need, m *machine) bool {
			charge, _ := roomOn(m, emptied).take(n)
			return m.pool == j.rules.Pool && m.online && len(m.Drains) == 0 && !slices.ContainsFunc(m.processes, endlessReservation) &&
				(!n.varies() || p.affordable(a, amounts{}.plus(charge, a.workers))) && !slices.ContainsFunc(p.holds, func(h nodepool.Hold) bool {
				return !h.Stuck && !h.ForCap && (slices.Contains(h.Machines, m.Name) || p.job(h.Job).upcoming.need(false).suits(m))
			})
		}
		// Only the first that lacks room is tried, and a drain or its driver may leave that one no machines.
		troubled := slices.ContainsFunc(p.jobs, func(k *job) bool {
			return k != j && k.lacks(roomCodes...) && (k.Driver != nil || k.need(false).varies() || slices.ContainsFunc(p.machines, func(m *machine) bool { return len(m.Drains) > 0 }))
		})
		if j.lacks(roomCodes...) && !troubled && p.affordable(a, p.leastCharge(a)) && !p.earmarkedFrom(a, never) && p.fits(a, j.keeps, holdable) {
			broken("a job that waits for room gets a hold", "%s has none", j.Name)
		}
	}
}

// estimates are the start times that holds have promised. An admin's change, a patch, a late pass or a late agent voids them.
type estimates map[nodepool.JobID]estimate

type estimate struct {
	by      nodepool.Time
	serials int32 // the job's, when it was made
}

func (e estimates) check(p *picture) {
	if slices.ContainsFunc(p.processes, func(q *process) bool { return q.stopping() && q.StopBy < p.now }) {
		clear(e)
		return
	}
	for _, h := range p.holds {
		if known, ok := e[h.Job]; h.StartBy >= p.now && (!ok || h.StartBy < known.by) {
			e[h.Job] = estimate{h.StartBy, p.job(h.Job).Serials}
		}
	}
	for _, j := range p.jobs {
		known, promised := e[j.ID]
		// Among fair-share jobs of one priority, a later one may be due more.
		better := func(k *job) bool {
			return k.rules.Rank() < j.rules.Rank() && (k.deferral != nil || slices.ContainsFunc(k.processes, func(q *process) bool { return q.StartedAt == p.now })) || k != j && (len(k.rules.Guarantee) > 0 || j.fair() && k.fair() && k.rules.Priority == j.rules.Priority)
		}
		switch {
		case !promised:
		case j.deferral == nil || j.Paused != nodepool.NotPaused || j.Serials > known.serials && (j.IsArray() || j.State != nodepool.Deferred) || slices.ContainsFunc(p.jobs, better):
			delete(e, j.ID)
		case p.now > known.by:
			broken("a hold's start time is kept", "%s was to start by %s, but at %s is %s", j.Name, known.by, p.now, j.status())
		}
	}
}
