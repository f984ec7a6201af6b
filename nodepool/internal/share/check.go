package share

import (
	"errors"
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
)

// Check compares every sum and order with those of books that are made afresh from the jobs and machines.
func (t *Tree) Check(f *fleet.Fleet, jobs *cow.Table[model.Job]) error {
	for t = new(t.Fork()); t.Remeasuring(); {
		t.Remeasure()
	}
	fresh := Tree{}.Fork()
	fresh.Configure(t.cfg, new(fleet.Fleet), new(cow.Table[model.Job]), 0)
	fresh.Measure(f)
	twins := map[ID]ID{}
	for job := range jobs.All() {
		account := fresh.Admit(job)
		twins[OfJob(job.ID)] = OfJob(job.ID)
		for want, have := fresh.Get(account), t.Get(t.Account(job.Shape)); want.Class != 0; want, have = fresh.Get(want.Parent), t.Get(have.Parent) {
			twins[have.ID] = want.ID
		}
		begun := map[int32]bool{}
		for _, p := range job.List() {
			m := f.Get(p.MachineID)
			o := *m.Occupant(p)
			if ID(o.Account) != t.Account(job.Shape) {
				return fmt.Errorf("%s of job %d is in the wrong account", p.Title(), job.ID)
			}
			o.Account, o.Class = int64(account), int64(fresh.Get(account).Class)
			fresh.Book(&o, job, m.Pool, 1)
			fresh.Charge(&o, 1, !begun[p.Task])
			begun[p.Task] = true
		}
		if want, have := fresh.UserOf(account), t.UserOf(t.Account(job.Shape)); want.Allotment != have.Allotment {
			return fmt.Errorf("user %s's allotment is wrong", job.User)
		}
	}
	fresh.Refresh()
	for u := range t.users.All() {
		if want := fresh.UserOf(twins[u.Accounts[0]]); want.Charged != u.Charged || !want.use.Equal(&u.use) || want.running != u.running || len(want.Accounts) != len(u.Accounts) {
			return fmt.Errorf("user %s's sums are wrong", u.Name)
		}
	}
	for _, rules := range t.cfg.Classes {
		want, have := fresh.ClassFor(rules), t.ClassFor(rules)
		if twins[have.ID] = want.ID; want.Jobs != have.Jobs || !want.Held.Equal(&have.Held) || !want.Later.Equal(&have.Later) ||
			!want.Firm.Equal(&have.Firm) || !want.Drivers.Equal(&have.Drivers) || !want.Basis.total.Equal(&have.Basis.total) {
			return fmt.Errorf("class %s's sums are wrong", rules.Name)
		}
	}
	if err := t.checkTies(&fresh); err != nil {
		return err
	}
	for id, twin := range twins {
		want, have := fresh.Get(twin), t.Get(id)
		if want == nil && have == nil {
			continue
		}
		if want == nil || have == nil || !want.Use.Equal(&have.Use) || want.members != have.members {
			return fmt.Errorf("holder %d's sums are wrong", id)
		}
		least, listed := fresh.entry(want, want.Richest.Summary()), t.Get(have.Parent).Richest.Find(have.key, cow.Any)
		if below := have.Richest.Summary(); have.most != Share(below.W) || least.Tags != 0 && (listed == nil || *listed != t.entry(have, below) || !listed.Meets(&least.Trait) || listed.W < least.W || least.Tags&^listed.Tags != 0) {
			return fmt.Errorf("holder %d is wrong in its parent's index", id)
		}
	}
	return nil
}

func (t *Tree) checkTies(fresh *Tree) error {
	for q := range t.quotas.All() {
		want := fresh.quotas.Get(int64(fresh.find(q.name)))
		if want == nil || !want.use.Equal(&q.use) || want.running != q.running || len(want.holders) != len(q.holders) || !slices.Equal(want.limit, q.limit) {
			return fmt.Errorf("the %s of %s is wrong", q.cap.Kind, q.cap.Of)
		}
	}
	for p := range t.parties.All() {
		if p.User != "" {
			fresh.RestoreUse(p.PastUse)
		}
	}
	for p := range t.parties.All() {
		want := fresh.Party(fresh.find(name("p", p.Nodepool, p.Team, p.User)))
		if want == nil || want.PastUse != p.PastUse || want.Weight != p.Weight || !want.Held.Equal(&p.Held) || want.members != p.members || len(want.holders) != len(p.holders) {
			return fmt.Errorf("the party of user %q in team %q is wrong", p.User, p.Team)
		}
	}
	if fresh.quotas.Len() != t.quotas.Len() || fresh.parties.Len() != t.parties.Len() || fresh.holders.Len() != t.holders.Len() {
		return errors.New("a quota, party or holder is missing or left over")
	}
	return nil
}
