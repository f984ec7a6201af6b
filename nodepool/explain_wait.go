package nodepool

import (
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/report"
)

// describeWait tells of the hold, the planned drain, the agents and the victims that bear on the job.
func (q *inquiry) describeWait(f *report.Findings) {
	kept, isKept := q.applies(HeldForJob)
	if hold := q.c.holdOf(q.job.ID); hold != nil {
		f.Hold = q.describeHold(hold)
		f.Details = append(f.Details, "Held for this job: "+prose.List(hold.Machines, "and")+". Later jobs may use the room only if they cannot delay it.")
	} else if isKept {
		f.Hold = q.describeHold(q.c.holdOf(kept.other))
		text := fmt.Sprintf("Held for job %d (%s): %s.", kept.other, f.Hold.User, prose.List(f.Hold.Machines, "and"))
		if f.Hold.StartBy != nil {
			text += " That job will start by " + TimeOf(*f.Hold.StartBy).String() + "."
		}
		f.Details = append(f.Details, text+limitSentence(q.longestTimeLimit()))
	}
	if r, ahead := q.applies(MaintenanceAhead); ahead {
		q.describeMaintenance(f, q.c.machineNamed(r.name), r.at)
	}
	if q.command && (q.first.code == PoolEmpty || q.first.form == noAgent) {
		f.Details = append(f.Details, "A job with a command needs a machine that runs 'berth agent'.")
	}
	if q.job.promised > 0 {
		q.describeVictims(f)
	}
}

// holdOf returns nil if no machines are held for the job.
func (c *Cluster) holdOf(id JobID) *Hold {
	holds := c.Holds()
	if i := slices.IndexFunc(holds, func(h Hold) bool { return h.Job == id }); i >= 0 {
		return &holds[i]
	}
	return nil
}

func (q *inquiry) describeHold(hold *Hold) *report.Hold {
	return &report.Hold{Job: int64(hold.Job), User: q.c.Job(hold.Job).User, Machines: hold.Machines, StartBy: hold.StartBy.Optional()}
}

func (q *inquiry) describeMaintenance(f *report.Findings, m *machine, at Time) {
	drain := m.record.Drains[slices.IndexFunc(m.record.Drains, func(d Drain) bool { return d.At == at })]
	longest := q.longestTimeLimit()
	f.Maintenance = &report.Maintenance{Machine: m.spec.Name, Reason: drain.Reason, At: drain.At.UTC(), Until: drain.Until.Optional()}
	text := fmt.Sprintf("A drain of %s is planned from %s", m.spec.Name, drain.At)
	if drain.Until != 0 {
		text += " until " + drain.Until.String()
	}
	if drain.Reason != "" {
		text += " (" + drain.Reason + ")"
	}
	if longest > 0 {
		f.Maintenance.LongestTimeLimit = &longest
	}
	f.Details = append(f.Details, text+"."+limitSentence(longest))
}

func limitSentence(longest quantity.Duration) string {
	if longest == 0 {
		return ""
	}
	return " The longest time limit with which this job would start now is " + longest.String() + "."
}

// longestTimeLimit returns, to the second, the longest limit with which the job would start now, or 0.
func (q *inquiry) longestTimeLimit() quantity.Duration {
	const second = quantity.Duration(time.Second)
	high := quantity.MaxDuration
	if q.shape.TimeLimit != 0 {
		high = q.shape.TimeLimit
	}
	shape, d, a := *q.shape, *q.demand, *q.ask
	d.shape, a.demand = &shape, &d
	return second * quantity.Duration(largest(1, int64(high/second), func(seconds int64) bool {
		shape.TimeLimit = second * quantity.Duration(seconds)
		return q.c.hasRoom(&a, q.standing, allFences)
	}))
}

func (q *inquiry) describeVictims(f *report.Findings) {
	var names []string
	var last Time
	seen, named := map[int64]bool{}, map[JobID]bool{}
	for _, promised := range q.job.Processes {
		if promised.Phase != Promised || seen[promised.host] {
			continue
		}
		seen[promised.host] = true
		for _, p := range q.c.machines.Get(promised.host).processes {
			if p.Phase != Stopping {
				continue
			}
			user := q.c.Job(p.Job).User
			f.Victims = append(f.Victims, report.Preemption{Job: int64(p.Job), User: user, Machine: p.Machine, StopBy: p.StopBy.UTC()})
			if last = max(last, p.StopBy); !named[p.Job] {
				named[p.Job], names = true, append(names, fmt.Sprintf("job %d (%s)", p.Job, user))
			}
		}
	}
	if len(names) > 0 {
		f.Details = append(f.Details, fmt.Sprintf("It waits for %s of %s to stop, by %s.", prose.Count(len(f.Victims), "process"), prose.List(names, "and"), last))
	}
}

// ahead counts the waiting jobs that are served before this one and could use one of its machines.
func (q *inquiry) ahead() (count int) {
	if q.job.promised > 0 {
		return 0 // its room is kept for it
	}
	mine := q.c.cohort(q.job.Cohort)
	rivals := contest{q: q, mine: make([]bool, q.c.lastID+1), choices: map[string][]*host{}}
	for _, m := range q.suitableMachines() {
		rivals.mine[m.id] = true
	}
	order := make([]int, len(q.c.cfg.Classes))
	for _, rules := range q.c.cfg.Classes {
		order[rules.Index] = compareLevels(rules, q.rules)
	}
	for co := range q.c.cohorts.All() {
		switch {
		case order[co.class] > 0 || co.standing.code != "" || co.verdict.Code == JobPaused || co.verdict.Code == Throttled:
		case order[co.class] < 0:
			count += rivals.count(co, co.size)
		case !q.worker.borrows || co == mine:
			count += rivals.count(co, q.c.membersBefore(co, q.job.Place))
		case co.account == mine.account && co.lineKey.Less(mine.lineKey):
			// Between users of one priority, fair share has no line.
			count += rivals.count(co, co.size)
		}
	}
	return count
}

func (c *Cluster) membersBefore(co *cohort, place int64) (count int) {
	if co.lineKey.C >= place {
		return 0
	}
	if co.size == 1 || c.Job(co.last).Place < place {
		return co.size
	}
	for job := c.Job(co.first); job.Place < place; job = c.Job(job.next) {
		count++
	}
	return count
}

// contest tells whether other cohorts could use any of an inquiry's suitable machines.
type contest struct {
	q       *inquiry
	mine    []bool             // by machine id
	choices map[string][]*host // by a cohort's class and conditions: one of each kind of those machines that it allows
	key     []byte
}

// count returns jobs if the cohort is a rival, and otherwise 0.
func (r *contest) count(co *cohort, jobs int) int {
	if jobs == 0 {
		return 0
	}
	rules := r.q.c.cfg.Classes[co.class]
	r.key = append(r.key[:0], rules.Name...)
	if len(co.pinned)+len(co.constraints) > 0 {
		r.key = shapeKey(append(r.key, 0), &Shape{Machines: co.pinned, Constraints: co.constraints}, "")
	}
	hosts, known := r.choices[string(r.key)]
	if !known {
		shelves, _ := r.q.c.shortlist(&ask{demand: co.demand, rules: rules}, &co.worker)
		for kind := range kindsOn(shelves) {
			if i := slices.IndexFunc(kind, func(h *host) bool { return r.mine[h.id] && co.chooses(h) }); i >= 0 {
				hosts = append(hosts, kind[i])
			}
		}
		r.choices[string(r.key)] = hosts
	}
	for _, h := range hosts {
		if co.worker.suits(h) && co.equipped(h, &co.worker) {
			return jobs
		}
	}
	return 0
}
