package explain

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/rules"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/nodepool/report"
)

// Deferrals sums the waiting work by class and code, with waits measured up to now.
func (s *Survey) Deferrals(now model.Time) report.Deferrals {
	groups := s.withStuck()
	all := report.Deferrals{Groups: make([]report.DeferralGroup, 0, len(groups))}
	for _, key := range slices.SortedFunc(maps.Keys(groups), func(a, b groupKey) int {
		return cmp.Or(min(1, len(b.actor+b.behind))-min(1, len(a.actor+a.behind)), groups[b].jobs-groups[a].jobs,
			a.class-b.class, rules.Position(a.code)-rules.Position(b.code), cmp.Compare(a.actor+a.behind, b.actor+b.behind))
	}) {
		g := groups[key]
		oldest, _ := g.firsts.Min()
		row := report.DeferralGroup{
			Class: s.of.Config().Classes[key.class].Name, Code: string(key.code), Jobs: g.jobs, Processes: g.processes, Resources: g.wanted.List(),
			OldestJob: int64(oldest.job), Since: oldest.since.UTC(), LongestWait: max(0, now.Sub(oldest.since)).Truncate(time.Second),
			Message: s.inside.Line.Get(s.of.Job(oldest.job).Cohort).Reason.Message,
		}
		if key.actor != model.Nobody {
			row.ActionBy = new(string(key.actor))
		} else if key.behind != model.Nobody {
			row.StuckOn = new(string(key.behind))
		}
		all.Jobs += g.jobs
		all.Groups = append(all.Groups, row)
	}
	return all
}

// withStuck returns the groups, with the jobs that are stuck behind others set apart. That depends on whole pipelines,
// so it is not kept from one snapshot to the next.
func (s *Survey) withStuck() groups {
	if !slices.ContainsFunc(slices.Collect(maps.Keys(s.groups)), func(key groupKey) bool { return key.actor != model.Nobody }) {
		return s.groups
	}
	all, stuck := groups{}, NewStuck(s.of)
	for key, g := range s.groups {
		if key.code != model.AwaitingDependency {
			all[key] = g
			continue
		}
		for first := range g.firsts.Scan {
			co := s.inside.Line.Get(s.of.Job(first.job).Cohort)
			var parts []part
			for _, id := range co.Members {
				job := s.of.Job(id)
				behind := stuck.Behind(job)
				if i := slices.IndexFunc(parts, func(p part) bool { return p.behind == behind }); i >= 0 {
					parts[i].jobs++
				} else {
					parts = append(parts, part{behind, job, 1})
				}
			}
			for _, p := range parts {
				key.behind = p.behind
				all.count(key, co, p.first, p.jobs, func(*fleet.Need, int64) {})
			}
		}
	}
	return all
}

// A part is the jobs of a cohort that are stuck on the same kind of person.
type part struct {
	behind model.Actor
	first  *model.Job
	jobs   int64
}

// Fragmentation returns a job of a pool's classes that waits because the free room is fragmented, or nil. Each job costs
// a look at every machine, so it tries only a few, the longest waiting in each class first.
func (s *Survey) Fragmentation(pool string) *report.Fragmentation {
	const mostTried = 8
	tried := 0
	for _, class := range s.of.Config().Classes {
		g := s.groups[groupKey{class: class.Index, code: model.HostsBusy}]
		if g == nil || class.Pool.Name != pool {
			continue
		}
		for first := range g.firsts.Scan {
			if text := inquire(s.of, s.of.Job(first.job), Facts{}).surveyMachines(new(report.Findings)); text != "" {
				return &report.Fragmentation{Job: int64(first.job), Text: text}
			} else if tried++; tried == mostTried {
				return nil
			}
		}
	}
	return nil
}

// Nodepool returns the live state of a pool of the snapshot's configuration.
func (s *Survey) Nodepool(name string) report.NodepoolUse {
	pool := s.of.Config().Pool(name)
	sums := &s.pools[pool.Index]
	use := report.NodepoolUse{
		Children: []string{}, Machines: s.inside.Fleet.Pool(pool.Index).Machines,
		Online: sums.states[model.Online], Drained: sums.states[model.Drained], Down: sums.states[model.Down],
		Capacity: sums.capacity.List(), Shares: sums.shares, FreeShares: sums.freeShares,
		Buckets: make([]report.Bucket, 0, len(sums.buckets)),
	}
	use.Used, use.Free = stating(sums.used.List(), use.Capacity), stating(sums.free.List(), use.Capacity)
	for parent := pool.Parent; parent != nil; parent = parent.Parent {
		use.Depth++
	}
	for _, child := range pool.Children {
		use.Children = append(use.Children, child.Name)
	}
	var wanted amount.Sum
	for _, rules := range s.of.Config().Classes {
		if rules.Pool == pool {
			use.Waiting += s.classes[rules.Index].waiting
			wanted.Merge(&s.classes[rules.Index].wanted)
		}
	}
	use.Wanted = wanted.List()
	for _, order := range slices.Sorted(maps.Keys(sums.buckets)) {
		b := sums.buckets[order]
		use.Buckets = append(use.Buckets, report.Bucket{
			Order: order, Memory: quantity.Size(order * pool.Quantum), Machines: b.machines, Free: b.free, Wanted: b.wanted,
		})
	}
	return use
}

// stating gives a list a 0 for each resource that only another states.
func stating(list, other quantity.List) quantity.List {
	for _, a := range other {
		if _, stated := list.Lookup(a.Name); !stated {
			list = list.With(a.Name, 0)
		}
	}
	return list
}

// Class returns the live state of a class. An abstract one has none.
func (s *Survey) Class(name string) report.ClassUse {
	rules := s.of.Config().Class(name)
	if rules == nil {
		return report.ClassUse{}
	}
	sums := &s.classes[rules.Index]
	use := report.ClassUse{Running: sums.running, Waiting: sums.waiting, Used: stating(sums.use.List(), rules.Limit), Wanted: sums.wanted.List()}
	for _, limit := range rules.Limit {
		if over := use.Used.Get(limit.Name) - limit.Value; over > 0 {
			use.Over = append(use.Over, quantity.Amount{Name: limit.Name, Value: over})
		}
	}
	for _, g := range rules.Guarantee {
		use.Headroom = append(use.Headroom, quantity.Amount{Name: g.Name, Value: max(0, g.Value-use.Used.Get(g.Name))})
	}
	return use
}

// Shares returns each class's and user's demand, entitlement and use.
func (s *Survey) Shares() report.Shares {
	shares := s.SharesWith(func(string) bool { return true })
	shares.Teams = s.Parties()
	return shares
}

// SharesWith is Shares, with the users of only some classes, and no teams.
func (s *Survey) SharesWith(users func(class string) bool) report.Shares {
	shares := report.Shares{Classes: make([]report.ClassShare, len(s.classes)), Uncovered: s.Uncovered()}
	entitlements := s.entitlements()
	for _, rules := range s.of.Config().Classes {
		shares.Classes[rules.Index] = s.classShare(rules, entitlements[rules.Index], users(rules.Name))
	}
	return shares
}

// Uncovered returns the guarantees that their pools' online machines cannot cover.
func (s *Survey) Uncovered() []report.UncoveredGuarantee {
	found := []report.UncoveredGuarantee{}
	for _, pool := range s.of.Config().Pools {
		found = append(found, s.uncovered(pool)...)
	}
	return found
}

// Standing returns the shares of a fair-share class and of one user who has work in it.
func (s *Survey) Standing(class, user string) *report.Standing {
	rules := s.of.Config().Class(class)
	share := s.classShare(rules, s.entitlements()[rules.Index], true)
	i := slices.IndexFunc(share.Users, func(u report.Share) bool { return u.Name == user })
	return &report.Standing{Class: share.Share, User: share.Users[i]}
}

func (s *Survey) classShare(rules *config.Rules, due portion, withUsers bool) report.ClassShare {
	sums := &s.classes[rules.Index]
	share := report.ClassShare{
		Share: sums.share(rules.Name), Policy: string(rules.Policy), Nodepool: rules.Pool.Name,
		Priority: rules.Priority, Weight: rules.Weight, Guarantee: rules.Guarantee, Users: []report.Share{},
	}
	var names []string
	if withUsers {
		names = slices.Sorted(maps.Keys(sums.users))
	}
	for _, name := range names {
		share.Users = append(share.Users, sums.users[name].share(name))
	}
	if rules.Policy == config.FairShare {
		d := s.dividerOf(rules.Pool)
		share.Entitlement = d.list(due)
		if withUsers {
			dues := s.divideClass(d, sums, due)
			for i, name := range names {
				share.Users[i].Entitlement = d.list(dues[name])
			}
		}
	}
	return share
}

func (w *workSums) share(name string) report.Share {
	demand := w.use.With(&w.wanted).List()
	return report.Share{Name: name, Jobs: w.jobs, Demand: demand, Use: stating(w.use.List(), demand)}
}

// uncovered compares a pool's guarantees with its online machines.
func (s *Survey) uncovered(pool *config.Pool) (found []report.UncoveredGuarantee) {
	var guaranteed amount.Sum
	for _, id := range s.inside.Shares.Guaranteed(pool.Index) {
		guaranteed.Add(new(amount.Of(s.inside.Shares.Class(id).Guarantee)), 1)
	}
	online := s.pools[pool.Index].online.List()
	for _, total := range guaranteed.List() {
		have := online.Get(total.Name)
		if total.Value <= have {
			continue
		}
		u := report.UncoveredGuarantee{
			Nodepool: pool.Name, Resource: total.Name,
			Guaranteed: quantity.Format(total.Name, total.Value), Capacity: quantity.Format(total.Name, have),
		}
		for _, id := range s.inside.Shares.Guaranteed(pool.Index) {
			if rules := s.inside.Shares.Class(id); rules.Guarantee.Get(total.Name) > 0 {
				u.Classes = append(u.Classes, rules.Name)
			}
		}
		u.Text = "nodepool " + pool.Name + " guarantees " + total.String() + " to " + prose.List(u.Classes, "and") + ", but its online machines have " + u.Capacity
		found = append(found, u)
	}
	return found
}
