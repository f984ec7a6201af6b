package explain

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/report"
)

type capKey struct {
	kind     share.CapKind
	resource string
	gauge    int64
}

// holding is one job's part of a cap.
type holding struct {
	amount int64
	job    model.JobID
}

// holdersOf returns the running jobs that count against a cap, the largest last.
func (q *inquiry) holdersOf(k *share.Cap) []holding {
	key := capKey{k.Kind, k.Resource, k.Gauge()}
	if holders, known := q.holdings[key]; known {
		return holders
	}
	amounts := map[model.JobID]int64{}
	for o := range q.countedAgainst(k) {
		if k.Resource != config.Jobs {
			amounts[o.Job] += o.Charge().Get(k.Resource)
		} else if amounts[o.Job] == 0 {
			amounts[o.Job] = int64(max(1, q.job(o.Job).RunningTasks()))
		}
	}
	var holders []holding
	for id, held := range amounts {
		if held > 0 && q.job(id).State == model.Running {
			holders = append(holders, holding{held, id})
		}
	}
	slices.SortFunc(holders, func(a, b holding) int { return cmp.Or(cmp.Compare(a.amount, b.amount), cmp.Compare(b.job, a.job)) })
	if q.holdings == nil {
		q.holdings = map[capKey][]holding{}
	}
	q.holdings[key] = holders
	return holders
}

// countedAgainst yields the processes that count against a cap.
func (q *inquiry) countedAgainst(k *share.Cap) iter.Seq[*fleet.Occupant] {
	if k.Gauge() != 0 {
		return q.Shares.Under(q.Fleet, k.Gauge())
	}
	return func(yield func(*fleet.Occupant) bool) {
		for m := range q.Fleet.All() {
			for i := range m.Occupants {
				if o := &m.Occupants[i]; !o.Preemptable && m.Pool == q.Class.Home && !yield(o) {
					return
				}
			}
		}
	}
}

// inUse returns a reason's cap with what is used of it, which one that the request passes by itself leaves out.
func (q *inquiry) inUse(r *rules.Reason) share.Cap {
	k := *r.Cap
	for held := range q.Shares.Caps(q.Fleet, q.Account, q.LeastBill(q.Least()), share.WithHoldings) {
		if r.Code == model.ExceedsLimit && held.Kind == k.Kind && held.Gauge() == k.Gauge() && held.Resource == k.Resource && k.Kind != share.Headroom {
			k.Used = held.Used
		}
	}
	return k
}

func (q *inquiry) describeCaps(f *report.Findings) {
	for _, r := range q.reasons {
		if r.Cap == nil {
			continue
		}
		k := q.inUse(r)
		c := figuresOf(&k)
		var names []string
		if k.Kind != share.Headroom {
			holders := q.holdersOf(&k)
			for _, h := range slices.Backward(holders[max(0, len(holders)-mostShown):]) {
				user, held := q.job(h.job).User, quantity.Format(k.Resource, h.amount)
				c.Holders = append(c.Holders, report.Holder{Job: int64(h.job), User: user, Amount: held})
				names = append(names, fmt.Sprintf("job %d (%s, %s)", h.job, user, held))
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

func figuresOf(k *share.Cap) report.Cap {
	spell := func(value int64) string { return quantity.Format(k.Resource, value) }
	return report.Cap{Kind: string(k.Kind), Of: k.Of, Resource: k.Resource, Limit: spell(k.Limit), Used: spell(k.Used), Asked: spell(k.Asked)}
}

// tooDear says which cap keeps even one worker off a machine that has room for it, if the machine's price is the cause.
func (q *inquiry) tooDear(s *fleet.Space, n *fleet.Need) string {
	if n != &q.Worker || !n.Variable() || !q.Capped() || q.InTheWay() != nil {
		return ""
	}
	k := q.Passed(rules.Bill(&q.Ask, s.Charges(n, 1)[0]), "", share.WithHoldings)
	if k == nil {
		return ""
	}
	return s.Spec.Name + " has room, but whole machines and volumes are charged at their full size. " +
		strings.TrimSuffix(capSentence(&rules.Reason{Cap: k}, new(figuresOf(k))), ".") + " there."
}

func capSentence(r *rules.Reason, c *report.Cap) string {
	figures := fmt.Sprintf("%s %s, with %s in use, and this job needs %s.", c.Limit, c.Resource, c.Used, c.Asked)
	switch {
	case r.Cap.Kind == share.Allotment:
		return "User " + c.Of + "'s allotment is " + figures
	case r.Cap.Kind == share.UserLimit && r.Cap.Class != "":
		return "In class " + r.Cap.Class + ", user " + c.Of + "'s limit is " + figures
	case r.Cap.Kind == share.UserLimit:
		return "User " + c.Of + "'s limit is " + figures
	case r.Cap.Kind == share.TeamLimit:
		return "Team " + c.Of + "'s limit is " + figures
	case r.Cap.Kind == share.Limit:
		return "Class " + c.Of + "'s limit is " + figures
	case r.Cap.Kind == share.DriverShare:
		return "Class " + c.Of + "'s drivers may use " + figures
	case r.Code == model.ExceedsLimit:
		return fmt.Sprintf("Guarantees, such as class %s's, leave %s %s of the nodepool, and this job needs %s.", c.Of, c.Limit, c.Resource, c.Asked)
	}
	return fmt.Sprintf("Non-preemptable work leaves %s %s of the nodepool, guarantees such as class %s's keep %s, and this job needs %s.",
		c.Limit, c.Resource, c.Of, c.Used, c.Asked)
}

func (q *inquiry) describeShare(f *report.Findings, standing *report.Standing) {
	if f.Share = standing; q.reason(model.FairShareReached) == nil {
		return
	}
	figures := func(share report.Share) string {
		return fmt.Sprintf("%s holds %s, and is due %s.", share.Name, only(share.Use, q.Worker.List), only(share.Entitlement, q.Worker.List))
	}
	rule := "Fair share preempts only a holder who would keep as much as this job's would get"
	if tolerance := q.World.Config.Tolerance; tolerance > 0 {
		rule += fmt.Sprintf(", and %v%% more than this job's has now", float64(tolerance)/10_000)
	}
	f.Details = append(f.Details, "Class "+figures(standing.Class), "Within it, user "+figures(standing.User),
		rule+", both overall and in the resources at stake. Free room goes to whoever is furthest behind.")
}
