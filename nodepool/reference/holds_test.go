package reference

import (
	"cmp"
	"slices"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

func endlessReservation(p *process) bool { return p.Whole && staying(p) && p.job.TimeLimit == 0 }

func (p *picture) lacksOnlyRoom(j *job) bool {
	if j.deferral == nil || j.deferral.Code != nodepool.HostsBusy || j.upcoming.runs() {
		return false
	}
	return p.affordable(j.least(), p.leastCharge(j.least()))
}

func (s step) checkHolds() {
	for _, pool := range s.after.cfg.Pools {
		s.after.checkHold(pool)
	}
	for _, p := range s.after.processes {
		old, h := s.before.hold(p.machine.pool), s.after.hold(p.machine.pool)
		if !s.granted(p) || old == nil || h == nil || old.Job != h.Job || old.RoomAt != h.RoomAt || !slices.Contains(old.Machines, p.Machine) {
			continue
		}
		// A hold that lapsed and was made again in this pass kept nobody off in between.
		lapsed := slices.ContainsFunc(s.events, func(e nodepool.Event) bool { return e.Kind == nodepool.EventHeld && e.Job == h.Job })
		untimed := p.yields() && s.before.shelters(p.job.rules, old)
		if !lapsed && !untimed && s.after.keptOff(p.unit.need(p.driver()), p.machine, s.after.now) {
			broken("backfill never delays the held job", "%s, which is held for job %d", p, h.Job)
		}
	}
}

// shelters reports whether a class is within its guarantee and has work with no time limit on held machines. Nobody knows
// the hold's time then, until more of that work takes the class past its guarantee and so lets the held job preempt it.
func (p *picture) shelters(rules *config.Rules, h *nodepool.Hold) bool {
	use := p.charged(func(q *process) bool { return q.job.rules == rules && staying(q) })
	return slices.ContainsFunc(p.processes, func(q *process) bool {
		return q.job.rules == rules && staying(q) && q.job.TimeLimit == 0 && slices.Contains(h.Machines, q.Machine) && withinGuarantee(rules, use, q.charge())
	})
}

func (p *picture) checkHold(pool *config.Pool) {
	h := p.hold(pool)
	if h != nil {
		j := p.job(h.Job)
		if j == nil || j.rules.Pool != pool || !p.lacksOnlyRoom(j) {
			broken("a hold is for a job that only lacks room", "job %d", h.Job)
		}
		held := func(_ *need, m *machine) bool {
			return m.online && slices.Contains(h.Machines, m.Name) && !slices.ContainsFunc(m.processes, endlessReservation)
		}
		if !p.fits(j.least(), emptied, held) {
			broken("held machines will suit the job", "%s: %v", j.Name, h.Machines)
		}
		if h.RoomAt == 0 && h.ProgressAt.Add(cmp.Or(j.rules.HoldPatience, quantity.Duration(time.Hour))) < p.now {
			broken("a hold passes on when its patience ends", "%s", j.Name)
		}
		return
	}
	var first *job
	for _, j := range p.jobs {
		if j.rules.Pool == pool && (first == nil || j.ahead(first)) && p.lacksOnlyRoom(j) {
			first = j
		}
	}
	holdable := func(n *need, m *machine) bool {
		charge, _ := roomOn(m, emptied).take(n)
		return m.pool == pool && m.online && len(m.Drains) == 0 && !slices.ContainsFunc(m.processes, endlessReservation) &&
			(!n.varies() || p.affordable(first.least(), amounts{}.plus(charge, first.least().workers)))
	}
	if first != nil && max(first.QueuedAt, first.NotBefore).Add(*cmp.Or(first.rules.HoldAfter, new(quantity.Duration(5*time.Minute)))) <= p.now && p.fits(first.least(), emptied, holdable) {
		broken("the first job in line gets a hold", "%s has none", first.Name)
	}
}

// estimates are the start times that holds have promised. An admin's change, a patch, a late pass or a late agent voids them.
type estimates map[nodepool.JobID]estimate

type estimate struct {
	by      nodepool.Time
	serials int32 // the job's, when it was made
}

func (e estimates) check(p *picture) {
	for _, h := range p.holds {
		if known, ok := e[h.Job]; h.StartBy >= p.now && (!ok || h.StartBy < known.by) {
			e[h.Job] = estimate{h.StartBy, p.job(h.Job).Serials}
		}
	}
	for _, j := range p.jobs {
		known, promised := e[j.ID]
		// Among fair-share jobs of one priority, a later one may be due more.
		better := func(k *job) bool {
			return k.ahead(j) && (k.deferral != nil || slices.ContainsFunc(k.processes, func(q *process) bool { return q.StartedAt == p.now })) || k != j && (len(k.rules.Guarantee) > 0 || j.fair() && k.fair() && k.rules.Priority == j.rules.Priority)
		}
		switch {
		case !promised:
		case j.deferral == nil || j.Serials > known.serials && (j.IsArray() || j.State != nodepool.Deferred) || slices.ContainsFunc(p.jobs, better):
			delete(e, j.ID)
		case p.now > known.by:
			broken("a hold's start time is kept", "%s was to start by %s, but at %s is %s", j.Name, known.by, p.now, j.status())
		}
	}
}
