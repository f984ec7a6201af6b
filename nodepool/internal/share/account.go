package share

import (
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
)

// name is a key of Tree.named: a letter for the kind of thing, then a class or a tree of pools, a team and a user.
func name(kind, scope, team, user string) string { return kind + scope + "\x00" + team + "\x00" + user }

func (t *Tree) find(name string) ID {
	id, _ := t.named.Get(name)
	return id
}

// Account returns the account of a job that has been counted in.
func (t *Tree) Account(s *model.Shape) ID { return t.find(name("h", s.Class, s.SharingTeam(), s.User)) }

// Admit counts a job into its account, which it makes if there is none.
func (t *Tree) Admit(job *model.Job) ID {
	id := t.Account(job.Shape)
	if id == 0 {
		user := t.find(name("u", "", "", job.User))
		if user == 0 {
			user = t.newID()
			t.named.Set(t.owner, name("u", "", "", job.User), user)
			t.users.Set(t.owner, int64(user), &User{ID: user, Name: job.User, Allotment: t.allotment(job.User)})
		}
		id = t.add(Holder{Class: t.classIDs[t.cfg.Class(job.Class).Index], Weight: config.DefaultWeight, Since: job.Place, user: user})
		t.named.Set(t.owner, name("h", job.Class, job.SharingTeam(), job.User), id)
		u, _ := t.users.Edit(t.owner, int64(user))
		u.Accounts = append(slices.Clip(u.Accounts), id)
		t.limitUser(u)
		t.attach(t.edit(id), job.SharingTeam())
	}
	t.count(id, 1)
	return id
}

// attach gives a new account, or team's holder, its parent, its party and its quota.
func (t *Tree) attach(h *Holder, team string) {
	h.ties = &ties{team: team}
	t.adopt(h)
	h.party = t.enrol(h)
	t.limit(h)
}

// adopt puts a holder below the team that it is in, making what it needs on the way up.
func (t *Tree) adopt(h *Holder) {
	class, above := t.Class(h.Class), t.cfg.Team(h.team)
	if !h.IsAccount() {
		above = above.Parent
	}
	if h.Parent = class.ID; above == nil {
		return
	}
	if h.Parent = t.find(name("h", class.Name, above.Name, "")); h.Parent == 0 {
		h.Parent = t.add(Holder{Class: class.ID, Weight: float64(above.Weight), Since: seniority(above)})
		t.named.Set(t.owner, name("h", class.Name, above.Name, ""), h.Parent)
		t.attach(t.edit(h.Parent), above.Name)
	}
	t.edit(h.Parent).members++
}

// enrol adds a holder to its party in its class's tree, and returns that.
func (t *Tree) enrol(h *Holder) ID {
	var user string
	if h.IsAccount() {
		user = t.UserOf(h.ID).Name
	}
	party := t.party(t.Class(h.Class).Pool.Root.Name, h.team, user, h.Since)
	party.holders = append(slices.Clip(party.holders), h.ID)
	return party.ID
}

// resign undoes enrol.
func (t *Tree) resign(h *Holder) {
	party := t.editParty(h.party)
	party.holders = lacking(party.holders, h.ID)
	t.dropIfSpent(party)
}

// seniority breaks ties: teams come in the document's order, and before users.
func seniority(team *config.TeamRules) int64 { return int64(team.Index) - config.MaxTeams }

// Dismiss counts out a job that has no process. An account goes with its last job, and a user with their last account.
func (t *Tree) Dismiss(s *model.Shape) {
	account := t.count(t.Account(s), -1)
	if account.members > 0 {
		return
	}
	t.Refresh()
	t.detach(account, s.User)
	u, _ := t.users.Edit(t.owner, int64(account.user))
	u.Accounts = lacking(u.Accounts, account.ID)
	if t.limitUser(u); len(u.Accounts) == 0 {
		t.users.Set(t.owner, int64(u.ID), nil)
		t.named.Delete(t.owner, name("u", "", "", u.Name))
	}
}

// detach removes a holder that has no members, and whatever was there only for it.
func (t *Tree) detach(h *Holder, user string) {
	t.holders.Set(t.owner, int64(h.ID), nil)
	t.named.Delete(t.owner, name("h", t.Class(h.Class).Name, h.team, user))
	t.unlimit(h)
	if t.resign(h); h.Parent != h.Class {
		parent := t.edit(h.Parent)
		if parent.members--; parent.members == 0 {
			t.detach(parent, "")
		}
	}
}

func lacking(ids []ID, id ID) []ID {
	return slices.DeleteFunc(slices.Clone(ids), func(other ID) bool { return other == id })
}

func (t *Tree) count(id ID, sign int) *Holder {
	account := t.edit(id)
	class, _ := t.classes.Edit(t.owner, int64(account.Class))
	account.members, class.Jobs = account.members+int32(sign), class.Jobs+sign
	return account
}

func (t *Tree) allotment(user string) int64 {
	if bytes, capped := t.cfg.Allotment(user); capped {
		return bytes
	}
	return Uncapped
}

// TeamsInUse returns those that have live jobs of their own.
func (t *Tree) TeamsInUse() map[string]bool {
	teams := map[string]bool{}
	for h := range t.holders.All() {
		if h.IsAccount() && h.team != "" {
			teams[h.team] = true
		}
	}
	return teams
}
