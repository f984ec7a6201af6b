package queue

import (
	"slices"

	"github.com/berth/berth/nodepool/internal/cow"
	"github.com/berth/berth/nodepool/internal/fleet"
	"github.com/berth/berth/nodepool/internal/share"
)

// Sieve bounds what is worth trying below a node. Each bound is the most room that a process could get in some
// way, with no tags if there is none. A bound may be too generous, never too strict.
type Sieve struct {
	Any   cow.Trait // anywhere, within the class's limit: for cohorts that are awake
	Fresh cow.Trait // anywhere, by a change since sleeping cohorts were last tried
	Near  cow.Trait // on the machines that have gained room since then, or have the work of rivals that have risen
	Held  cow.Trait // on those of them that are held, for a cohort whose Brevity is at least W; see Line.KnowsBrevity

	// A walk for claims by fair share widens those as it goes down, within these.
	Firm, Gained cow.Trait   // anywhere; on the machines that have gained
	Rivals       uint64      // the share.PoolTag of each place where other classes' work could be taken
	Spare        share.Share // the most that a class with work there could keep after losing a process
	Exempt       cow.Trait   // the room of which one claim's failure says nothing
	Anew         bool        // too much has changed for any cohort to be left asleep

	allowed cow.Trait // what the caps leave, flipped; it binds only if it has tags, and only cohorts that are awake

	// The most that a child may come to by taking from its siblings: at all, by any change, from those that have risen,
	// and on a machine that has gained.
	top, anew, rose, near share.Share
	nearRoom              cow.Trait  // on such a machine
	risen                 []share.ID // the siblings of the child and of its ancestors
	exposed, inherited    []int64    // the machines that are exposed among those; among the ancestors' alone
	ranked                bool       // those have been set for the classes of a level
}

// passes is the test of a child, or a summary of children.
func (s *Sieve) passes(t *cow.Trait, kind Kind, leaf bool) bool {
	awake := t.Tags&uint64(kind) != 0 && (s.allowed.Tags == 0 || t.Meets(&s.allowed))
	if !leaf && s.Firm.Tags != 0 && (s.Anew || awake || t.Tags&newsTag != 0) {
		return true // there may be claims among its own children
	}
	return awake && (fits(t, &s.Any) || due(t, s.top) && fits(t, &s.Firm)) ||
		t.Tags&asleep(uint64(kind)) != 0 && (s.fresh(t) || fits(t, &s.Near) || t.W >= s.Held.W && fits(t, &s.Held) || due(t, s.near) && fits(t, &s.nearRoom) || due(t, s.rose) && fits(t, &s.Firm))
}

func (s *Sieve) fresh(t *cow.Trait) bool {
	return fits(t, &s.Fresh) || due(t, s.anew) && fits(t, &s.Firm)
}

func due(t *cow.Trait, most share.Share) bool { return share.Share(-t.W) <= most }

func fits(need, room *cow.Trait) bool {
	return -need.X <= room.X && -need.Y <= room.Y && -need.Z <= room.Z && -need.V <= room.V && need.Tags&room.Tags&fleet.HostTags != 0
}

// among sets what the children of a node may come to, given the most that any with some tags could keep after losing a process.
func (s *Sieve) among(t *share.Tree, n *node, top share.Share, tags uint64) {
	s.top, s.anew, s.rose, s.near, s.inherited = top, 0, 0, 0, s.exposed
	switch {
	case s.Anew || len(n.risen) > fewRisen:
		s.anew = top
		return
	case len(n.machines) > fewRisen:
		s.anew = min(top, n.spare)
	case n.machines != nil:
		s.near, s.nearRoom, s.exposed = min(top, n.spare), n.room, slices.Concat(s.exposed, n.machines)
		s.nearRoom.Narrow(&s.Gained)
	}
	for _, id := range n.risen {
		if spare := t.SpareOf(id, tags); spare > 0 && top > 0 {
			if s.rose = max(s.rose, min(top, spare)); !slices.Contains(s.risen, id) {
				s.risen = append(slices.Clip(s.risen), id)
			}
		}
	}
}
