package hold

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/share"
	"github.com/berth/berth/nodepool/model"
)

// Relief is when a job's caps will allow it.
type Relief struct {
	At       model.Time // Never if that waits on work with no time limit
	Oldest   model.Time // as Forecast.Oldest
	Possible bool       // the overdue work alone would leave enough
}

// Relief looks at every process of the cluster for each cap that is in the way.
func (f *Forecast) Relief() Relief {
	r := Relief{Oldest: model.Never, Possible: true}
	for k := range f.Shares.Caps(f.Fleet, f.Account, f.LeastBill(&f.Ask), share.WithHoldings) {
		if !k.Passed() || k.Gauge() == 0 {
			continue
		}
		// What each job or task holds of the cap is free when the last of that has gone.
		type part struct {
			amount, overdue int64
			ends            model.Time
		}
		parts := map[[2]int64]part{}
		for o := range f.Shares.Under(f.Fleet, k.Gauge()) {
			key, amount := [2]int64{int64(o.Job), int64(o.Task)}, o.Charge().Get(k.Resource)
			p := parts[key]
			if k.Resource == config.Jobs {
				amount = 1 - p.amount
			} else if amount == 0 {
				continue
			}
			switch p.amount, p.ends = p.amount+amount, max(p.ends, o.Ends); {
			case Overdue(o, f.overdue) && k.Resource == config.Jobs:
				p.overdue = 1
			case Overdue(o, f.overdue):
				p.overdue += amount
			case o.Ends == model.Never:
				r.Oldest = min(r.Oldest, o.StartedAt)
			}
			parts[key] = p
		}
		// Those that leave last stay for as long as the cap has room for them beside the job.
		room, stays := k.Limit-k.Asked, int64(0)
		for _, p := range slices.SortedFunc(maps.Values(parts), func(a, b part) int { return cmp.Compare(b.ends, a.ends) }) {
			if room -= p.amount; room < 0 {
				r.At = max(r.At, p.ends)
			}
			stays += p.overdue
		}
		r.Possible = r.Possible && stays <= k.Limit-k.Asked
	}
	return r
}
