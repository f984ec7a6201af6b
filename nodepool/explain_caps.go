package nodepool

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/report"
)

// capKey names one resource of one of a job's caps, by the code that it gives when reached.
type capKey struct {
	about    Code
	resource string
}

// gauge is the live state of a cap.
type gauge struct {
	kind, of           string
	limit, used, asked int64
}

func (g gauge) deficit() int64 { return g.used + g.asked - g.limit }

// gaugeOf reads the cap that a reason is about.
func (c *Cluster) gaugeOf(a *ask, r reason) gauge {
	class := c.class(a.rules.Index)
	switch r.about {
	case AllotmentReached:
		return gauge{"allotment", a.shape.User, r.have, c.userOf(a.account).charged, r.asked}
	case LimitReached:
		return gauge{"limit", a.rules.Name, r.have, new(class.used()).get(r.resource), r.asked}
	case DriverShareReached:
		return gauge{"driver_share", a.rules.Name, r.have, class.drivers.get(r.resource), r.asked}
	}
	if r.code == ExceedsLimit {
		return gauge{"guarantee_headroom", r.name, r.have, 0, r.asked}
	}
	// For headroom, the limit is what non-preemptable work leaves free, and the guarantees use it.
	kept, _ := c.keptFor(c.guaranteed[a.rules.Pool.Index], a.rules, r.resource, withHoldings)
	return gauge{"guarantee_headroom", r.name, c.pool(a.rules.Pool.Index).firmFree.get(r.resource), kept, r.asked}
}

// holding is one job's part of a cap.
type holding struct {
	amount int64
	job    JobID
}

// holdersOf returns the running jobs that count against a cap, the largest last.
func (q *inquiry) holdersOf(r reason) []holding {
	key := capKey{r.about, r.resource}
	if holders, known := q.holdings[key]; known {
		return holders
	}
	var holders []holding
	for _, job := range q.runningJobs() {
		if r.about == AllotmentReached && !q.sameUser(job) ||
			(r.about == LimitReached || r.about == DriverShareReached) && job.Class != q.job.Class {
			continue
		}
		var amount int64
		for _, p := range job.Processes {
			if q.countsAgainst(r.about, p) {
				amount += p.charge.get(r.resource)
			}
		}
		if amount > 0 {
			holders = append(holders, holding{amount, job.ID})
		}
	}
	slices.SortFunc(holders, func(a, b holding) int {
		if a.amount != b.amount {
			return cmp.Compare(a.amount, b.amount)
		}
		return cmp.Compare(b.job, a.job)
	})
	if q.holdings == nil {
		q.holdings = map[capKey][]holding{}
	}
	q.holdings[key] = holders
	return holders
}

func (q *inquiry) countsAgainst(about Code, p *Process) bool {
	switch about {
	case AllotmentReached:
		return !p.preemptable
	case DriverShareReached:
		return p.Index == DriverIndex
	case GuaranteeHeadroom:
		return !p.preemptable && q.c.machines.Get(p.host).pool == q.rules.Pool.Index
	}
	return true
}

func (q *inquiry) describeCaps(f *report.Findings) {
	for _, r := range q.reasons {
		if r.about == "" {
			continue
		}
		g := q.c.gaugeOf(q.ask, r)
		spell := func(value int64) string { return quantity.Format(r.resource, value) }
		c := report.Cap{Kind: g.kind, Of: g.of, Resource: r.resource, Limit: spell(g.limit), Used: spell(g.used), Asked: spell(g.asked)}
		var names []string
		if r.about != GuaranteeHeadroom {
			holders := q.holdersOf(r)
			for _, h := range slices.Backward(holders[max(0, len(holders)-mostShown):]) {
				user := q.c.Job(h.job).User
				c.Holders = append(c.Holders, report.Holder{Job: int64(h.job), User: user, Amount: spell(h.amount)})
				names = append(names, fmt.Sprintf("job %d (%s, %s)", h.job, user, spell(h.amount)))
			}
			if len(holders) > mostShown {
				names = append(names, fmt.Sprintf("%d more", len(holders)-mostShown))
			}
		}
		text := capSentence(r, &c)
		if len(names) > 0 {
			text += " It is held by " + prose.List(names, "and") + "."
		}
		f.Caps, f.Details = append(f.Caps, c), append(f.Details, text)
	}
}

func capSentence(r reason, c *report.Cap) string {
	figures := fmt.Sprintf("%s %s: %s is in use, and this job needs %s.", c.Limit, c.Resource, c.Used, c.Asked)
	switch {
	case r.about == AllotmentReached:
		return "User " + c.Of + "'s allotment is " + figures
	case r.about == LimitReached:
		return "Class " + c.Of + "'s limit is " + figures
	case r.about == DriverShareReached:
		return "Class " + c.Of + "'s drivers may use " + figures
	case r.code == ExceedsLimit:
		return fmt.Sprintf("Guarantees, such as class %s's, leave %s %s of the nodepool, and this job needs %s.", c.Of, c.Limit, c.Resource, c.Asked)
	}
	return fmt.Sprintf("Non-preemptable work leaves %s %s of the nodepool, guarantees such as class %s's keep %s, and this job needs %s.",
		c.Limit, c.Resource, c.Of, c.Used, c.Asked)
}

func (q *inquiry) describeShare(f *report.Findings, standing *report.Standing) {
	f.Share = standing
	if _, outranked := q.applies(FairShareReached); !outranked {
		return
	}
	figures := func(share report.Share) string {
		return fmt.Sprintf("%s holds %s, and is due %s.", share.Name, only(share.Use, q.worker.list), only(share.Entitlement, q.worker.list))
	}
	f.Details = append(f.Details, "Class "+figures(standing.Class), "Within it, user "+figures(standing.User))
}
