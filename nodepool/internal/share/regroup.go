package share

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/model"
)

// regroup follows a change to the teams, and the move of some classes to other trees. A team moves with all that is below
// it, so the accounts there are not looked at. All leave their old parents before any has its new one, which may have
// been below it. The past use of teams and trees that have gone is forgotten.
func (t *Tree) regroup(old *config.Resolved, moved []ID, f *fleet.Fleet, jobs *cow.Table[model.Job]) {
	var loose, bereft []ID // the holders and parties that have left their parents; those parents
	for _, p := range slices.Collect(t.parties.All()) {
		was, is := old.Team(p.Team), t.cfg.Team(p.Team)
		if p.User != "" || is == nil {
			continue
		} else if was.Weight != is.Weight || was.Index != is.Index {
			t.reweigh(t.editParty(p.ID), is)
		}
		if !sameParent(was, is) {
			loose, bereft = append(append(loose, p.holders...), p.ID), append(bereft, t.orphan(t.editParty(p.ID))...)
		}
	}
	t.Refresh()
	for _, id := range bereft {
		if h := t.Get(id); h != nil && h.members == 0 {
			t.detach(h, "")
		} else if t.Party(id) != nil {
			t.dropIfSpent(t.editParty(id))
		}
	}
	if moved != nil {
		t.transplant(moved, f, jobs)
	}
	for _, p := range slices.Collect(t.parties.All()) {
		if p.User != "" && !t.hasPlaceFor(&p.PastUse) {
			t.raise(p.ID, -p.Used, nil, 0)
			t.dropIfSpent(t.editParty(p.ID))
		}
	}
	for _, id := range loose {
		if t.Get(id) != nil {
			h := t.unlist(id)
			t.adopt(h)
			t.carry(h, 1)
		} else if t.Party(id) != nil {
			p := t.editParty(id)
			t.affiliate(p, t.cfg.Team(p.Team).Parent)
			t.raise(p.Parent, p.Used, &p.Held, 1)
		}
	}
	t.Refresh()
}

// reweigh gives a team's party and holders its weight and seniority.
func (t *Tree) reweigh(p *Party, team *config.TeamRules) {
	p.Weight, p.Since = team.Weight, seniority(team)
	for _, id := range p.holders {
		h := t.unlist(id) // now, since another may be about to take its key
		h.Weight, h.Since = float64(team.Weight), p.Since
	}
}

// unlist takes a holder out of its parent's Richest until the next Refresh, and returns it to change.
func (t *Tree) unlist(id ID) *Holder {
	h := t.touch(id)
	t.touch(h.Parent).Richest.Delete(t.owner, h.key)
	h.key = cow.Key{}
	return h
}

// orphan takes a team's party and holders from below their parents, and returns those.
func (t *Tree) orphan(p *Party) (parents []ID) {
	if p.Parent == 0 {
		return nil
	}
	for _, id := range p.holders {
		h := t.unlist(id)
		t.carry(h, -1)
		t.edit(h.Parent).members--
		parents, h.Parent = append(parents, h.Parent), h.Class
	}
	t.raise(p.Parent, -p.Used, &p.Held, -1)
	t.editParty(p.Parent).members--
	parents, p.Parent = append(parents, p.Parent), 0
	return parents
}

// carry counts a holder into the teams above it, or out of them if sign is -1. Its last turn stays theirs.
func (t *Tree) carry(h *Holder, sign int64) {
	for id := h.Parent; id != h.Class; id = t.Get(id).Parent {
		team := t.touch(id)
		team.Use.Add(&h.Use, sign)
		team.LastGrant = max(team.LastGrant, h.LastGrant)
	}
}

// transplant has the holders of some classes join the parties of their new trees. A party there comes with its first live
// job, since only a fair-share account's Since is stored.
func (t *Tree) transplant(classes []ID, f *fleet.Fleet, jobs *cow.Table[model.Job]) {
	moved, dated, held := map[string]bool{}, map[ID]bool{}, map[ID]amount.Vec{}
	for _, id := range classes {
		moved[t.Class(id).Name] = true
	}
	for job := range jobs.All() {
		if !moved[job.Class] || job.Elastic() {
			continue
		}
		id := t.Account(job.Shape)
		if !dated[id] || job.Place < t.Get(id).Since {
			t.edit(id).Since, dated[id] = job.Place, true
		}
		for _, p := range job.List() {
			held[id] = held[id].Plus(f.Get(p.MachineID).Occupant(p).Charge())
		}
	}
	holders := slices.DeleteFunc(slices.Collect(t.holders.All()), func(h *Holder) bool {
		return h.Class == 0 || h.ID == h.Class || !moved[t.Class(h.Class).Name]
	})
	slices.SortFunc(holders, func(a, b *Holder) int { return cmp.Compare(a.Since, b.Since) })
	left := make([]Holder, len(holders)) // all join before any resigns, so that a party which classes exchange lasts
	for i, h := range holders {
		left[i], h = *h, t.edit(h.ID)
		h.ties = &ties{h.team, t.enrol(h), h.quota}
		t.raise(left[i].party, 0, new(held[h.ID]), -1)
		t.raise(h.party, 0, new(held[h.ID]), 1)
	}
	for i := range left {
		t.resign(&left[i])
	}
}
